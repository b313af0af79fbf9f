"""A course stored by each released format opens whole. frozen/freeze.py says what it holds."""

import gc
import json
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from courses import Classroom, Paper, cell, run_grader
from downloads import run, scores
from nbformat import read, write
from sqlalchemy import Engine, event

from grader.gradebook.database import open_gradebook
from grader.gradebook.schema import FORMAT
from grader.gradebook.status import history
from grader.gradebook.submitters import real_submitters, submitters


@pytest.fixture(
    params=sorted(Path(__file__).with_name("frozen").glob("format-*.zip")), ids=lambda path: path.stem
)
def room(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    room = Classroom(tmp_path / "course")
    room.printed = json.loads((tmp_path / "printed.json").read_text())
    return room


def dump(room):
    with closing(sqlite3.connect(room.folder / "gradebook.db")) as database:
        return list(database.iterdump())


def query(room, sql):
    with closing(sqlite3.connect(room.folder / "gradebook.db")) as database:
        return database.execute(sql).fetchall()


def assert_prints_the_same(room, *commands):
    for command in commands or room.printed:
        printed = run(room, *command.split()).stdout.replace(str(room.folder), "COURSE")
        assert printed == room.printed[command], command


def test_every_command_prints_what_it_did(room):
    assert_prints_the_same(room)
    assert query(room, "select version from grader_format") == [(FORMAT,)]
    assert room.standings()["marked"].comments == {
        ("lab", "why"): "On why: é $x$.",
        ("lab", "mean"): "On mean: é $x$.",
    }


def test_its_tables_become_those_of_a_new_course(room, plain):
    for each in (room, plain):
        run(each, "status", "lab")
    tables = "select sql from sqlite_master where tbl_name like 'grader%' order by name"
    assert query(room, tables) == query(plain, tables)


def test_reading_it_gives_the_same_scores_and_changes_nothing(room):
    before = dump(room)
    unmigrated = room.standings()
    assert run(room, "grade", "lab", "--dry-run", "--student", "marked") and dump(room) == before
    run(room, "status", "lab")
    for student, standing in room.standings().items():
        assert (standing.status, standing.score) == (unmigrated[student].status, unmigrated[student].score)


def test_regrading_reopens_no_review_and_loses_no_decision(room):
    run_grader(room.folder, "grade", "lab")
    run(room, "collect", "lab", room.folder.parent / "canvas.zip")
    assert_prints_the_same(room, "export lab", "late lab", "due lab")


def test_the_marks_of_a_removed_cell_return_with_it(room):
    master = read(room.folder / "source/lab/lab.ipynb", 4)
    master.cells[-2:-2] = [
        cell("On aside.", kind="markdown"),
        cell("A model.", "aside", "markdown", grade=True, solution=True, points=3),
    ]
    write(master, room.folder / "source/lab/lab.ipynb")
    marked = room.grade(students=["marked"])["marked"]
    assert (marked.status, marked.score, marked.comments["lab", "aside"]) == (
        "graded",
        11,
        "On aside: é $x$.",
    )


def test_an_outdated_mark_is_settled_by_accepting(room):
    run(room, "accept", "lab", "changed")
    assert scores(room)["changed"] == ("graded", "9.5")
    assert history(room.course, "lab", ["changed"]).marks["changed"][-1].author


def test_its_practice_class_is_still_one(room):
    assert len(submitters(room.course, "next")) == 3 and not real_submitters(room.course, "next")
    assert "removed from next: 3" in run(room, "simulate", "next", "--clear").stdout


def test_its_config_and_masters_still_release_and_grade(room):
    run(room, "release", "lab")
    room.hand_in("new", Paper(room.lab).write("why", "YOUR ANSWER HERE"))
    assert room.grade(students=["new"])["new"].score == 7


def test_a_migration_that_fails_at_any_statement_changes_nothing(room):
    before, left = dump(room), [0]

    def fail_in_time(*_):
        left[0] -= 1
        if left[0] == 0:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", fail_in_time)
    try:
        for statements in range(1, 10_000, 23):
            left[0] = statements
            try:
                with open_gradebook(room.course):
                    break
            except KeyboardInterrupt:
                pass
            gc.collect()  # the abandoned cursor holds its lock until then
            assert dump(room) == before
    finally:
        event.remove(Engine, "after_cursor_execute", fail_in_time)
    assert statements > 200
    assert_prints_the_same(room)


KILLED = """
import os, sys
from sqlalchemy import Engine, event
from grader.cli import main

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    cursor.connection.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the file
    if statement.strip().startswith(sys.argv[0]):
        os.kill(os.getpid(), 9)

sys.argv = [sys.argv[1], "export", "lab"]
main()
"""


@pytest.mark.parametrize("statement", ["CREATE TABLE grader_mark", "INSERT INTO grader_mark", "DROP TABLE"])
def test_a_killed_migration_loses_nothing(room, statement):
    before = dump(room)
    assert (
        subprocess.run([sys.executable, "-c", KILLED, statement], cwd=room.folder).returncode
        == -signal.SIGKILL
    )
    assert room.standings()["marked"].score == 10 and dump(room) == before
    assert_prints_the_same(room)


def test_two_commands_may_open_it_at_once(room):
    command = [sys.executable, "-m", "grader", "export", "lab"]
    both = [subprocess.Popen(command, cwd=room.folder, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [each.communicate()[0] for each in both] == 2 * [room.printed["export lab"]]
