"""Which of the files handed in are graded, which lie beside the notebook, and which are replaced."""

import os

import nbformat
import pytest
from courses import Paper, automatic, cell

from grader.model.notes import NoteKind
from grader.model.verdicts import Status
from grader.submissions.changed_files import MAX_SHOWN_CHARACTERS
from grader.submissions.gathering import gather

MODEL = "def prior():\n    return 1\n"
ANSWERS = [
    "def square(x): return x * x",
    "def mean(v): return sum(v) / len(v)",
    "from math import hypot as hypotenuse",
]


def notebook(*sources):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[cell(each) for each in sources])).encode()


def hand_in(room, files, student="ada"):
    """`files` are oldest first."""
    for age, (name, content) in enumerate(files.items()):
        os.utime(room.hand_in(student, content, name), (1e9 + age, 1e9 + age))
    return gather(room.lab, student, room.folder / "submitted" / student / "lab", [])


@pytest.fixture
def room(plain):
    (plain.folder / "source/lab/model.py").write_text(MODEL)
    (plain.folder / "source/lab/data.bin").write_bytes(b"\0\1\r\n\2")
    return plain


def test_other_files_cost_no_points_and_no_review(room):
    key = Paper(room.lab)
    hand_in(room, {"lab.ipynb": key, "scratch.ipynb": notebook("def square(x): return 0")}, "scratch")
    runs = Paper(room.lab).write("square", "%run mine.ipynb")
    hand_in(room, {"lab.ipynb": runs, "mine.ipynb": notebook(ANSWERS[0])}, "runs")
    hand_in(room, {"lab.ipynb": key, "model.py": f"{MODEL}def mine(): ...".encode()}, "model")
    outcomes = {name: (each.status, sum(automatic(each).values())) for name, each in room.grade().items()}
    assert outcomes == dict.fromkeys(["scratch", "runs", "model"], (Status.GRADED, 7))
    last = nbformat.read(room.autograded("model"), 4).cells[-1]
    assert last.cell_type == "markdown" and "def mine" in last.source and "def prior" not in last.source


def test_only_notebooks_that_are_no_version_lie_in_the_folder(room):
    key, older = Paper(room.lab), Paper(room.lab).write("square", "square = 1")
    files = {"old.ipynb": older, "copy.ipynb": key, "final.ipynb": key, "tools/mine.ipynb": notebook("a = 1")}
    submission = hand_in(room, files | {"lab.ipynb": notebook(ANSWERS[0]), "Untitled.ipynb": notebook()})
    assert (submission.notebooks, list(submission.files)) == ({"lab": key.content()}, ["tools/mine.ipynb"])
    assert [note.kind for note in submission.notes if note.review] == [NoteKind.SEVERAL_VERSIONS]


def test_a_notebook_of_all_the_answers_is_a_version_unless_the_lab_runs_it(room):
    bare, paper = notebook(*ANSWERS), Paper(room.lab)
    assert hand_in(room, {"lab.ipynb": paper, "mine.ipynb": bare}).notebooks == {"lab": bare}
    paper.add("%run mine.ipynb", after="square")
    assert list(hand_in(room, {"lab.ipynb": paper, "mine.ipynb": bare}).files) == ["mine.ipynb"]


def test_a_fragment_is_graded_if_it_is_the_only_work(room):
    blank = Paper(room.lab).submission().of(room.lab, "", {}).notebooks["lab"]
    work = notebook(ANSWERS[0])
    assert hand_in(room, {"mine.ipynb": work, "lab.ipynb": blank}).notebooks == {"lab": work}


def test_line_endings_are_no_change_except_in_a_binary_file(room):
    files = {"model.py": MODEL.replace("\n", "\r\n").encode(), "data.bin": b"\0\1\n\2"}
    submission = hand_in(room, {"lab.ipynb": Paper(room.lab)} | files)
    assert (list(submission.replaced_files), submission.files, submission.appendix) == (["data.bin"], {}, [])
    assert [(note.kind, note.review) for note in submission.notes] == [(NoteKind.FILE_CHANGED, False)]


def test_what_is_shown_of_a_changed_file_is_bounded(room):
    submission = hand_in(room, {"lab.ipynb": Paper(room.lab), "model.py": (b"x" * 999 + b"\n") * 999})
    assert MAX_SHOWN_CHARACTERS < len(submission.appendix[0]) < MAX_SHOWN_CHARACTERS + 200
