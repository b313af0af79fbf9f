"""Points lost for a reason that may not be the student's are no zero until a TA has looked."""

import csv
import re
import shutil

import pytest
from courses import (
    ROOT,
    Classroom,
    Paper,
    checked,
    function,
    gradebook_rows,
    plain_cells,
    prose,
    run_nbgrader,
    write_master,
)
from downloads import run, table, worth

from grader.gradebook.database import open_gradebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A lab of two notebooks, worth 1 + 2 + 4 and 3 + 2. Both have a cell called `square_check`."""
    room = Classroom(tmp_path_factory.mktemp("review") / "course")
    write_master(room.folder, plain_cells())
    cube = [function("cube", "x", "return x**3"), checked("square_check", 3, "", "assert cube(7) == 343")]
    write_master(room.folder, [*cube, prose("why", 2)], notebook="more")
    more = Paper(room.lab, "more").write("cube", "def cube(n): return pow(n, 3)").write("why", "As it is.")
    for student in ("wrong", "package", "versions", "undated"):
        room.hand_in(student, more, "more.ipynb")
    for student in ("wrong", "versions", "undated"):
        room.hand_in(student, worth(room, 6))
    room.hand_in("versions", worth(room, 4), "lab (1).ipynb")
    room.hand_in("undated", b"last Tuesday", "timestamp.txt")
    room.hand_in("package", Paper(room.lab).write("hypotenuse", "from their_own import hypotenuse"))
    room.hand_in("absent", worth(room, 7))
    room.grade()
    for student in ("wrong", "package", "versions", "undated"):
        mark(room, student, "more", "why", 1)
    return room


@pytest.fixture
def room(graded, tmp_path):
    return Classroom(shutil.copytree(graded.folder, tmp_path / "course"))


def mark(room, student, notebook, cell, score):
    with open_gradebook(room.course) as gradebook:
        grade = gradebook.find_grade(cell, notebook, "lab", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def rows(room):
    return {row[0]: ",".join(row[1:]) for row in table(run(room, "export", "lab").stdout)[1:]}


def words(path):
    return " ".join(re.sub(r"<[^>]*>", " ", path.read_text().partition("<body>")[2]).split())


def test_the_export_leaves_scores_in_doubt_empty(room):
    assert rows(room) == {
        "wrong": "graded,10,12,0,2,4,3,1",
        "package": "needs review,,12,1,2,,3,1",
        "absent": "needs review,,12,1,2,4,,",
        "versions": "needs review,8,12,0,0,4,3,1",
        "undated": "needs review,10,12,0,2,4,3,1",
    }
    assert "package: needs review, 7 of 12 if accepted" in run(room, "status", "lab").stdout


def test_a_mark_or_accepting_settles_them(room):
    mark(room, "package", "lab", "hypotenuse_check", 3)
    run(room, "accept", "lab", "absent")
    assert rows(room)["package"] == "needs review,10,12,1,2,3,3,1"
    assert rows(room)["absent"] == "graded,7,12,1,2,4,0,0"


def test_feedback_shows_no_zero_in_doubt(room):
    run(room, "feedback", "lab")
    for student, notebook in (("package", "lab"), ("absent", "more")):
        shown = words(room.folder / f"feedback/{student}/lab/{notebook}.html")
        assert "Awaiting review. This is not a zero." in shown and not re.search(r"\b0 / \d", shown)


def test_the_report_counts_no_zero_in_doubt(room):
    run(room, "report", "lab")
    shown = words(room.folder / "reports/lab.html")
    assert "Points from automatic checks 3 of 5 students" in shown
    # Points, how many have a score, and how many have full marks.
    assert "lab: Arithmetic square_check 1 5 2 " in shown and "more square_check 3 4 4 " in shown
    assert "hypotenuse_check 4 4 4 " in shown


def test_each_notebook_has_a_page_with_its_own_work_and_comments(room):
    with open_gradebook(room.course) as gradebook:
        gradebook.find_comment("cube", "more", "lab", "wrong").manual_comment = "On the code."
        gradebook.find_comment("why", "more", "lab", "wrong").manual_comment = "On the prose."
        gradebook.db.commit()
    run(room, "feedback", "lab", "--student", "wrong")
    first, second = (words(room.folder / f"feedback/wrong/lab/{name}.html") for name in ("lab", "more"))
    for page in (first, second):
        assert "Total 10 / 12" in page and page.count("with a comment") == 2 and "343" not in page
    for part in ("pow", "On the code.", "On the prose.", "3 / 3 &nbsp; Passed"):
        assert part in second and part not in first
    assert "0 / 1 &nbsp; Not passed" in first and "0 / 1 &nbsp; Not passed" not in second


def copied(room, student, cell):
    """The automatic score in nbgrader's tables, and whether they ask for a mark."""
    ((score, waits),) = [
        (row[3], row[5]) for row in gradebook_rows(room.folder) if row[:3:2] == (student, cell)
    ]
    return score, bool(waits)


