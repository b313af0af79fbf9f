"""nbgrader's own commands, in a course with the shipped settings."""

import shutil
import subprocess
import sys
import zipfile
from io import BytesIO

import pytest
from courses import ROOT, Paper, automatic, run_nbgrader


@pytest.fixture
def room(plain):
    shutil.copy(ROOT / "nbgrader_config.py", plain.folder)
    return plain


def refused(room, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=room.folder, capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


def test_autograde_is_confined_and_feedback_hides_the_hidden_tests(room, tmp_path):
    outside = tmp_path / "outside"
    paper = Paper(room.lab).write("mean", "mean = max").strip()
    paper.cells[3]["source"] += f"\nopen({str(outside)!r}, 'w')"
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("lab (1).ipynb", paper.content())
    room.hand_in("zipped", packed.getvalue(), "work.zip")
    room.hand_in("other", Paper(room.lab))

    run_nbgrader(room.folder, "autograde", "lab", "--student", "zip*", "--force")
    assert not outside.exists() and not room.autograded("other").exists()
    assert automatic(room.standings()["zipped"]) == {
        "square_check": 1,
        "mean_check": 0,
        "hypotenuse_check": 4,
    }

    run_nbgrader(room.folder, "generate_feedback", "lab")
    page = (room.folder / "feedback/zipped/lab/lab.html").read_text()
    assert "A hidden test failed" in page and "HIDDEN TESTS" not in page


def test_generate_assignment_refuses_a_leak(room):
    (room.folder / "source/lab/solutions.pdf").write_bytes(b"%PDF")
    assert "solutions.pdf" in refused(room, "generate_assignment", "lab")
    assert not (room.folder / "release/lab/lab.ipynb").exists()


def test_another_gradebook_on_the_command_line_is_refused(room):
    room.hand_in("student", Paper(room.lab))
    assert "nbgrader_config.py alone" in refused(room, "autograde", "lab", "--db", "sqlite:///other.db")
    assert not room.autograded("student").exists()
