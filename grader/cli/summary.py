"""What `status` and `history` print, and the lines that `grade` shares with them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grader.gradebook.history import Change, describe_reasons
from grader.gradebook.status import CellScore, History, Standing
from grader.grading.batch import Summary
from grader.model.lab import Lab
from grader.model.notes import NoteKind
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


class Line(NamedTuple):
    text: str
    style: str = ""


def print_lines(lines: Iterable[Line]) -> None:
    for line in lines:
        say(*line)


def question(lab: Lab, notebook: str, grade_id: str) -> str:
    return f"{notebook}/{grade_id}" if len(lab.notebooks) > 1 else grade_id


def _describe(lab: Lab, changes: list[Change]) -> str:
    return ", ".join(
        f"{question(lab, each.notebook, each.grade_id)} {_points(each.before)} -> {_points(each.after)}"
        for each in changes
    )


def work_done(summary: Summary, dry_run: bool = False) -> str:
    counts = Counter(map(describe_reasons, summary.reasons.values()))
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    done = f"{'Would grade' if dry_run else 'Graded'} {len(summary.reasons)}"
    return f"{done}{f' ({reasons})' if reasons else ''}; {summary.up_to_date} up to date."


def change_lines(summary: Summary, dry_run: bool = False) -> list[Line]:
    lines = [Line("Scores that would change:" if dry_run else "Scores that changed:", "bold")]
    for student, changes in sorted(summary.changes.items()):
        failed = summary.failures.get(student)
        withdrawn = f"old score withdrawn ({failed.failure}): " if failed else ""
        lines.append(Line(f"  {student}: {withdrawn}{_describe(summary.lab, changes)}"))
    return lines if summary.changes else []


def student_lines(standing: Standing, without: NoteKind | None = None) -> list[Line]:
    score = "" if standing.score is None else f", {standing.score:g} of {standing.max_score:g}"
    score += " if accepted as it stands" if score and standing.in_doubt else ""
    notes = (note for note in standing.notes if note.kind is not without)
    return [
        Line(f"{standing.student}: {standing.status}{score}", "bold" if standing.notes else ""),
        *(Line(f"  {note.text}", "yellow" if note.review else "") for note in notes),
    ]


def grader_errors(standing: Standing) -> Iterator[tuple[CellScore, str]]:
    """Each cell that one left without a score, and its detail."""
    for scored in standing.cells:
        if scored.score is None and scored.verdict and scored.verdict.outcome is Outcome.GRADER_ERROR:
            yield scored, scored.verdict.detail


def count_lines(lab: Lab, standings: list[Standing]) -> list[Line]:
    """How many have each status, and what to do next."""
    counts = Counter(standing.status for standing in standings)
    if not counts:
        return [
            Line(f"Nobody has handed in {lab.name}. Run `grader collect {lab.name}`, or `grader simulate`.")
        ]
    return [
        Line(f"{counts[status]:>5} {status:<14} {step.format(lab=lab.name)}")
        for status, step in _NEXT_STEP.items()
        if counts[status]
    ]


def print_standings(lab: Lab, standings: list[Standing]) -> None:
    broken: dict[str, list[str]] = {}
    for standing in standings:
        print_lines(student_lines(standing))
        for scored, detail in grader_errors(standing):
            broken.setdefault(f"{scored.cell.grade_id}: {detail}", []).append(standing.student)
    for detail, students in broken.items():
        say(
            f"Grader error for {', '.join(students[:5])}{' and others' * (len(students) > 5)} in {detail}",
            "red",
        )
    print_lines(count_lines(lab, standings))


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
