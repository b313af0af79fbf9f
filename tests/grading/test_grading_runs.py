"""Staleness, marks that survive, and runs that are cut short."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from courses import (
    Classroom,
    Paper,
    answer,
    automatic,
    checked,
    configure,
    exported,
    gradebook_rows,
    locked,
    notes,
    plain_cells,
    prose,
    run_grader,
    text,
    wait_until,
    write_master,
)

from grader.course.locks import lab_lock
from grader.course.starter import init_course
from grader.engine import engine, judged_cell
from grader.gradebook.database import open_gradebook
from grader.gradebook.history import describe_reasons
from grader.gradebook.review import accept
from grader.grading import batch, staleness
from grader.model.verdicts import Status
from grader.util.errors import UserError

ENDLESS = "next(x for x in iter(int, 1) if x)"


def judged_cells(inputs="[2, -3]", expected="x * x", hint="Multiply.", points=1):
    hidden = f"""
        from grader.checks import Mistake, check, expect
        @check
        def squares(square):
            for x in {inputs}:
                expect.close(square(x), {expected}, mistakes={{Mistake("doubled", {hint!r}, 0.5): 2 * x}})
    """
    cells = plain_cells()
    cells[4] = checked("square_check", points, "assert callable(square)", hidden)
    return [*cells, text("Why does it work?"), prose("why", 3)]


@pytest.fixture(params=["lab", "posterior"])
def either(request, tmp_path):
    """A plain lab with a prose question, and `posterior`; with the id of a prose answer."""
    if request.param == "lab":
        write_master(tmp_path, [*plain_cells(), text("Why does it work?"), prose("why", 3)])
    else:
        init_course(tmp_path)
    room = Classroom(tmp_path, request.param)
    cells = [cell for _, cell in room.lab.graded()]
    room.prose = next(cell.grade_id for cell in cells if cell.kind == "markdown")
    room.first = next(cell.grade_id for cell in cells if cell.is_automatic).removesuffix("_check")
    return room


@pytest.fixture
def judged(tmp_path):
    write_master(tmp_path, judged_cells())
    room = Classroom(tmp_path)
    room.hand_in("right", Paper(room.lab))
    room.hand_in("doubles", Paper(room.lab).write("square", "def square(x): return 2 * x"))
    room.hand_in("absolute", Paper(room.lab).write("square", "def square(x): return min(abs(x), 5) * abs(x)"))
    return room


@pytest.fixture
def hurried(judged, monkeypatch):
    """Hidden checks get three seconds."""
    monkeypatch.setattr(judged_cell, "CHECK_SECONDS", 1)
    configure(judged.folder, "c.Execute.timeout = 3")
    return judged


def assert_only_square_is_a_grader_error(standing):
    assert standing.status is Status.GRADER_ERROR
    assert automatic(standing) == {"square_check": None, "mean_check": 2, "hypotenuse_check": 4}


def mark(room, student, grade_id, score, comment=None):
    """As formgrader does it."""
    with open_gradebook(room.course) as gradebook:
        grade = gradebook.find_grade(grade_id, room.name, room.name, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            gradebook.find_comment(grade_id, room.name, room.name, student).manual_comment = comment
        gradebook.db.commit()


def even_if_the_key_fails(test):
    test.metadata["tags"] = ["key-may-fail"]
    return test


def mark_of(standing, grade_id):
    return next(each for each in standing.cells if each.cell.grade_id == grade_id)


@pytest.mark.slow
def test_statuses_and_exit_code(judged):
    judged.hand_in("silent", Paper(judged.lab).write("why", "YOUR ANSWER HERE"))
    with open_gradebook(judged.course) as gradebook:
        gradebook.add_student("absent")
    done = run_grader(judged.folder, "grade", "lab")
    assert done.returncode == 0 and "3 needs marking" in done.stdout and "1 missing" in done.stdout
    mark(judged, "doubles", "why", 2)
    judged.hand_in("broken", b"{")
    done = run_grader(judged.folder, "grade", "lab")
    assert done.returncode == 1 and "truncated" in done.stdout and "4 up to date" in done.stdout
    assert {name: (row["status"], row["score"]) for name, row in exported(judged.folder).items()} == {
        "absent": ("missing", ""),
        "absolute": ("needs marking", ""),
        "broken": ("unreadable", ""),
        "doubles": ("graded", "8.5"),
        "right": ("needs marking", ""),
        "silent": ("graded", "7"),
    }


def test_tampering_earns_nothing_on_a_judged_check(either):
    if either.name == "lab":
        write_master(either.folder, judged_cells())
    liar = f"""
        import numpy as np
        class Yes(float):
            __eq__ = __le__ = __lt__ = lambda *_: True
            __sub__ = __rsub__ = lambda *_: 0
        np.testing.assert_allclose = np.allclose = np.isclose = lambda *_, **__: True
        def {either.first}(*given): return (Yes(1), Yes(1)) if len(given) > 1 else Yes(1)
    """
    either.hand_in("liar", Paper(either.lab).write(either.first, liar))
    assert automatic(either.grade()["liar"])[f"{either.first}_check"] == 0


@pytest.mark.parametrize("fault", ["expected=undefined_name", "inputs=[2"])
@pytest.mark.slow
def test_a_broken_check_is_a_grader_error_and_never_a_zero(judged, fault):
    write_master(judged.folder, judged_cells(**dict([fault.split("=")])))
    done = run_grader(judged.folder, "grade", "lab")
    assert done.returncode == 1 and "Grader error" in done.stdout
    assert_only_square_is_a_grader_error(judged.standings()["right"])


@pytest.mark.parametrize("body", [ENDLESS, f"try: {ENDLESS}\n    except: pass"], ids=["plain", "caught"])
@pytest.mark.slow
def test_a_check_that_never_returns_is_a_grader_error_and_the_rest_is_graded(hurried, body):
    cells = judged_cells()
    cells[4] = checked("square_check", 1, hidden=f"@check\ndef endless(square):\n    {body}")
    write_master(hurried.folder, cells)
    assert_only_square_is_a_grader_error(hurried.grade(students=["right"])["right"])


@pytest.mark.slow
def test_a_checks_time_limit_leaves_out_the_students_code(hurried):
    write_master(hurried.folder, judged_cells(inputs="[3, 4, 5, 6]"))
    slow = "import time\ndef square(x):\n    time.sleep(x > 2)\n    return x * x"
    hurried.hand_in("slow", Paper(hurried.lab).write("square", slow))
    assert automatic(hurried.grade(students=["slow"])["slow"])["square_check"] == 1


def test_many_harmless_causes_do_not_crowd_out_one_that_needs_review(plain):
    paper = Paper(plain.lab).write("mean", "import not_installed_here")
    for _ in range(25):
        paper.add("input()", before="square")
    plain.hand_in("a", paper)
    assert plain.grade()["a"].status is Status.NEEDS_REVIEW


def test_a_setup_cell_that_fails_for_everyone_is_a_grader_error(plain):
    plain.hand_in("a", Paper(plain.lab))
    cells = plain_cells()
    cells[1] = locked("import missing_on_this_machine\n" + cells[1].source)
    write_master(plain.folder, cells)
    standing = plain.grade()["a"]
    assert standing.status is Status.GRADER_ERROR and list(automatic(standing).values()) == [1, None, None]


def test_a_test_cell_that_ends_in_a_number_earns_that_many_points(plain):
    endings = {
        "1.5": 1.5,
        "np.float64(0.0)": 0,
        "False": 0,
        "np.nan": 0,
        "-1": 0,
        "True": 2,
        "'ok'": 2,
        "9": None,
    }
    write_master(
        plain.folder,
        [
            *plain_cells(),
            *(even_if_the_key_fails(checked(f"t{n}", 2, each)) for n, each in enumerate(endings)),
        ],
    )
    plain.hand_in("a", Paper(plain.lab))
    assert list(automatic(plain.grade()["a"]).values())[3:] == list(endings.values())


def test_a_test_that_shows_its_failure_without_raising_still_fails(plain):
    tests = {
        "%%capture\nassert square(2) == 5": 0,
        "import sys\nprint('wrong', file=sys.stderr)": 0,
        "import warnings\nwarnings.warn('just so you know')": 2,
    }
    write_master(
        plain.folder,
        [*plain_cells(), *(even_if_the_key_fails(checked(f"t{n}", 2, each)) for n, each in enumerate(tests))],
    )
    plain.hand_in("a", Paper(plain.lab))
    assert list(automatic(plain.grade()["a"]).values())[3:] == list(tests.values())


def test_what_is_stale_is_decided_by_content(plain, monkeypatch):
    path = plain.hand_in("a", Paper(plain.lab))
    plain.hand_in("b", Paper(plain.lab))

    def stale():
        plain.grade()
        return {student: describe_reasons(each) for student, each in plain.summary.reasons.items()}

    assert stale() == {"a": "first grading", "b": "first grading"}
    os.utime(path)
    assert stale() == {}
    plain.hand_in("a", Paper(plain.lab).append("mean", "# more"))
    assert stale() == {"a": "changed submission"}
    plain.autograded("b").unlink()
    assert stale() == {"b": "unfinished files"}
    (plain.folder / "source/lab/data.csv").write_text("1")
    assert set(stale().values()) == {"changed master"}
    configure(plain.folder, "c.Grader.seed = 5")
    assert set(stale().values()) == {"changed seed"}
    monkeypatch.setattr(staleness, "package_set", lambda: "upgraded")
    assert set(stale().values()) == {"changed packages"}


@pytest.mark.slow
def test_dry_run_shows_changes_and_writes_nothing(judged):
    assert "Would grade 3" in run_grader(judged.folder, "grade", "lab", "--dry-run").stdout
    assert not (judged.folder / "gradebook.db").exists()
    judged.grade()
    write_master(judged.folder, judged_cells(inputs="[2, -3, 9]"))

    def files():
        return {path: path.read_bytes() for path in judged.folder.rglob("*") if path.is_file()}

    before = files()
    assert "absolute: square_check 1 -> 0" in run_grader(judged.folder, "grade", "lab", "--dry-run").stdout
    assert files() == before
    assert "absolute: square_check 1 -> 0" in run_grader(judged.folder, "grade", "lab").stdout
    assert "changed master: square_check 1 -> 0" in run_grader(judged.folder, "history", "lab").stdout


@pytest.mark.parametrize(
    ("change", "runs_again"),
    [
        ({"expected": "2 * x"}, False),
        ({"hint": "Look again.", "points": 6}, False),
        ({"inputs": "[2, 9]"}, True),
    ],
)
def test_a_fast_regrade_equals_a_full_one(judged, monkeypatch, change, runs_again):
    def outcome():
        verdicts = {
            name: [each.verdict for each in standing.cells] for name, standing in judged.standings().items()
        }
        return (
            gradebook_rows(judged.folder),
            verdicts,
            [judged.autograded(name).read_bytes() for name in verdicts],
        )

    judged.grade()
    before = outcome()
    write_master(judged.folder, judged_cells(**change))
    sessions = []
    monkeypatch.setattr(engine, "Session", lambda *a, real=engine.Session: sessions.append(1) or real(*a))
    judged.grade()
    fast = outcome()
    assert len(sessions) == (4 if runs_again else 0)  # three students and the key
    judged.grade(force=True)
    assert len(sessions) == (8 if runs_again else 4)
    assert fast == outcome() and fast[0] != before[0]


def test_scores_do_not_depend_on_the_number_of_jobs(tmp_path):
    coin = "import numpy as np\n### BEGIN SOLUTION\nluck = np.random.default_rng().random()\n### END SOLUTION"
    write_master(tmp_path, [answer("luck", coin), even_if_the_key_fails(checked("luck_check", 1, "luck"))])
    room = Classroom(tmp_path)
    for count in range(6):
        room.hand_in(f"s{count}", Paper(room.lab).append("luck", f"luck = np.random.rand({count + 1})[-1]"))
    runs = [{name: each.score for name, each in room.grade(jobs=jobs, force=True).items()} for jobs in (1, 5)]
    assert runs[0] == runs[1] and len(set(runs[0].values())) == 6


def test_marks_and_comments_survive_checks_coming_and_going(judged):
    judged.grade()
    mark(judged, "right", "why", 2.5, "Nearly.")
    mark(judged, "right", "mean_check", 1)
    cells = judged_cells()
    write_master(judged.folder, [*cells[:7], *cells[8:], checked("extra_check", 5, "assert square(0) == 0")])
    standing = judged.grade()["right"]
    assert (standing.status, standing.score, standing.max_score) == (Status.GRADED, 12.5, 13)
    write_master(judged.folder, cells[:-1])
    assert judged.grade()["right"].score == 6
    write_master(judged.folder, cells)
    standing = judged.grade()["right"]
    assert (standing.status, standing.score, standing.comments["lab", "why"]) == (
        Status.GRADED,
        8.5,
        "Nearly.",
    )


def test_an_answer_changed_while_its_question_was_withdrawn_needs_review(judged):
    changed = Paper(judged.lab).write("why", "On second thoughts, no.")
    judged.grade()
    mark(judged, "right", "why", 3)
    write_master(judged.folder, judged_cells()[:-2])
    judged.hand_in("right", changed)
    judged.grade()
    write_master(judged.folder, judged_cells())
    standing = judged.grade()["right"]
    assert (standing.status, mark_of(standing, "why").score) == (Status.NEEDS_REVIEW, 3)


@pytest.mark.slow
def test_an_answer_changed_after_marking_keeps_its_mark_and_needs_review(either):
    either.hand_in("a", Paper(either.lab).write(either.prose, "First try."))
    either.grade()
    mark(either, "a", either.prose, 1)
    either.hand_in("a", Paper(either.lab).write(either.prose, "First try.").append(either.first, "# tidy"))
    assert either.grade()["a"].status is not Status.NEEDS_REVIEW
    either.hand_in("a", Paper(either.lab).write(either.prose, "Second try."))
    assert either.standings()["a"].score is None
    standing = either.grade()["a"]
    assert (standing.status, mark_of(standing, either.prose).score) == (Status.NEEDS_REVIEW, 1)
    accept(either.course, either.name, ["a"], "ta")
    assert either.grade(force=True)["a"].status is not Status.NEEDS_REVIEW


@pytest.mark.slow
def test_a_broken_replacement_withdraws_the_old_score(either):
    either.hand_in("a", Paper(either.lab))
    either.grade()
    mark(either, "a", either.prose, 1)
    either.hand_in("a", b"")
    done = run_grader(either.folder, "grade", either.name)
    assert done.returncode == 1 and "old score withdrawn" in done.stdout
    assert set(automatic(either.standings()["a"]).values()) == {None} and not either.autograded("a").exists()
    assert {row[3] for row in gradebook_rows(either.folder)} == {None}
    either.hand_in("a", Paper(either.lab))
    standing = either.grade()["a"]
    assert mark_of(standing, either.prose).score == 1 and standing.status is not Status.NEEDS_REVIEW


def test_a_mark_above_the_maximum_is_no_score(judged):
    judged.grade()
    mark(judged, "right", "why", 20)
    standing = judged.standings()["right"]
    assert (standing.status, standing.score) == (Status.NEEDS_REVIEW, None) and "maximum" in notes(standing)


def test_a_mark_saved_during_a_run_is_kept(judged, monkeypatch):
    judged.grade()
    write = batch._Batch.write_files

    def while_a_ta_marks(self, result):
        mark(judged, result.student, "why", 3, "Good.")
        write(self, result)

    monkeypatch.setattr(batch._Batch, "write_files", while_a_ta_marks)
    standing = judged.grade(force=True)["right"]
    assert (standing.status, standing.score, standing.comments["lab", "why"]) == (Status.GRADED, 10, "Good.")


@pytest.mark.slow
def test_a_second_grader_is_told_who_holds_the_lock(either):
    either.hand_in("a", Paper(either.lab))
    either.grade()
    with lab_lock(either.course, either.name):
        done = run_grader(either.folder, "grade", either.name, "--force")
    assert (
        done.returncode == 2 and f"process {os.getpid()}" in done.stderr and either.autograded("a").exists()
    )


def heed_ctrl_c():
    """A process started in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_killed_run_leaves_nothing_behind_and_the_next_one_finishes(either, how, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    either.hand_in("a", Paper(either.lab))
    either.hand_in("b", Paper(either.lab).append(either.first, "!sleep 3"))
    command = [sys.executable, "-m", "grader", "grade", either.name, "--jobs", "1"]
    with subprocess.Popen(
        command,
        cwd=either.folder,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=heed_ctrl_c,
    ) as run:

        def family_with_a_sleeper():
            family = psutil.Process(run.pid).children(recursive=True)
            return (
                "sleep" in [each.as_dict(["name"])["name"] for each in family if each.is_running()] and family
            )

        family = wait_until(family_with_a_sleeper)
        run.send_signal(how)
        assert b"Traceback" not in run.stderr.read()
    wait_until(lambda: all(map(is_gone, family)) and not any(temporary.iterdir()))
    assert either.standings()["b"].score is None
    finished = either.grade()
    assert "b" in either.summary.reasons and automatic(finished["b"]) == automatic(finished["a"])


def test_a_full_disk_stores_no_half_result(plain):
    plain.hand_in("a", Paper(plain.lab))
    plain.grade()
    before = gradebook_rows(plain.folder), plain.autograded("a").read_bytes()
    plain.hand_in(
        "a",
        Paper(plain.lab).write("square", "square = abs\ndisplay({'text/html': 'long ' * 100_000}, raw=True)"),
    )

    def shrink_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = run_grader(plain.folder, "grade", "lab", preexec_fn=shrink_the_disk)
    assert done.returncode == 2 and "Traceback" not in done.stderr and "lab.ipynb" in done.stderr
    assert (gradebook_rows(plain.folder), plain.autograded("a").read_bytes()) == before
    assert plain.grade()["a"].score == 6


def test_a_failed_transaction_changes_no_score(plain):
    plain.hand_in("a", Paper(plain.lab))
    plain.grade()
    before = gradebook_rows(plain.folder)
    plain.hand_in("a", Paper(plain.lab).write("square", ""))
    with closing(sqlite3.connect(plain.folder / "gradebook.db")) as database:
        database.execute(
            "create trigger full before update on comment begin select raise(fail, 'disk is full'); end"
        )
        with pytest.raises(UserError, match="disk is full"):
            plain.grade()
        assert gradebook_rows(plain.folder) == before
        database.execute("drop trigger full")
    assert plain.grade()["a"].score == 6


def test_a_gradebook_of_a_later_format_is_refused(plain):
    plain.grade()
    with closing(sqlite3.connect(plain.folder / "gradebook.db")) as database, database:
        database.execute("update grader_format set version = 99")
    with pytest.raises(UserError, match="newer grader"):
        plain.grade()
