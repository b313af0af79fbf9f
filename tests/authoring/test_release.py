"""What `grader release` gives students, and what it refuses."""

import zipfile
from importlib.metadata import version

import pytest
from courses import (
    ROOT,
    Paper,
    answer,
    cell,
    checked,
    function,
    locked,
    plain_cells,
    prose,
    text,
    write_master,
)

from grader.authoring.audit.running import audit_lab
from grader.authoring.leaks import find_leaks
from grader.authoring.lint import lint_warnings, refuse_lint_errors
from grader.authoring.release import build_release, release_lab
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.gradescope.build import build_zip
from grader.util.errors import UserError


def direct_packages(files):
    first_part = files["requirements.txt"].decode().split("\n\n")[0]
    return [line.partition("==")[0] for line in first_part.splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("name", ["posterior", "samplers", "schools", "topics"])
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
    # The pins are those of the Python that released the lab. test_requirements.py checks them.
    unpinned = [files | {"requirements.txt": direct_packages(files)} for files in (committed, built)]
    assert unpinned[0] == unpinned[1], f"run `make release LAB={name}` and commit release/"
    assert find_leaks(course, lab, built) == []
    refuse_lint_errors(lab)
    assert not list(lint_warnings(lab))


def test_a_release_has_stubs_visible_checks_and_its_packages(plain):
    folder = release_lab(plain.course, "lab")
    notebook = (folder / "lab.ipynb").read_text()
    assert "square(2) == 4" in notebook and "NotImplementedError" in notebook
    assert "x * x" not in notebook and "square(-7)" not in notebook
    assert f"numpy=={version('numpy')}" in (folder / "requirements.txt").read_text().split()


SCHEME = "Any.\n=== BEGIN MARK SCHEME ===\nOne point for naming the theorem of Pythagoras.\n=== END MARK SCHEME ==="
CUBE = "@check\ndef cubes(cube):\n    expect.close(cube(2), 8)\n"


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ([checked("bad", 1, "", "assert square(3) == 10")], "bad: failed"),
        ([checked("bad", 1, "", "@check\ndef broken(square):\n    1 / 0")], "bad: grader error"),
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
        (
            [checked("typo", 1, "# Begin hiden test\nassert square(9) == 81\n# End hiden test")],
            "cell 12 holds",
        ),
        ([cell("def cube(x): return x**3"), checked("c", 1, "", CUBE)], "cell 12 has no type"),
        ([answer("cube", "### BEGIN SOLUTION\ncube = 1")], r"cell 12 \(cube\): no end solution"),
        ([cell("### BEGIN SOLUTION\n### END SOLUTION")], "cell 12: Solution region detected"),
        ([answer("cube", "cube = np.cube"), checked("c", 1, "", CUBE)], r"\(cube\) raises AttributeError"),
        ([checked("two words", 1, "assert square(1)")], r"\(two words\): grade_id: "),
        ([checked("free", None, "assert square(1)")], r"\(free\): its points must be a number"),
        ([checked("fine", -1, "assert square(1)")], r"\(fine\): its points must be a number"),
        ([cell("Because.", "why", "markdown", solution=True)], r"\(why\): Markdown solution cell"),
    ],
)
def test_a_faulty_master_is_refused_and_nothing_is_written(plain, extra, cause):
    write_master(plain.folder, plain_cells() + extra)
    with pytest.raises(UserError, match=cause):
        release_lab(plain.course, "lab")
    assert not (plain.folder / "release").exists()


def test_a_line_to_type_is_released_with_a_warning(plain, capsys):
    write_master(plain.folder, [*plain_cells(), text("Type this: `return math.sqrt(a**2 + b**2)`")])
    assert (release_lab(plain.course, "lab") / "lab.ipynb").read_text().count("math.sqrt") == 1
    assert "Warning: lab.ipynb, cell 12 repeats the solution of hypotenuse" in capsys.readouterr().err


def test_a_function_called_check_elsewhere_in_the_lab_leaves_its_checks_judged(plain):
    cells = [
        locked("class Ledger:\n    def check(self): ..."),
        function("cube", "x", "return x**3"),
        checked("cube_check", 1, "", f"from grader.checks import check, expect\n{CUBE}"),
    ]
    write_master(plain.folder, cells)
    plain.hand_in("a", Paper(plain.lab))
    assert plain.grade()["a"].score == 1