def test_nbgraders_tables_hold_no_score_in_doubt_until_it_is_accepted(room):
    assert copied(room, "package", "hypotenuse_check") == copied(room, "absent", "why") == (None, True)
    assert copied(room, "package", "mean_check") == (2, False)
    assert copied(room, "versions", "mean_check") == (0, False)
    room.grade(students=["package", "absent"], force=True)
    assert not room.summary.changes and copied(room, "package", "hypotenuse_check") == (None, True)
    run(room, "accept", "lab", "package", "absent")
    assert copied(room, "package", "hypotenuse_check") == copied(room, "absent", "why") == (0, False)


def nbgraders_export(room, *options):
    shutil.copy(ROOT / "nbgrader_config.py", room.folder)
    run_nbgrader(room.folder, "export", *options)
    with open(room.folder / "grades.csv") as file:
        return {(row["assignment"], row["student_id"]): row for row in csv.DictReader(file)}


def test_nbgrader_export_gives_no_score_in_place_of_an_undeserved_zero(room):
    room.hand_in("unreadable", b"")
    room.hand_in("unmarked", worth(room, 7))
    room.hand_in("unmarked", Paper(room.lab, "more").write("why", "Because."), "more.ipynb")
    room.grade()
    room.hand_in("ungraded", worth(room, 7))
    with open_gradebook(room.course) as gradebook:
        gradebook.add_student("missing", last_name="Smith, Jr.")
        # A lab that nbgrader alone graded, and whose master is gone.
        gradebook.add_assignment("old")
        gradebook.add_notebook("old", "old")
        gradebook.add_grade_cell("cell", "old", "old", max_score=5, cell_type="code")
        for student in ("wrong", "package"):
            gradebook.add_submission("old", student)
        grade = gradebook.find_grade("cell", "old", "old", "wrong")
        grade.auto_score, grade.needs_manual_grade = 3, False
        gradebook.db.commit()
    found = nbgraders_export(room)
    assert {student: row["score"] for (lab, student), row in found.items() if lab == "lab"} == {
        "wrong": "10.0",
        "versions": "8.0",
        "undated": "10.0",
        "missing": "0.0",
        **dict.fromkeys(["package", "absent", "unreadable", "unmarked", "ungraded"], ""),
    }
    assert (found["old", "wrong"]["score"], found["old", "package"]["score"]) == ("3.0", "")
    assert found["lab", "missing"]["last_name"] == "Smith, Jr."
    assert list(nbgraders_export(room, "--student", "wrong", "--assignment", "old")) == [("old", "wrong")]


def test_archived_work_keeps_its_scores_only_while_the_master_is_the_same(room):
    before = rows(room)
    archive = (room.folder / "submitted").rename(room.folder / "archive")
    assert rows(room)["wrong"] == before["wrong"] == "graded,10,12,0,2,4,3,1"
    cells = plain_cells()
    cells[-1].metadata.nbgrader.points = 1
    write_master(room.folder, cells)
    assert "Staff put them back" in room.grade()["wrong"].notes[0].text
    assert rows(room)["wrong"] == "needs review,,9,,,,,"
    archive.rename(room.folder / "submitted")
    assert room.grade(students=["wrong"])["wrong"].score == 7
