"""The practice class."""

import json

import pytest
from courses import Classroom, Paper, answer, automatic, checked, run_grader, write_master

from grader.authoring.simulate import simulate
from grader.gradebook.database import open_gradebook
from grader.util.errors import UserError


def files(room):
    return {path: path.read_bytes() for path in (room.folder / "submitted").rglob("*") if path.is_file()}


def test_a_lab_without_samples_gets_distinct_notebooks_that_earn_what_they_deserve(plain):
    deserved = simulate(plain.course, "lab", 10)
    notebooks = [json.loads(content) for path, content in files(plain).items() if path.suffix == ".ipynb"]
    code = {
        str([cell["source"] for cell in each["cells"] if cell["cell_type"] == "code"]) for each in notebooks
    }
    assert len(code) == 10
    assert not any("SOLUTION" in each or "HIDDEN" in each for each in code)
    standings = plain.grade()
    assert {student: automatic(each) for student, each in standings.items()} == deserved
    assert {0, 7} < {each.score for each in standings.values()}
    assert all(each.timestamp and not each.notes for each in standings.values() if each.score)


def test_answers_that_build_on_others_get_what_they_deserve(tmp_path):
    cells = [
        answer("base", "### BEGIN SOLUTION\nbase = 3\n### END SOLUTION"),
        checked("base_check", 1, "assert base == 3"),
        answer("square", "### BEGIN SOLUTION\nsquare = base**2\n### END SOLUTION"),
        checked("square_check", 2, "assert square == 9"),
    ]
    write_master(tmp_path, cells)
    (tmp_path / "samples/lab").mkdir(parents=True)
    (tmp_path / "samples/lab/base.py").write_text("# %% wrong: sign\nbase = -3\n# %% wrong: far\nbase = 4")
    room = Classroom(tmp_path)
    deserved = simulate(room.course, "lab", 20)
    assert {student: automatic(each) for student, each in room.grade().items()} == deserved
    assert {sum(scores.values()) for scores in deserved.values()} == {0, 1, 3}


def test_a_seed_repeats_and_a_new_class_replaces_the_old(plain):
    simulate(plain.course, "lab", 3, seed=1)
    first = files(plain)
    simulate(plain.course, "lab", 5, seed=2)
    assert not first.items() & files(plain).items()
    simulate(plain.course, "lab", 3, seed=1)
    assert files(plain) == first


def test_clearing_removes_the_practice_class_and_nothing_else(plain):
    assert run_grader(plain.folder, "simulate", "lab", "--students", 2).returncode == 0
    plain.grade()
    (plain.folder / "feedback/practice-001/lab").mkdir(parents=True)
    plain.hand_in("real", Paper(plain.lab))
    plain.grade()
    with pytest.raises(UserError, match="real students have handed in"):
        simulate(plain.course, "lab", 2)
    assert run_grader(plain.folder, "simulate", "lab", "--clear").returncode == 0
    assert not list(plain.folder.glob("*/practice-*"))
    assert plain.standings()["real"].score == 7
    with open_gradebook(plain.course) as gradebook:
        assert [student.id for student in gradebook.students] == ["real"]


@pytest.mark.parametrize("students", [0, 10**6])
def test_an_impossible_class_size_is_refused(plain, students):
    with pytest.raises(UserError, match="Choose 1 to 10,000"):
        simulate(plain.course, "lab", students)
