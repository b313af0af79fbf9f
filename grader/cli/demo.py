"""A practice week in a throwaway course, with each score compared to what its answers deserve."""

from collections import Counter
from pathlib import Path

from rich.table import Column, Table

from grader.authoring.release import release_lab
from grader.authoring.simulate import simulate
from grader.course.settings import Course
from grader.course.starter import init_course
from grader.gradebook.status import Standing, standings
from grader.grading.batch import grade_lab
from grader.pages.feedback import write_feedback
from grader.pages.report import write_report
from grader.util.terminal import console, say

CLASS_SIZES = {"posterior": 30, "samplers": 6, "schools": 8, "topics": 8}


def run_demo(folder: Path, labs: list[str], unconfined: bool) -> bool:
    """Whether every score was the deserved one."""
    init_course(folder)
    course = Course.open(folder)
    course.settings.unconfined = unconfined
    pages, all_right = [], True
    for name in labs:
        say(f"\n{name}", "bold")
        release_lab(course, name)
        deserved = simulate(course, name, CLASS_SIZES[name])
        everyone = standings(course, grade_lab(course, name).lab)
        console.print(_by_question(everyone))
        all_right &= _compare(everyone, deserved)
        pages.append(
            (name, write_report(course, name), write_feedback(course, name).pages[everyone[0].student][0])
        )
    say(f"\nThe course is in {folder}. Open these in a browser:")
    for name, report, feedback in pages:
        say(f"{name} report:   {report}\n{name} feedback: {feedback}")
    return all_right


def _by_question(everyone: list[Standing]) -> Table:
    whole = (Column(header, no_wrap=True) for header in ("Question", "Right"))
    table = Table(*whole, Column("Mistakes named", overflow="fold"), box=None)
    for cells in zip(*(standing.cells for standing in everyone), strict=True):
        cell = cells[0].cell
        if cell.is_automatic:
            right = sum(scored.score == cell.points for scored in cells)
            verdicts = [scored.verdict for scored in cells if scored.verdict]
            mistakes = Counter(verdict.mistake for verdict in verdicts if verdict.mistake)
            named = "\n".join(f"{mistake} ({count})" for mistake, count in mistakes.most_common())
            table.add_row(cell.grade_id, f"{right} of {len(cells)}", named)
    return table


def _compare(everyone: list[Standing], deserved: dict[str, dict[str, float]]) -> bool:
    scores = [
        (each.student, scored) for each in everyone for scored in each.cells if scored.cell.is_automatic
    ]
    wrong = [
        (name, scored) for name, scored in scores if scored.score != deserved[name][scored.cell.grade_id]
    ]
    for student, scored in wrong:
        due = deserved[student][scored.cell.grade_id]
        say(f"{student} got {scored.score} on {scored.cell.grade_id} and deserved {due:g}.", "red")
    say(f"{len(scores) - len(wrong)} of {len(scores)} scores ({len(everyone)} students) are as deserved.")
    held = [each for each in everyone if any(note.review for note in each.notes)]
    for each in held:
        say(f"{each.student} should need no review: {' '.join(note.text for note in each.notes)}", "red")
    return not (wrong or held)