def test_a_copy_of_the_master_beside_it_is_refused(plain):
    master = plain.folder / "source/lab/lab.ipynb"
    master.with_suffix(".bak").write_bytes(master.read_bytes())
    with pytest.raises(UserError, match="lab.bak holds"):
        release_lab(plain.course, "lab")


def test_a_zip_or_a_repository_that_holds_the_master_is_refused(plain):
    folder = plain.folder / "source/lab"
    with zipfile.ZipFile(folder / "old.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "lab.ipynb", "lab.ipynb")
    (folder / ".git").mkdir()
    (folder / ".git/HEAD").write_text("ref: refs/heads/main")
    with pytest.raises(UserError, match=r"old.zip/lab.ipynb holds.*\n.*git repository"):
        release_lab(plain.course, "lab")


@pytest.mark.parametrize("name", ["lab-Copy1", "lab (1)", "Copy of lab", "lab copy", "lab - Copy"])
def test_a_duplicate_of_the_master_does_not_double_the_points(plain, name):
    write_master(plain.folder, plain_cells(), notebook=name)
    with pytest.raises(UserError, match="copy of lab.ipynb would count as a second notebook"):
        plain.grade()
    (plain.folder / "release/lab").mkdir(parents=True)
    (plain.folder / f"release/lab/{name}.ipynb").touch()  # students have it, so it is part of the lab
    assert plain.lab.max_score == 14


def test_the_course_folder_is_not_taken_for_a_lab(plain):
    master = plain.folder / "source/lab/lab.ipynb"
    (plain.folder / "notes.ipynb").write_bytes(master.read_bytes())
    with pytest.raises(UserError, match="The labs here are: lab"):
        release_lab(plain.course, "..")
    assert master.exists()


@pytest.mark.parametrize("name", ["c++", "lab[1]"])
def test_a_name_that_nbgrader_cannot_take_is_refused(plain, name):
    write_master(plain.folder, plain_cells(), name)
    with pytest.raises(UserError, match="in its name. Rename it"):
        release_lab(plain.course, name)


def test_requirements_follow_imports_wherever_they_stand(plain):
    master = write_master(plain.folder, [locked("import os, pandas\ndef f():\n    from scipy import stats")])
    master.with_name("helpers.py").write_text("import yaml")
    listed = direct_packages(build_release(plain.course, plain.lab))
    assert listed == ["jupyterlab", "otter-grader", "pandas", "pyyaml", "scipy"]


def test_a_scratch_notebook_is_not_released(plain):
    write_master(plain.folder, [cell("2 * 2")], notebook="Untitled1")
    with pytest.raises(UserError, match="Untitled1.ipynb would count"):
        release_lab(plain.course, "lab")


def test_a_check_without_its_decorator_stops_the_release_the_audit_and_the_zip(plain):
    hidden = f"{CUBE}def negatives(cube):\n    expect.close(cube(-2), -8)"
    write_master(plain.folder, [function("cube", "x", "return x**3"), checked("cube_check", 1, "", hidden)])
    for command in (
        release_lab,
        audit_lab,
        lambda course, _: build_zip(course, plain.lab, course.root / "z"),
    ):
        with pytest.raises(UserError, match="`negatives` would never run"):
            command(plain.course, "lab")


def test_what_an_nbgrader_course_may_intend_is_released_with_a_warning(plain, capsys):
    extra = [
        cell("def cube(x): return x**3"),
        checked("cube_check", 1, "assert cube(2) == 8", "def test_more():\n    assert cube(3) == 27"),
        locked("plt.show()", "figure"),
    ]
    write_master(plain.folder, plain_cells() + extra)
    assert (release_lab(plain.course, "lab") / "lab.ipynb").exists()
    unanswered, idle, raised = (line for line in capsys.readouterr().err.splitlines() if "Warning" in line)
    assert "(cube_check) uses nothing from an answer cell" in unanswered
    assert "nothing calls `test_more`" in idle
    assert "(figure) raises NameError" in raised


def test_a_check_can_be_added_after_grading(plain):
    plain.hand_in("a", Paper(plain.lab))
    plain.grade()
    write_master(plain.folder, [*plain_cells(), checked("more", 3, "assert square(0) == 0")])
    release_lab(plain.course, "lab")
    assert plain.standings()["a"].score is None
    assert plain.grade()["a"].score == 10
