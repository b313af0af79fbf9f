"""A lab as plain data: its notebooks, cells and points. `grader.master` reads one from source/."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any


class Role(StrEnum):
    GIVEN = "given"  # no nbgrader role: the student may change it
    LOCKED = "locked"
    ANSWER = "answer"
    MANUAL = "manual"  # an answer that a TA marks
    TEST = "test"
    TASK = "task"


@dataclass(frozen=True, eq=False)
class Cell:
    role: Role
    kind: str  # code, markdown or raw
    id: str  # nbformat's cell id, or ""
    grade_id: str
    points: float | None  # None where the cell earns nothing
    solution: str  # the master's text
    source: str  # without the solution, but with hidden tests: what nbgrader's gradebook holds
    released: str  # what students got
    hidden: str  # the hidden-test regions
    scheme: str  # the marking scheme
    judged: bool  # `hidden` holds @check functions, for the judge
    metadata: dict[str, Any]
    attachments: dict[str, Any]

    @property
    def is_answer(self) -> bool:
        return self.role in (Role.ANSWER, Role.MANUAL)

    @property
    def is_fixed(self) -> bool:
        """The master's text counts, whatever the student did to the cell."""
        return self.role in (Role.LOCKED, Role.TEST, Role.TASK)

    @property
    def has_hidden_code(self) -> bool:
        """That runs in the student's process: the judge keeps its own checks to itself."""
        return (
            self.is_fixed
            and self.kind == "code"
            and not self.judged
            and self.source.split() != self.released.split()
        )

    @property
    def is_automatic(self) -> bool:
        return self.role is Role.TEST and self.kind == "code"


@dataclass(frozen=True, eq=False)
class Notebook:
    name: str  # without .ipynb
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]
    places: tuple[str, ...] = ()  # where the author finds each cell: in the master, its header or its footer

    def cell(self, grade_id: str) -> Cell:
        return next(cell for cell in self.cells if cell.grade_id == grade_id)


@dataclass(frozen=True, eq=False)
class Lab:
    name: str
    folder: Path
    notebooks: tuple[Notebook, ...]
    files: dict[str, str]  # support file, relative to `folder`, to the hash of its content
    editable: frozenset[str]  # support files of which the student's version counts
    digest: str  # changes with any cell or support file
    # By notebook: the grade_id and text of each cell in release/, which may be older than the master.
    handed_out: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    def graded(self) -> Iterator[tuple[Notebook, Cell]]:
        for notebook in self.notebooks:
            yield from ((notebook, cell) for cell in notebook.cells if cell.points is not None)

    @cached_property
    def keys(self) -> set[tuple[str, str]]:
        """The notebook and grade_id of each cell that has one."""
        return {(each.name, cell.grade_id) for each in self.notebooks for cell in each.cells if cell.grade_id}

    @property
    def max_score(self) -> float:
        return sum(cell.points or 0 for _, cell in self.graded())
