"""What `grade`, `status` and `history` print."""

from collections import Counter

from grader.gradebook.history import Change, describe_reasons
from grader.gradebook.status import History, Standing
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
    counts = Counter(map(describe_reasons, summary.reasons.values()))
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    done = f"{'Would grade' if dry_run else 'Graded'} {len(summary.reasons)}"
    say(f"{done}{f' ({reasons})' if reasons else ''}; {summary.up_to_date} up to date.")
    if summary.changes:
        say("Scores that would change:" if dry_run else "Scores that changed:", "bold")
    for student, changes in sorted(summary.changes.items()):
        failed = summary.failures.get(student)
        withdrawn = f"old score withdrawn ({failed.failure}): " if failed else ""
        say(f"  {student}: {withdrawn}{_describe(summary.lab, changes)}")
    if dry_run:
        for student, failed in sorted(summary.failures.items()):
            say(f"  {student}: {failed.failure}: {' '.join(note.text for note in failed.notes)}")
        say("Nothing was written.")


def print_standings(lab: Lab, standings: list[Standing], everyone: bool = False) -> None:
    """Those with something to look at, or `everyone`; then the counts and what to do next."""
    broken: dict[str, list[str]] = {}
    for standing in standings:
        for scored in standing.cells:
            if scored.score is None and scored.verdict and scored.verdict.outcome is Outcome.GRADER_ERROR:
                broken.setdefault(f"{scored.cell.grade_id}: {scored.verdict.detail}", []).append(
                    standing.student
                )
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


def print_history(lab: Lab, history: History) -> None:
    for each in history.regrades:
        reasons = describe_reasons(each.reasons)
        say(f"{each.student}  {each.time:%Y-%m-%d %H:%M:%S} UTC  {reasons}: {_describe(lab, each.changes)}")
    for student, marks in sorted(history.marks.items()):
        for mark in {(mark.key, mark.kind): mark for mark in marks if mark.key not in lab.keys}.values():
            if kept := [f"{field} {value}" for field, value in mark.content.items() if value is not None]:
                say(f"{student}  kept from the removed cell {mark.grade_id}: {', '.join(kept)}")
    if not history.regrades:
        say("No scores have been stored yet.")
