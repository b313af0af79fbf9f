"""A lost point is final only when the key, the notebook as handed in and the machine rule out all else."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from courses import (
    Classroom,
    Paper,
    automatic,
    cell,
    checked,
    configure,
    exported,
    function,
    gradebook_rows,
    locked,
    notes,
    plain_cells,
    wait_until,
    write_master,
)

from grader.engine import engine, judged_cell
from grader.runner import session


def details(standing):
    return " ".join(each.verdict.detail for each in standing.cells if each.verdict)


def messages(standing):
    return " ".join(each.verdict.message for each in standing.cells if each.verdict)


def hand_in_two(room):
    room.hand_in("right", Paper(room.lab))
    room.hand_in("wrong", Paper(room.lab).write("hypotenuse", "hypotenuse = max"))


@pytest.mark.parametrize("tags", [["raises-exception"], []])
def test_an_error_that_the_key_survives_holds_nothing(plain, tags):
    cells = plain_cells()
    cells.insert(2, cell("1 / 0"))
    cells[2].metadata["tags"] = tags
    write_master(plain.folder, cells)
    hand_in_two(plain)
    assert {name: (each.status, each.score) for name, each in plain.grade().items()} == {
        "right": ("graded", 7),
        "wrong": ("graded", 3),
    }


def test_a_test_that_the_key_fails_is_held_and_settled_once(plain):
    cells = plain_cells()
    cells[4] = checked("square_check", 1, "assert square(2) == 4", "assert square(-7) == 94")
    write_master(plain.folder, cells)
    hand_in_two(plain)
    graded = plain.grade()
    assert automatic(graded["wrong"]) == {"square_check": None, "mean_check": 2, "hypotenuse_check": 0}
    assert {(each.status, each.score) for each in graded.values()} == {("grader error", None)}
    assert len({each.cells[0].verdict for each in graded.values()}) == 1 and "answer key fails" in details(
        graded["right"]
    )
    cells[4].metadata["tags"] = ["key-may-fail"]
    write_master(plain.folder, cells)
    assert [each.score for each in plain.grade().values()] == [6, 2]


def test_the_key_runs_once_and_only_for_lost_points(plain, monkeypatch):
    runs = []
    monkeypatch.setattr(engine, "Session", lambda *a, real=engine.Session: runs.append(1) or real(*a))
    plain.hand_in("right", Paper(plain.lab))
    plain.grade()
    for student in "abc":
        plain.hand_in(student, Paper(plain.lab).write("mean", "mean = max"))
    plain.grade()
    assert len(runs) == 1 + 3 + 1


def test_missing_data_is_a_grader_error_that_the_next_run_clears(plain, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    configure(plain.folder, f"c.Grader.readable = [{str(data)!r}]")
    cells = plain_cells()
    cells[1] = locked(f"open({str(data / 'rows')!r})\n{cells[1].source}")
    write_master(plain.folder, cells)
    plain.hand_in("a", Paper(plain.lab))
    plain.hand_in("a", b"%PDF", "notes.pdf")
    assert plain.grade()["a"].status == "grader error"
    (data / "rows").touch()
    assert plain.grade()["a"].score == 7


def test_a_slow_opening_is_as_confined_when_it_is_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "outside").write_text("1")
    opening = f"""
        import socket
        sum(range(20_000_000))
        reached = 0
        for attempt in (lambda: open({str(tmp_path / "outside")!r}).close(), lambda: socket.socket().close()):
            try: attempt(); reached += 1
            except OSError: pass
    """
    write_master(
        tmp_path / "course",
        [locked(opening), function("f", "", "return 0"), checked("a", 2, "assert f() == reached")],
    )
    room, shared = Classroom(tmp_path / "course"), []
    monkeypatch.setattr("grader.engine.pool._WORTH_SHARING", 0)
    monkeypatch.setattr(
        engine,
        "Session",
        lambda warm, *a, real=engine.Session: shared.append(bool(warm.opening().replies)) or real(warm, *a),
    )
    for student in "abcdef":
        room.hand_in(student, Paper(room.lab))
    assert {each.score for each in room.grade(jobs=1).values()} == {2} and set(shared) == {True, False}


WORKS = "import time\nstart = time.process_time()\nwhile time.process_time() < start + 1.2: pass\n"


@pytest.mark.slow
def test_scores_are_the_same_on_a_busy_machine(plain):
    configure(plain.folder, "c.Execute.timeout = 2")
    plain.hand_in("slow", Paper(plain.lab).write("square", WORKS + "def square(x): return x * x"))
    plain.hand_in("endless", Paper(plain.lab).write("square", "while True: pass"))
    idle = {name: automatic(each) for name, each in plain.grade().items()}
    spin = "import time\nend = time.time() + 120\nwhile time.time() < end: pass"
    others = [subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(8)]
    try:
        busy = {name: automatic(each) for name, each in plain.grade(force=True).items()}
    finally:
        for process in others:
            process.kill()
            process.wait()
    assert busy == idle and [sum(each.values()) for each in idle.values()] == [6, 7]


@pytest.mark.slow
@pytest.mark.parametrize("with_its_notebooks", [False, True])
def test_scores_are_the_same_across_a_pause(plain, with_its_notebooks):
    configure(plain.folder, "c.Execute.timeout = 2")
    plain.hand_in("a", Paper(plain.lab).write("square", "!sleep 1\n" + WORKS + "def square(x): return x * x"))
    with subprocess.Popen([sys.executable, "-m", "grader", "grade", "lab"], cwd=plain.folder) as run:
        grader = psutil.Process(run.pid)
        wait_until(
            lambda: any(
                each.as_dict(["name"])["name"] == "sleep"
                for each in grader.children(True)
                if each.is_running()
            )
        )
        grader.suspend()
        paused = [grader, *(grader.children(True) if with_its_notebooks else [])]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for process in paused:
                os.kill(process.pid, number)
            time.sleep(8 * (number == signal.SIGSTOP))
    assert exported(plain.folder)["a"]["score"] == "7"


def test_a_hit_limit_is_never_replayed(plain, monkeypatch):
    configure(plain.folder, "c.Execute.timeout = 0.5")
    plain.hand_in(
        "a", Paper(plain.lab).write("square", "while True: pass").add("square = 1", after="hypotenuse_check")
    )
    standing = plain.grade()["a"]
    assert standing.score == 6 and "out of order" not in notes(standing)
    cells = plain_cells()
    cells[4].metadata.nbgrader.points = 2
    write_master(plain.folder, cells)
    runs = []
    monkeypatch.setattr(engine, "Session", lambda *a, real=engine.Session: runs.append(1) or real(*a))
    plain.grade()
    assert len(runs) == 2


def test_a_notebook_that_the_system_kills_once_loses_nothing(plain, monkeypatch):
    ask, victims = session.Child.ask, []

    def kill_the_first(child, request, seconds):
        if "x * x" in getattr(request, "source", "") and not victims:
            victims.append(child.pid)
            os.kill(child.pid, signal.SIGKILL)
        return ask(child, request, seconds)

    monkeypatch.setattr(session.Child, "ask", kill_the_first)
    plain.hand_in("a", Paper(plain.lab))
    assert plain.grade()["a"].score == 7 and victims


SAVES = {
    "numpy": "np.save('big', np.ones(1 << 20))",
    "sqlite": "import sqlite3\nwith sqlite3.connect('db') as db: db.execute('create table t as select zeroblob(8000000)')",
    "swallowed": "try: np.save('big', np.ones(1 << 20))\nexcept Exception: raise ValueError from None",
}


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("unshare"), reason="a small disk needs root")
def test_a_full_scratch_disk_is_a_grader_error_only_for_those_who_needed_it(plain, tmp_path):
    for student, code in SAVES.items():
        plain.hand_in(student, Paper(plain.lab).write("square", f"{code}\ndef square(x): return x * x"))
    plain.hand_in("wrong", Paper(plain.lab).write("square", "square = abs"))
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=4m small "$TMPDIR" && exec "$0" -m grader grade lab --jobs 1'
    subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, sys.executable],
        cwd=plain.folder,
        env=os.environ | {"TMPDIR": str(tmp_path / "small")},
    )
    assert {name: each.status for name, each in plain.standings().items()} == dict.fromkeys(
        SAVES, "grader error"
    ) | {"wrong": "graded"}
    assert [each.score for each in plain.grade().values()] == [7, 7, 7, 6]


def judged(tmp_path, regions, **answers):
    cells = [
        function("f", "n", "return list(range(n))"),
        *(checked(f"t{n}", 1, hidden=each) for n, each in enumerate(regions)),
    ]
    write_master(tmp_path, cells)
    room = Classroom(tmp_path)
    for student, source in answers.items():
        room.hand_in(student, Paper(room.lab).write("f", source) if source else Paper(room.lab))
    return room.grade()


LOOP = "@check\ndef lengths(f):\n    for n in cases():\n        expect.close(len(f(n)), n)\n"


@pytest.mark.parametrize(
    "change", ["CASES = [1]", "CASES.remove(9)", "def cases(): return [1]", "del CASES[-1]"]
)
def test_each_check_sees_the_names_that_it_saw_live(tmp_path, change):
    first = "CASES = [1, 9]\ndef cases(): return CASES\n" + LOOP
    graded = judged(tmp_path, [first, f"{change}\n{LOOP}"], right="", wrong="def f(n): return [0]")
    assert (graded["right"].score, automatic(graded["wrong"])) == (2, {"t0": 0, "t1": 1})


def test_checks_defined_in_a_loop_each_keep_their_case(tmp_path):
    region = "for n in (9, 1):\n    @check\n    def length(f):\n        expect.close(len(f(n)), n)"
    assert judged(tmp_path, [region], wrong="def f(n): return [0]")["wrong"].score == 0


@pytest.mark.parametrize(
    "body",
    [
        "expect.that(got < 5, 'Too large.')",
        "assert got < 5",
        "np.testing.assert_array_less(got, 5)",
        "if got > 5: raise AssertionError",
    ],
)
def test_a_check_that_expected_nothing_earns_nothing(tmp_path, body):
    region = f"import numpy as np\n@check\ndef small(f):\n    for got in f(5):\n        {body}"
    graded = judged(tmp_path, [region], right="", empty="def f(n): return []")
    assert [(each.status, each.score) for each in graded.values()] == [("graded", 0), ("graded", 1)]


@pytest.mark.parametrize("handler", ["except:", "except BaseException:"])
def test_a_check_that_retries_for_ever_is_a_grader_error(tmp_path, monkeypatch, handler):
    monkeypatch.setattr(judged_cell, "CHECK_SECONDS", 1)
    configure(tmp_path, "c.Execute.timeout = 1")
    region = f"@check\ndef retries(f):\n    while True:\n        try:\n            while len(f(1)) != 1: sum(range(10**5))\n            return expect.close(1, 1) and None\n        {handler} pass"
    graded = judged(tmp_path, [region], right="", wrong="def f(n): return []")
    assert (graded["right"].score, graded["wrong"].status) == (1, "grader error") and "retries" in details(
        graded["wrong"]
    )


def test_a_long_assert_keeps_its_message(tmp_path):
    region = "@check\ndef length(f):\n    assert (\n        len(f(3)) == 3\n    ), 'Give n items.'"
    assert messages(judged(tmp_path, [region], wrong="def f(n): return []")["wrong"]) == "Give n items."


def test_a_leftover_raise_is_named(tmp_path):
    regions = ["assert f(1) == [0]", "@check\ndef length(f):\n    expect.close(len(f(1)), 1)"]
    graded = judged(
        tmp_path, regions, left="def f(n):\n    raise NotImplementedError()\n    return list(range(n))"
    )
    assert messages(graded["left"]).count("still has the line") == 2


@pytest.mark.parametrize("helper", ["part1.ipynb", "mine.ipynb"])
def test_a_notebook_may_run_another_whose_hidden_tests_it_cannot_read(tmp_path, helper):
    write_master(
        tmp_path,
        [function("f", "x", "return x * x"), checked("a", 1, "assert f(1) == 1", "assert f(9173) > 9173")],
        notebook="part1",
    )
    write_master(
        tmp_path,
        [
            locked("%run part1.ipynb"),
            function("g", "x", "return f(x) + 1"),
            checked("b", 2, hidden="assert g(3) == 10"),
        ],
        notebook="part2",
    )
    room = Classroom(tmp_path)
    room.hand_in("a", Paper(room.lab, "part1"), "part1.ipynb")
    room.hand_in(
        "a",
        b'{"cells": [{"cell_type": "code", "source": "one = 1", "metadata": {}, "outputs": [], "execution_count": null}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}',
        "mine.ipynb",
    )
    answer = f"one = 1 - {int(helper == 'mine.ipynb')}\n%run {helper}\nprint(open('part1.ipynb').read())\ndef g(x): return f(x) + one"
    room.hand_in("a", Paper(room.lab, "part2").write("g", answer), "part2.ipynb")
    assert (room.grade()["a"].status, room.standings()["a"].score) == ("graded", 3)
    shown = (room.folder / "autograded/a/lab/part2.ipynb").read_text()
    assert "assert f(1) == 1" in shown and "9173" not in shown


def test_a_recording_a_shared_opening_and_force_agree(plain, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("grader.engine.pool._WORTH_SHARING", 0)
    for number, body in enumerate(["x * x", "x * np.random.rand()", "1 / 0", "print(x) or x * x"]):
        plain.hand_in(f"s{number}", Paper(plain.lab).write("square", f"def square(x): return {body}"))

    def outcome(**options):
        students = plain.grade(**options)
        return [row[3] for row in gradebook_rows(plain.folder)], [
            plain.autograded(name).read_bytes() for name in students
        ]

    first = outcome(jobs=1)
    assert outcome(force=True) == first
    for name in plain.standings():
        plain.autograded(name).unlink()
    monkeypatch.setattr(engine, "Session", None)
    assert outcome() == first


def test_what_repair_discarded_is_reviewed_only_where_it_would_earn_points(plain):
    (plain.folder / "source/lab/model.py").write_text("ONE = 1\n")
    uses = "def square(x): return x ** N"
    plain.hand_in("locked", Paper(plain.lab).append("setup", "N = 2").write("square", uses))
    plain.hand_in("wrong anyway", Paper(plain.lab).append("setup", "N = 3").write("square", uses))
    plain.hand_in("module", Paper(plain.lab).write("square", "from model import square"))
    plain.hand_in("module", b"ONE = 1\ndef square(x): return x * x\n", "model.py")
    graded = plain.grade()
    assert {name: (each.status, each.without_scores_in_doubt().score) for name, each in graded.items()} == {
        "locked": ("needs review", None),
        "module": ("needs review", None),
        "wrong anyway": ("graded", 6),
    }
    assert (
        "N = 2" in plain.autograded("locked").read_text()
        and "return x * x" in plain.autograded("module").read_text()
    )


def test_a_setup_that_needs_an_earlier_answers_file_is_no_grader_error(tmp_path):
    first = [function("save", "", "open('n', 'w').write('1')"), checked("saved", 1, "save();")]
    second = [
        locked("n = int(open('n').read())"),
        function("f", "", "return n"),
        checked("used", 1, "assert f()"),
    ]
    write_master(tmp_path, first, notebook="one")
    write_master(tmp_path, second, notebook="two")
    room = Classroom(tmp_path)
    room.hand_in("ann", Paper(room.lab, "one").write("save", "def save(): pass"), "one.ipynb")
    room.hand_in("ann", Paper(room.lab, "two"), "two.ipynb")
    assert automatic(room.grade()["ann"]) == {"saved": 1, "used": 0}
