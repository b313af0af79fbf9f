"""Penalties follow the marks, the due date and the extensions."""

import shutil
import subprocess
import sys

import pytest
from courses import Classroom, configure, plain_cells, run_nbgrader, write_master
from downloads import DUE, POLICY, refusal, run, save, worth

from grader.course.settings import Deadlines
from grader.gradebook.database import open_gradebook

TIMES = {"early": "15 23:59:00", "grace": "16 00:14:00", "day": "16 00:15:00", "month": "31 12:00:00"}


def hand_in(room, student, time):
    path = room.hand_in(student, worth(room, 5))
    path.with_name("timestamp.txt").write_text(f"2026-01-{time} America/New_York")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("graded") / "course")
    write_master(room.folder, plain_cells())
    run(room, "due", "lab", DUE)
    for student, time in TIMES.items():
        hand_in(room, student, time)
    room.grade()
    return room


@pytest.fixture
def room(graded, tmp_path):
    """Four students with 5 of 7 points, in a course that has no policy yet."""
    return Classroom(shutil.copytree(graded.folder, tmp_path / "course"))


def totals(room):
    return {student: standing.score for student, standing in room.standings().items()}


def stored(room, student):
    """What nbgrader's own tools see, with no refresh of ours."""
    with open_gradebook(room.course) as gradebook:
        submission = gradebook.find_submission("lab", student)
        return submission.score - submission.late_submission_penalty, submission.total_seconds_late


@pytest.mark.parametrize(
    ("minutes", "kept"), [(15, 8), (16, 7.2), (24 * 60, 7.2), (25 * 60, 6.4), (30 * 24 * 60, 4)]
)
def test_the_documented_policy(minutes, kept):
    policy = Deadlines(grace_minutes=15, percent_per_day=10, max_percent=50)
    assert 8 - (policy.penalty("student", 8, 60 * minutes) or 0) == pytest.approx(kept)


def test_penalties_follow_the_policy_the_due_date_and_the_time(room):
    assert set(totals(room).values()) == {5}
    configure(room.folder, *POLICY, "c.Deadlines.grace_minutes = 15", "c.Deadlines.max_percent = 50")
    assert totals(room) == {"early": 5, "grace": 5, "day": 4.5, "month": 2.5}
    assert "due Fri 2026-01-30 12:00 EST" in run(room, "due", "lab", "2026-01-30", "09:00", "-0800").stdout
    assert (stored(room, "day"), stored(room, "month")) == ((5, 0), (4.5, 86400))
    hand_in(room, "month", "30 12:00:00")
    assert totals(room)["month"] == 5


def test_extensions_before_and_after_handing_in(room):
    configure(room.folder, *POLICY)
    run(room, "roster", save(room, "roster.csv", "id,name\nlater,Not Yet\n"))
    run(room, "extend", "lab", "Not Yet", "--until", "2026-01-20 12:00")
    run(room, "extend", "lab", "month", "--days", 14, "--hours", 1)
    assert stored(room, "month")[0] == 4
    hand_in(room, "later", "20 12:01:00")
    room.grade()
    assert stored(room, "later") == (4.5, 60)
    run(room, "due", "lab", "--clear")
    assert stored(room, "month") == (5, 0)
    run(room, "due", "lab", "2026-01-16 23:59")
    assert (stored(room, "later"), stored(room, "month")[0]) == ((4.5, 60), 4.5)
    run(room, "extend", "lab", "later", "--clear")
    assert stored(room, "later")[0] == 3
    assert "later (Not Yet): 3 d 12 h late" in run(room, "late", "lab").stdout
    run(room, "late", "lab", "later", "--on-time")
    assert stored(room, "later") == (5, 0)


def test_the_latest_extension_counts_whoever_granted_it(room):
    configure(room.folder, *POLICY)
    for days, score in ((15, 4.5), (16, 5), (0, 0)):
        with open_gradebook(room.course) as gradebook:
            gradebook.grant_extension("lab", "month", days=days)
        assert totals(room)["month"] == score
        run(room, "extend", "lab", "month", "--days", 14)
        assert totals(room)["month"] == 4


def test_a_mark_saved_as_formgrader_saves_it_carries_its_penalty(room):
    configure(room.folder, *POLICY)
    script = """
from nbgrader.api import Gradebook
from grader.course.settings import Course
from grader.gradebook.sync import follow_commits
follow_commits(Course.open())
with Gradebook(Course.open().directory.db_url) as gradebook:
    gradebook.find_grade("mean_check", "lab", "lab", "day").manual_score = 2
    gradebook.db.commit()
    print(gradebook.find_submission("lab", "day").late_submission_penalty)
    gradebook.grant_extension("lab", "month", days=15)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=room.folder, capture_output=True, text=True)
    assert done.stdout == "0.7\n", done.stderr
    assert stored(room, "month")[0] == 4.5


PLUGIN = """
from nbgrader.plugins import BasePlugin
class ByTheHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return -1 if student_id == "grace" else total_seconds_late / 3600
"""


def test_a_courses_own_plugin_gives_stock_nbgraders_results(room, tmp_path):
    (room.folder / "by_the_hour.py").write_text(PLUGIN)
    configure(room.folder, 'c.AssignLatePenalties.plugin_class = "by_the_hour.ByTheHour"')
    stock = Classroom(shutil.copytree(room.folder, tmp_path / "stock"))
    run_nbgrader(stock.folder, "autograde", "lab", "--student", "day", "--force")
    expected = {"early": 5, "grace": 5, "day": stored(stock, "day")[0], "month": 0}
    assert totals(room) == pytest.approx(expected) and expected["day"] == pytest.approx(5 - 16 / 60)
    configure(room.folder, *POLICY)
    assert "both set" in refusal(room, "export", "lab")


def test_nbgraders_penalty_method(room):
    configure(room.folder, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    assert totals(room) == {"early": 5, "grace": 0, "day": 0, "month": 0}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("percent_a_day = 10", "no setting c.Deadlines.percent_a_day"),
        ("percent_per_day = 110", "percent_per_day"),
        ('timezone = "PST"', "abbreviation"),
    ],
)
def test_a_wrong_setting_is_refused(plain, setting, cause):
    configure(plain.folder, f"c.Deadlines.{setting}")
    assert cause in refusal(plain, "due", "lab", DUE)


def test_unclear_commands_are_refused(room):
    assert "no student 'dya'" in refusal(room, "extend", "lab", "dya", "--days", 1)
    assert "Say how long" in refusal(room, "extend", "lab", "day")
    assert "anyway" in refusal(room, "extend", "lab", "day", "--until", "2026-01-01 12:00 UTC")
    assert "one of --at" in refusal(room, "late", "lab", "day")


def test_excusing_lateness_never_shortens_an_extension(room):
    configure(room.folder, *POLICY)
    run(room, "extend", "lab", "day", "--days", 3)
    run(room, "late", "lab", "day", "--on-time")
    hand_in(room, "day", "18 12:00:00")
    assert totals(room)["day"] == 5


def test_a_timestamp_is_judged_as_it_is_now(room):
    configure(room.folder, *POLICY)
    hand_in(room, "day", "15 or so")
    hand_in(room, "new", "15 or so")
    before = room.grade()
    assert before["day"].status == before["new"].status == "needs review"
    run(room, "late", "lab", "day", "new", "--at", "2026-01-17 12:00")
    for student in ("day", "new"):
        standing = room.standings()[student]
        assert (standing.status, standing.score, standing.notes) == ("graded", 4, [])
