"""A hash of the work that each mark is for. They are stored with marks: a change here outdates those."""

from collections import defaultdict

from grader.model.lab import Cell, Notebook, Role
from grader.submissions.leftovers import Leftover
from grader.submissions.placement import Step
from grader.util.digests import digest


def answer_hashes(
    master: Notebook, steps: list[Step], lost: set[Cell], leftovers: dict[Step, Leftover]
) -> dict[str, str]:
    """An answer is its cell and the student's own cells around it, since they may have written there."""
    written = dict.fromkeys(
        step for step in steps if step.is_written and leftovers.get(step) is not Leftover.LABS_TEXT
    )
    work: dict[Cell | None, list[object]] = defaultdict(list)
    answer = None
    for before, step in zip([None, *steps], steps, strict=False):
        if step.cell and step.cell.is_answer:
            answer = step.cell
            if before in written and before.kind != "code":
                work[answer].append(before.source)
        elif step.cell or step in leftovers:
            # Right below a blank answer, it may be that answer, in a cell copied from another lab.
            may_answer = leftovers.get(step) is Leftover.UNKNOWN_ANSWER and answer and not work[answer]
            answer = answer if may_answer and answer and answer.role is Role.MANUAL else None
        if step in written:
            work[answer].append([step.source, step.attachments])
    hashes, latest = {}, None
    for cell in master.cells:
        latest = cell if cell.is_answer else latest
        if cell.is_answer:
            hashes[cell.grade_id] = digest(work[cell]) if work[cell] or cell in lost else ""
        elif cell.is_automatic:
            hashes[cell.grade_id] = digest(work[latest])
        elif cell.points is not None:
            hashes[cell.grade_id] = digest([step.source for step in written])
    return hashes
