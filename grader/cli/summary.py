"""What `grade`, `status` and `history` print."""

from collections import Counter

from sqlalchemy import select

from grader.course.settings import Course
from grader.gradebook.database import open_gradebook
from grader.gradebook.schema import HISTORY, RETIRED
from grader.gradebook.status import Standing
from grader.gradebook.writer import Change
from grader.grading.batch import Summary
from grader.model.lab import Lab
from grader.model.verdicts import Outcome, Status
from grader.util.terminal import say

_NEXT_STEP = {
    Status.GRADER_ERROR: "Correct the cause shown above, then run `grader grade {lab}` again.",
    Status.UNREADABLE: "Put a readable notebook in submitted/STUDENT/{lab}/, then grade again.",
    Status.NEEDS_REVIEW: "See the reasons above. Once you have looked, `grader accept {lab} STUDENT`.",
    Status.NEEDS_MARKING: "Mark the written answers in formgrader (`grader lab`).",
    Status.MISSING: "They handed nothing in; `grader status {lab}` lists them.",
    Status.GRADED: "Next: `grader feedback {lab}`, `grader report {lab}`, `grader export {lab}`.",
}


def _points(score: float | None) -> str:
    return "no score" if score is None else f"{score:g}"


def _describe(lab: Lab, changes: list[Change]) -> str:
    def name(change: Change) -> str:
        return f"{change.notebook}/{change.grade_id}" if len(lab.notebooks) > 1 else change.grade_id

    return ", ".join(f"{name(each)} {_points(each.before)} -> {_points(each.after)}" for each in changes)


def print_work_done(summary: Summary, dry_run: bool) -> None:
    reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(summary.reasons.values()).items())
    done = f"{'Would grade' if dry_run else 'Graded'} {len(summary.graded)}"
    say(f"{done}{f' ({reasons})' if reasons else ''}; {summary.up_to_date} up to date.")
    if summary.changes:
        say("Scores that would change:" if dry_run else "Scores that changed:", "bold")
    for student, changes in sorted(summary.changes.items()):
        failure = summary.graded[student].failure
        withdrawn = f"old score withdrawn ({failure}): " if failure else ""
        say(f"  {student}: {withdrawn}{_describe(summary.lab, changes)}")
    if dry_run:
        for student, record in sorted(summary.graded.items()):
            if record.failure:
                say(f"  {student}: {record.failure}: {' '.join(note.text for note in record.notes)}")
        say("Nothing was written.")


def print_standings(lab: Lab, standings: list[Standing], everyone: bool = False) -> None:
    """Those with something to look at, or `everyone`; then the counts and what to do next."""
    broken: dict[str, list[str]] = {}
    for standing in standings:
        for mark in standing.marks:
            if mark.score is None and mark.verdict and mark.verdict.outcome is Outcome.GRADER_ERROR:
                broken.setdefault(f"{mark.cell.grade_id}: {mark.verdict.detail}", []).append(standing.student)
        if everyone or standing.notes:
            score = "" if standing.score is None else f", {standing.score:g} of {standing.max_score:g}"
            score += " if accepted as it stands" if score and standing.in_doubt else ""
            say(f"{standing.student}: {standing.status}{score}", "bold" if standing.notes else "")
            for note in standing.notes:
                say(f"  {note.text}", "yellow" if note.review else "")
    for detail, students in broken.items():
        say(
            f"Grader error for {', '.join(students[:5])}{' and others' * (len(students) > 5)} in {detail}",
            "red",
        )
    counts = Counter(standing.status for standing in standings)
    if not counts:
        say(f"Nobody has handed in {lab.name}. Run `grader collect {lab.name}`, or `grader simulate`.")
    for status, step in _NEXT_STEP.items():
        if counts[status]:
            say(f"{counts[status]:>5} {status:<14} {step.format(lab=lab.name)}")


def is_ungraded(standing: Standing) -> bool:
    """The grader could not finish its own part of this student's work."""
    undecided = any(
        mark.cell.is_automatic and mark.score is None and not mark.by_hand for mark in standing.marks
    )
    failed = standing.status in (Status.UNREADABLE, Status.GRADER_ERROR)
    return failed or (undecided and standing.status is not Status.MISSING)


def print_history(course: Course, lab: Lab, student: str | None) -> None:
    chosen = {"lab": lab.name} | ({"student": student} if student else {})
    with open_gradebook(course) as gradebook:
        events = gradebook.db.execute(
            select(HISTORY).filter_by(**chosen).order_by(HISTORY.c.student, HISTORY.c.id)
        ).all()
        retired = gradebook.db.execute(select(RETIRED).filter_by(**chosen)).all()
    for event in events:
        changes = _describe(lab, [Change(*change) for change in event.changes])
        say(f"{event.student}  {event.time:%Y-%m-%d %H:%M:%S} UTC  {event.reason}: {changes}")
    for row in retired:
        kept = ", ".join(f"{field} {value}" for field, value in row.fields.items() if value is not None)
        say(f"{row.student}  kept from the removed cell {row.grade_id}: {kept}")
    if not events:
        say("No scores have been stored yet.")
