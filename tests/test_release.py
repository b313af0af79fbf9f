"""What `grader release` gives students, and what it refuses."""

import pytest
from courses import ROOT, Paper, cell, checked, function, plain_cells, prose, text, write_master

from grader.course import Course
from grader.errors import UserError
from grader.leaks import find_leaks
from grader.master import load_lab
from grader.release import build_release, release_lab


@pytest.mark.parametrize("name", ["posterior", "schools", "topics"])
def test_the_committed_release_is_current_and_leaks_nothing(name):
    course = Course.open(ROOT)
    lab = load_lab(course, name)
    folder = course.folder("release", name)
    built = build_release(course, lab)
    committed = {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert committed == built, f"run `make release LAB={name}` and commit release/"
    assert find_leaks(course, lab, built) == []


def test_a_release_has_stubs_visible_checks_and_its_packages(plain):
    folder = release_lab(plain.course, "lab")
    notebook = (folder / "lab.ipynb").read_text()
    assert "square(2) == 4" in notebook and "NotImplementedError" in notebook
    assert "x * x" not in notebook and "square(-7)" not in notebook
    assert "numpy" in (folder / "requirements.txt").read_text().split()


SCHEME = "Any.\n=== BEGIN MARK SCHEME ===\nOne point for naming the theorem of Pythagoras.\n=== END MARK SCHEME ==="


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ([checked("bad", 1, "", "assert square(3) == 10")], "bad: failed"),
        ([checked("bad", 1, "", "@check\ndef broken(square):\n    1 / 0")], "bad: grader error"),
        ([text("Hint: `return math.sqrt(a**2 + b**2)`")], "repeats the solution of hypotenuse"),
        ([cell("assert_allclose(hypotenuse(5, 12), 13)")], "repeats the hidden check"),
        (
            [prose("why", 1, SCHEME), text("One point for naming the theorem of Pythagoras.")],
            "marking scheme",
        ),
        (
            [checked("typo", 1, "### BEGIN HIDEN TESTS\nassert square(9) == 81\n### END HIDDEN TESTS")],
            "pair up",
        ),
        (
            [checked("typo", 1, "### begin hidden tests\nassert square(9) == 81\n### end hidden tests")],
            "holds",
        ),
        ([function("square", "x", "return x * x")], "2 cells have the id"),
    ],
)
def test_a_faulty_master_is_refused_and_nothing_is_written(plain, extra, cause):
    write_master(plain.folder, plain_cells() + extra)
    with pytest.raises(UserError, match=cause):
        release_lab(plain.course, "lab")
    assert not (plain.folder / "release").exists()


def test_a_copy_of_the_master_beside_it_is_refused(plain):
    master = plain.folder / "source/lab/lab.ipynb"
    master.with_suffix(".bak").write_bytes(master.read_bytes())
    with pytest.raises(UserError, match="lab.bak holds"):
        release_lab(plain.course, "lab")


def test_a_check_can_be_added_after_grading(plain):
    plain.hand_in("a", Paper(plain.lab))
    plain.grade()
    write_master(plain.folder, [*plain_cells(), checked("more", 3, "assert square(0) == 0")])
    release_lab(plain.course, "lab")
    assert plain.standings()["a"].score is None
    assert plain.grade()["a"].score == 10
