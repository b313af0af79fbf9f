"""One code cell's part in a notebook's run."""

from dataclasses import dataclass, field

from grader.submissions.placement import Step
from grader.values.messages import (
    Reply,
)
from grader.values.rebuild import holds_function


@dataclass
class Visit:
    """A code cell, and what became of it before any hidden work."""

    step: Step
    index: int
    position: int = 0  # among the visible requests, of the state that its hidden work starts from
    reply: Reply = field(default_factory=Reply)
    variables: dict[str, Reply] = field(default_factory=dict)  # that its judged checks take

    @property
    def has_functions(self) -> bool:
        return any(holds_function(reply.value) for reply in self.variables.values())

    @property
    def where(self) -> str:
        cell = self.step.cell
        return f"Cell {cell.grade_id}" if cell and cell.grade_id else f"Code cell {self.index + 1}"
