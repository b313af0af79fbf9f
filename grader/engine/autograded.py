"""A graded notebook as TAs see it."""

from collections.abc import Mapping
from typing import Any

from grader.markup.sanitising import sanitise_attachments, sanitise_markdown, sanitise_outputs
from grader.model.lab import Notebook
from grader.submissions.notebooks import cell_node, write_cells
from grader.submissions.placement import Step


def graded_notebook(master: Notebook, steps: list[Step], outputs: Mapping[Step, list[Any]]) -> bytes:
    """TAs open it in formgrader, so students' markup is sanitised."""
    counts = {step: count for count, step in enumerate((step for step in steps if step.kind == "code"), 1)}
    nodes = [
        _code(step, outputs.get(step, []), counts[step]) if step in counts else _text(step) for step in steps
    ]
    return write_cells(master, nodes)


def _code(step: Step, outputs: list[Any], count: int) -> dict[str, Any]:
    numbered = {"execution_count": count}
    shown = [each | numbered if "execution_count" in each else each for each in sanitise_outputs(outputs)]
    return cell_node("code", step.source, step.cell) | {"outputs": shown} | numbered


def _text(step: Step) -> dict[str, Any]:
    if not step.is_written:
        return cell_node(step.kind, step.source, step.cell)
    attachments = (step.cell.attachments if step.cell else {}) | sanitise_attachments(step.attachments)
    # Markdown even if it was raw: nbconvert copies a raw cell into the page as it is.
    node = cell_node("markdown", sanitise_markdown(step.source, attachments), step.cell)
    return node | {"attachments": attachments} if attachments else node
