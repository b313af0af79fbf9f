"""A notebook without its repairs. Running it shows whether a repair cost the student a point."""

from collections import defaultdict

from grader.model.lab import Cell
from grader.submissions.matching import Match
from grader.submissions.notebooks import SubmittedCell
from grader.submissions.placement import Step


def as_handed_in(
    match: Match, became: dict[SubmittedCell, Step], repaired: list[Step], moved: set[str]
) -> list[Step] | None:
    """The student's cells with the master's tests, or None if `repaired` runs the same code.

    `became` has the step of `repaired` for each submitted cell that was not merged or dropped.
    """
    origin = {step: submitted for submitted, step in became.items()}
    deleted_tests: dict[SubmittedCell | None, list[Step]] = defaultdict(list)  # by the cell above
    above = None
    for step in repaired:
        if step in origin and not (step.cell and step.cell.grade_id in moved):
            above = origin[step]
        elif step not in origin and step.cell and step.cell.is_automatic:
            deleted_tests[above].append(Step.of(step.cell))
    test_copies = {each for cell, copies in match.copies.items() if cell.is_automatic for each in copies}
    steps = deleted_tests[None]
    for submitted in match.submitted_cells:
        if submitted in became or submitted not in test_copies:
            steps.append(_unrepaired(submitted, became[submitted].cell if submitted in became else None))
        steps += deleted_tests.get(submitted, [])
    return None if _code(steps) == _code(repaired) else steps


def _unrepaired(submitted: SubmittedCell, cell: Cell | None) -> Step:
    same_kind = cell is not None and submitted.kind == cell.kind
    if cell and cell.is_fixed:
        if cell.is_automatic or (same_kind and submitted.source.rstrip() == cell.released.rstrip()):
            return Step.of(cell)
        cell = None  # it is the student's code now, and must not pass for the lab's
    return Step(submitted.kind, submitted.source, cell if same_kind else None, submitted.attachments)


def _code(steps: list[Step]) -> list[tuple[str, Cell | None]]:
    return [
        (step.source, step.cell if step.cell and step.cell.is_automatic else None)
        for step in steps
        if step.kind == "code" and step.source.strip()
    ]
