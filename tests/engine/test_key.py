"""`expect.key` in real grading."""

import pytest
from courses import (
    Classroom,
    Paper,
    answer,
    automatic,
    checked,
    function,
    gradebook_rows,
    locked,
    run_grader,
    run_nbgrader,
    write_master,
)
from downloads import run
from otters import otter_run, scores

from grader.engine import key as key_module

SETUP = "import functools, os\nimport numpy as np\nimport pandas as pd\nstream = np.random.default_rng()"
SQUARE = "@functools.cache\ndef square(x):\n    return x * x\ndef apply(f, x):\n    return square(f(x))"
HIDDEN = "from grader.checks import check, expect\n@check\n"


def cells(secret=77123):
    return [
        locked(SETUP),
        answer("value", "value = pd.Series({'a': 1.0, 'b': stream.random()})"),
        checked("value_check", 1, hidden=HIDDEN + "def first(value):\n    expect.close(value.loc[['b', 'a']], expect.key('value'))"),
        answer("apply", f"value = 5\n{SQUARE}"),
        checked("apply_check", 2, hidden=HIDDEN + f"""def second(apply, value):
    def shift(x):
        assert x > 0
        return x + {secret}
    for name in ['value']:
        expect.equal(apply(shift, value), expect.key('apply')(shift, expect.key(name)))"""),
        function("noise", "size", "return stream.normal(size=size)"),
        checked("noise_check", 4, hidden=HIDDEN + "def third(noise):\n    expect.draws(noise(5000), np.r_[expect.key('noise')(3000), expect.key('noise')(3000)])"),
    ]  # fmt: skip


@pytest.fixture
def room(tmp_path):
    write_master(tmp_path, cells())
    room = Classroom(tmp_path)
    room.hand_in("right", Paper(room.lab).write("apply", "value = 5\ndef apply(f, x): return f(x) ** 2"))
    wrong = (
        Paper(room.lab)
        .write("value", "value = [1, 2]")
        .write("noise", "def noise(n): return stream.random(n)")
    )
    spy = "def apply(f, x):\n    print(f(0.5), f.__code__.co_consts)\n    raise ValueError(f(1))"
    room.hand_in("wrong", wrong.append("apply", spy))
    return room


def test_the_key_is_the_reference_as_it_stands_at_each_check(room):
    graded = room.grade()
    assert [graded[name].score for name in ("right", "wrong")] == [7, 0]
    assert "should be a series" in graded["wrong"].cells[0].verdict.message
    run(room, "feedback", "lab")
    page = (room.folder / "feedback/wrong/lab/lab.html").read_text()
    assert "raised ValueError" in page and "7712" not in page


def test_the_keys_replies_are_kept_until_its_solutions_change(room, monkeypatch):
    room.grade()
    with monkeypatch.context() as patch:
        patch.setattr(key_module, "Session", None)
        patch.setattr("grader.engine.engine.Session", None)
        changed = cells()
        changed[-1].metadata.nbgrader.points = 8
        write_master(room.folder, changed)
        assert room.grade()["right"].score == 11
    changed[3].source = changed[3].source.replace("x * x", "x * x * x")
    write_master(room.folder, changed)
    assert automatic(room.grade()["right"])["apply_check"] == 0


@pytest.mark.parametrize(
    ("solution", "words"),
    [
        ("value = 5 / 0\n", "ZeroDivisionError"),
        ("value = 5\ndef apply(f, x): return open('/etc/../root/none').read()", "Error"),
        ("value = 5\ndef apply(f, x): os._exit(1)", "crash"),
    ],
)
def test_a_key_that_fails_gives_no_score(room, solution, words):
    broken = cells()
    broken[3].source = solution if "def" in solution else f"{SQUARE}\n{solution}"
    write_master(room.folder, broken)
    scored = room.grade()["right"].cells[1]
    assert scored.score is None and words in scored.verdict.detail
    assert words in run_grader(room.folder, "release", "lab").stderr


@pytest.mark.slow
def test_nbgrader_and_gradescope_compare_with_the_master_and_not_with_the_student(room):
    unseeded = cells()
    unseeded[1].source = "value = pd.Series({'a': 1.0, 'b': 2.0})"
    write_master(room.folder, unseeded)
    paper = Paper(room.lab).write("apply", "value = 5\ndef apply(f, x): return f(x)")
    room.hand_in("right", paper)
    for command in ("release", "gradescope"):
        assert run_grader(room.folder, command, "lab").returncode == 0
    expected = {"value_check": 1, "apply_check": 0, "noise_check": 4}
    assert scores(otter_run(room.folder / "gradescope/lab.zip", paper.content())) == expected
    run_nbgrader(room.folder, "autograde", "lab", "--student", "right")
    assert {cell: score for _, _, cell, score, *_ in gradebook_rows(room.folder)} == expected
