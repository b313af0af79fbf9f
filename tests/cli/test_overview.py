"""What `grade` prints fits on a screen."""

import pytest
from courses import Paper, plain_cells, write_master
from downloads import run
from rich.cells import cell_len

from grader.cli.overview import print_dry_run, print_overview
from grader.gradebook.history import Change, Reason
from grader.gradebook.status import CellScore, Standing
from grader.grading.batch import Summary
from grader.model.notes import Note, NoteKind
from grader.model.verdicts import Outcome, Status, Verdict

TRACEBACK = 'Traceback (most recent call last):\n  File "check", line 2, in f\n    g()\nNameError: no g\nmore'


def standing(lab, student, notes=(), detail=None, status=Status.GRADED):
    verdict = Verdict(Outcome.GRADER_ERROR, detail=detail) if detail else None
    cells = [CellScore("lab", cell, verdict=verdict) for _, cell in lab.graded()]
    return Standing(student, "", "", False, student, 7, cells, status, list(notes))


def assert_fits(text):
    assert len(text.splitlines()) < 24 and max(map(cell_len, text.splitlines())) <= 100, text


def test_like_notes_are_counted_by_kind_with_reviews_first(plain, capsys):
    lab = plain.lab
    everyone = [
        standing(lab, f"s{n:02}", [Note(NoteKind.CELL_EDITED, f"Cell {n}.{k} was edited.") for k in range(8)])
        for n in range(92)
    ]
    everyone[50].notes.append(Note(NoteKind.MISSING_PACKAGE, "No seaborn.", review=True))
    print_overview(Summary(lab), everyone)
    text = capsys.readouterr().out
    assert_fits(text)
    assert text.index("1 missing package (s50): No seaborn.") < text.index(
        "92 cell edited (s00, s01, s02, ...)"
    )


@pytest.mark.parametrize("students", [1, 200])
@pytest.mark.parametrize(
    ("detail", "cause"),
    [(TRACEBACK, "NameError: no g"), (f"The key fails it.\n{TRACEBACK}", "The key fails it.")],
)
def test_a_grader_error_is_told_once_by_its_cause(plain, capsys, students, detail, cause):
    lab = plain.lab
    print_overview(Summary(lab), [standing(lab, f"s{n}", detail=detail) for n in range(students)])
    text = capsys.readouterr().out
    assert text.count(cause) == text.count("Grader error") == 1 and "File" not in text
    assert f"{students} student" in text and "square_check, mean_check" in text


def test_the_worst_class_fits(plain, capsys):
    lab, names = plain.lab, [f"{'学' * 30}\x1b{n}" for n in range(300)]
    notes = [Note(kind, "long\n" * 80, review) for kind in NoteKind for review in (True, False)]
    statuses = list(Status) * 50
    everyone = [standing(lab, name, notes, name * 9, statuses.pop()) for name in names]
    changes = {name: [Change("lab", f"q{n}", 1, 0) for n in range(40)] for name in names}
    reasons = {name: [list(Reason)[n % 9]] for n, name in enumerate(names)}
    print_overview(Summary(lab, 0, reasons, {}, changes), everyone)
    text = capsys.readouterr().out
    assert_fits(text)
    for part in (
        "Grader error",
        "To review:",
        "q0: 300 down",
        "Other notes:",
        "more questions",
        "50 missing",
    ):
        assert part in text
    assert "\x1b" not in text


def test_a_named_student_is_shown_in_full(plain, capsys):
    notes = [Note(NoteKind.CELL_EDITED, f"Note {n}.") for n in range(40)]
    print_overview(Summary(plain.lab), [standing(plain.lab, "ann", notes)], ["ann"])
    assert capsys.readouterr().out.count("Note ") == 40


def test_a_dry_run_lists_every_change_and_then_counts_them(plain, capsys):
    changes = {f"s{n}": [Change("lab", "q", n % 2, 0.5)] for n in range(50)}
    print_dry_run(Summary(plain.lab, changes=changes))
    text = capsys.readouterr().out
    assert text.count(" -> 0.5") == 50 and "50 q: 25 up, 25 down" in text.splitlines()[-2]


def test_status_and_history_keep_what_grade_only_counts(plain):
    for n in range(25):
        plain.hand_in(f"s{n}", Paper(plain.lab), f"work {n}.ipynb")
    plain.grade()
    cells = plain_cells()
    cells[-1].metadata.nbgrader.points = 1
    write_master(plain.folder, cells)
    text = run(plain, "grade", "lab").stdout
    assert_fits(text)
    assert "25 hypotenuse_check: 25 down" in text and "25 file renamed" in text
    assert run(plain, "status", "lab").stdout.count("work ") == 25
    assert run(plain, "history", "lab").stdout.count("hypotenuse_check 4 -> 1") == 25
