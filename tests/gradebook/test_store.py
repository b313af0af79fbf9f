"""Marks, shared work, practice students and the query layer."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from courses import Classroom, Paper, configure, gradebook_rows, plain_cells, prose, text, write_master
from downloads import DUE, POLICY, download, refusal, run, save, scores, worth
from sqlalchemy.exc import OperationalError
from sqlalchemy.schema import CreateTable

from grader.gradebook.database import open_gradebook, reading, writing
from grader.gradebook.marks import Mark, MarkKind, give_marks
from grader.gradebook.schema import FORMAT, TABLES, WORKS
from grader.gradebook.status import history, standings
from grader.gradebook.works import read_works
from grader.gradebook.writer import ResultWriter
from grader.util.digests import digest
from grader.util.times import utc_now


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("store") / "course")
    write_master(room.folder, [*plain_cells(), text("Why?"), prose("why", 3)])
    configure(room.folder, *POLICY)
    run(room, "due", "lab", DUE)
    for student in "ab":
        room.hand_in(student, Paper(room.lab).write("why", "First."))
    room.hand_in("b", b"2026-01-16 12:00 UTC", "timestamp.txt")
    room.grade()
    return room


@pytest.fixture
def room(graded, tmp_path):
    return Classroom(shutil.copytree(graded.folder, tmp_path / "course"))


def give(room, student, points, author="ta"):
    with writing(room.course) as connection:
        work = read_works(connection, "lab", [student])[student]
        give_marks(connection, "lab", work, [Mark("lab", "why", MarkKind.GRADE, points)], author)


def give_through_nbgrader(room, student, points):
    with open_gradebook(room.course) as gradebook:
        grade = gradebook.find_grade("why", "lab", "lab", student)
        grade.manual_score, grade.needs_manual_grade = points, False
        gradebook.db.commit()


def outcome(room, student):
    standing = room.standings()[student]
    return standing.status, standing.score


def test_a_change_of_schema_needs_a_new_format():
    schema = digest([str(CreateTable(table)).split() for table in TABLES.sorted_tables])
    assert (FORMAT, schema[:12]) == (2, "831aab4fd74d")


def test_a_mark_carries_its_author_time_and_answer(room):
    give(room, "a", 1, "first")
    give(room, "a", 2, "second")
    room.hand_in("a", Paper(room.lab).write("why", "Second."))
    assert room.grade()["a"].status == "needs review"
    give(room, "a", 3, "third")
    first, second, third = history(room.course, "lab").marks["a"]
    assert [(each.points, each.author) for each in (first, second, third)] == [
        (1, "first"),
        (2, "second"),
        (3, "third"),
    ]
    assert first.answer == second.answer != third.answer
    assert utc_now() - timedelta(hours=1) < first.time < third.time
    assert outcome(room, "a") == ("graded", 10) and ("a", "lab", "why", None, 3, 0) in gradebook_rows(
        room.folder
    )


def test_a_mark_through_nbgrader_counts_at_once_and_belongs_to_the_answer_of_then(room):
    give(room, "a", 1)
    give_through_nbgrader(room, "a", 2)
    assert outcome(room, "a") == ("graded", 9)
    room.hand_in("a", Paper(room.lab).write("why", "Second."))
    room.grade()
    assert outcome(room, "a") == ("needs review", 9)
    assert [(each.points, each.author) for each in history(room.course, "lab").marks["a"]] == [
        (1, "ta"),
        (2, None),
    ]
    give_through_nbgrader(room, "a", 2)
    assert outcome(room, "a") == ("graded", 9) and room.grade(force=True)["a"].status == "graded"
    give_through_nbgrader(room, "a", None)
    assert room.grade(force=True)["a"].status == "needs marking"


def test_a_mark_stands_again_when_its_answer_returns(room):
    give(room, "a", 1)
    for answer, status in (("Second.", "needs review"), ("First.", "graded")):
        room.hand_in("a", Paper(room.lab).write("why", answer))
        assert room.grade()["a"].status == status


def test_one_piece_of_work_counts_for_each_of_its_students(room):
    with reading(room.course) as connection:
        work = read_works(connection, "lab")["b"]
    with open_gradebook(room.course) as gradebook:
        ResultWriter(gradebook, room.lab).save(work.result, work.inputs, [], [], {}, others=["c"])
    give_through_nbgrader(room, "c", 3)
    run(room, "extend", "lab", "c", "--days", 1)
    assert (outcome(room, "b"), outcome(room, "c")) == (("graded", 9), ("graded", 10))
    course, lab = room.course, room.lab
    assert standings(course, lab, ["b"]) == standings(course, lab)[1:2]
    room.grade(force=True)
    assert {row[0] for row in gradebook_rows(room.folder) if row[4] == 3} == {"b", "c"}


def test_queries_write_nothing_and_agree_in_threads(room, monkeypatch, tmp_path):
    give_through_nbgrader(room, "b", 3)
    room.hand_in("b", b"2026-01-17 12:00 UTC", "timestamp.txt")
    course, lab = room.course, room.lab
    before = (room.folder / "gradebook.db").read_bytes()
    monkeypatch.setattr(os, "chdir", None)
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda only: standings(course, lab, only), [None, ["b"]] * 20))
    monkeypatch.undo()
    assert all(each[-1] == found[0][-1] for each in found) and found[0][-1].score == 8
    assert (room.folder / "gradebook.db").read_bytes() == before
    with reading(course) as connection, pytest.raises(OperationalError, match="readonly"):
        connection.execute(WORKS.delete())


def test_a_query_makes_no_gradebook(plain):
    plain.hand_in("a", Paper(plain.lab))
    assert plain.standings()["a"].status == "needs review" and not (plain.folder / "gradebook.db").exists()


def test_a_real_student_may_be_named_like_a_practice_student(plain):
    run(plain, "roster", save(plain, "roster.csv", "id\npractice-001\n"))
    assert "Wrote practice-002 to practice-003" in run(plain, "simulate", "lab", "--students", 2).stdout
    for student in ("practice-001", "practice-smith", "other"):
        plain.hand_in(student, worth(plain, 5))
    plain.grade()
    run(plain, "simulate", "lab", "--clear")
    assert scores(plain) == dict.fromkeys(["other", "practice-001", "practice-smith"], ("graded", "5"))


def test_a_damaged_receipt_costs_no_decision(plain):
    configure(plain.folder, *POLICY)
    run(plain, "due", "lab", DUE)
    late = download(plain, {"a_LATE_1_10_lab.ipynb": worth(plain, 5)})
    run(plain, "collect", "lab", late)
    run(plain, "late", "lab", "a-1", "--days", 2)
    (plain.folder / "submitted/a-1/lab/.collected.json").write_text("{")
    assert plain.grade()["a-1"].status == "needs review"
    assert "Collect the work again" in run(plain, "late", "lab").stdout
    run(plain, "collect", "lab", late)
    assert outcome(plain, "a-1") == ("graded", 4)


def test_a_database_error_hides_the_password(plain, monkeypatch):
    def refuse(*_):
        raise OperationalError("", (), Exception("no such database"))

    monkeypatch.setattr("nbgrader.api.Gradebook", refuse)
    configure(
        plain.folder,
        'c.CourseDirectory.db_url = "postgresql://staff:hunter2@localhost/gone?password=hunter2"',
    )
    said = refusal(plain, "status", "lab")
    assert "localhost/gone" in said and "hunter2" not in said and "disk" not in said
