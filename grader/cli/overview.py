"""What `grade` prints. It fits on a screen, whatever the size of the class."""

import math
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from grader.cli.summary import (
    Line,
    change_lines,
    count_lines,
    grader_errors,
    print_lines,
    question,
    student_lines,
    work_done,
)
from grader.gradebook.history import Change
from grader.gradebook.status import Standing
from grader.grading.batch import Summary
from grader.model.lab import Lab
from grader.model.notes import Note, NoteKind
from grader.util.text import tidy

ROWS, COLUMNS = 23, 100  # the progress bar has the 24th row
_EXAMPLES = 3
_FEW_NAMED = 5  # students, who are shown in full however long that is
_TRACEBACK = "Traceback (most recent call last):"


@dataclass
class _Section:
    """Entries of a line or a few, the most important first. Those that find no room are counted."""

    heading: list[Line]
    entries: list[list[Line]]
    rest: str  # what they are called
    shown: int = 1

    def lines(self) -> list[Line]:
        if not self.entries:
            return []
        hidden = len(self.entries[self.shown :])
        rest = [Line(f"  and {hidden} more{self.rest}")] if hidden else []
        return [*self.heading, *(line for entry in self.entries[: self.shown] for line in entry), *rest]


def print_overview(summary: Summary, standings: list[Standing], named: Collection[str] = ()) -> None:
    lab = summary.lab
    done, counts = Line(work_done(summary)), count_lines(lab, standings)
    errors = _errors(lab, standings)
    each_change = change_lines(summary)
    each_student = [
        line for each in standings if each.notes for line in student_lines(each, NoteKind.GRADING_FAILED)
    ]
    every_error = [line for entry in errors.entries for line in entry]
    in_full = [done, *each_change, *each_student, *every_error, *counts]
    if 0 < len(named) <= _FEW_NAMED or _rows(in_full) <= ROWS:
        print_lines(in_full)
        return
    pointer = f"`grader status {lab.name}` lists every student"
    pointer += f", and `grader history {lab.name}` every change." if summary.changes else "."
    first, last = [Line(_clip(done.text))], [*counts, Line(pointer)]
    sections = [
        errors,
        _notes("To review:", standings, urgent=True),
        _changes("Scores that changed", summary),
        _notes("Other notes:", standings, urgent=False),
    ]
    _share(sections, ROWS - _rows(first + last))
    print_lines([*first, *(line for each in sections for line in each.lines()), *last])


def print_dry_run(summary: Summary) -> None:
    """Every score is listed, since no history will hold it. The counts come last, and so stay in view."""
    lines = [Line(work_done(summary, dry_run=True)), *change_lines(summary, dry_run=True)]
    for student, failed in sorted(summary.failures.items()):
        lines.append(Line(f"  {student}: {failed.failure}: {' '.join(note.text for note in failed.notes)}"))
    if _rows(lines) >= ROWS:
        counted = _changes("Scores that would change", summary)
        _share([counted], ROWS - 1)
        lines += counted.lines()
    print_lines([*lines, Line("Nothing was written.")])


def _share(sections: list[_Section], room: int) -> None:
    """Each section shows one entry, if that fits, and then they take turns. The first two get two a turn."""

    def fits() -> bool:
        return sum(_rows(each.lines()) for each in sections) <= room

    for section in reversed(sections):
        if not fits():
            section.shown = 0
    for section in room * [*sections[:2], *sections]:
        section.shown += 1
        if not fits():
            section.shown -= 1


def _errors(lab: Lab, standings: list[Standing]) -> _Section:
    students: dict[str, dict[str, None]] = defaultdict(dict)
    cells: dict[str, dict[str, None]] = defaultdict(dict)
    for standing in standings:
        for scored, detail in grader_errors(standing):
            students[_cause(detail)][standing.student] = None
            cells[_cause(detail)][question(lab, *scored.key)] = None
        for note in standing.notes:
            if note.kind is NoteKind.GRADING_FAILED:
                students[_cause(note.text)][standing.student] = None
    entries = []
    for cause, affected in sorted(students.items(), key=lambda item: -len(item[1])):
        place = f" in {_examples(cells[cause])}" if cause in cells else ""
        heading = f"Grader error for {_students(len(affected))} ({_examples(affected)}){place}:"
        # Its end may be the next step, so a cause gets more than one row.
        rows = textwrap.wrap(cause, COLUMNS - 2, max_lines=3, placeholder="...")
        entries.append([Line(_clip(text), "red") for text in (heading, *(f"  {row}" for row in rows))])
    return _Section([], entries, " causes of grader errors")


def _cause(detail: str) -> str:
    """Its first line. A bare traceback has the cause below its last frame instead."""
    lines = detail.strip().splitlines() or [""]
    if lines[0] == _TRACEBACK:
        frames = [at for at, line in enumerate(lines[:-1]) if line.startswith("  File ")]
        lines = [line for line in lines[max(frames, default=0) :] if not line.startswith(" ")] or lines
    return tidy(lines[0])


def _notes(heading: str, standings: list[Standing], urgent: bool) -> _Section:
    kinds: dict[NoteKind, dict[str, Note]] = defaultdict(dict)
    for standing in standings:
        for note in standing.notes:
            is_urgent = note.review or note.kind is NoteKind.UNREADABLE
            if is_urgent == urgent and note.kind is not NoteKind.GRADING_FAILED:
                kinds[note.kind].setdefault(standing.student, note)
    entries = []
    for kind, notes in sorted(kinds.items(), key=lambda item: -len(item[1])):
        example = tidy(next(iter(notes.values())).text)
        text = f"{len(notes):>5} {kind.replace('_', ' ')} ({_examples(notes)}): {example}"
        entries.append([Line(_clip(text), "yellow" if urgent else "")])
    return _Section([Line(heading, "bold")], entries, " kinds")


def _changes(heading: str, summary: Summary) -> _Section:
    questions: dict[str, dict[str, Change]] = defaultdict(dict)
    for student, changes in sorted(summary.changes.items()):
        for change in changes:
            questions[question(summary.lab, change.notebook, change.grade_id)][student] = change
    entries = []
    for name, changed in sorted(questions.items(), key=lambda item: -len(item[1])):
        ways = Counter(map(_direction, changed.values())).most_common()
        counts = ", ".join(f"{count} {way}" for way, count in ways)
        entries.append([Line(_clip(f"{len(changed):>5} {_clip(name, 40)}: {counts} ({_examples(changed)})"))])
    return _Section(
        [Line(f"{heading}, of {_students(len(summary.changes))}:", "bold")], entries, " questions"
    )


def _direction(change: Change) -> str:
    if change.after is None:
        return "withdrawn"
    if change.before is None:
        return "newly scored"
    return "up" if change.after > change.before else "down"


def _students(count: int) -> str:
    return f"{count} student{'s' * (count != 1)}"


def _examples(names: Collection[str]) -> str:
    """Fewer if they are long, since half an id is of no use."""
    shown = list(names)[:_EXAMPLES]
    while len(shown) > 1 and cell_len(", ".join(shown)) > 40:
        shown.pop()
    return ", ".join([*(_clip(name, 40) for name in shown), *["..."] * (len(names) > len(shown))])


def _clip(text: str, columns: int = COLUMNS) -> str:
    text = "".join(each if each.isprintable() else "?" for each in text)
    return text if cell_len(text) <= columns else set_cell_size(text, columns - 3) + "..."


def _rows(lines: Iterable[Line]) -> int:
    return sum(math.ceil(cell_len(row) / COLUMNS) or 1 for line in lines for row in line.text.split("\n"))
