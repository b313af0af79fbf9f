import base64
import re
import shutil
import zipfile
from html import unescape

import pytest
from browsers import chromium_page
from courses import (
    Classroom,
    Paper,
    cell,
    checked,
    configure,
    function,
    prose,
    run_grader,
    text,
    write_master,
)
from markups import ACTIVE_MARKDOWN, ACTIVE_OUTPUTS, FIND_ACTIVE, PNG

from grader.gradebook.database import open_gradebook
from grader.pages.feedback import write_feedback

SCHEME = "=== BEGIN MARK SCHEME ===\n{}\n=== END MARK SCHEME ==="
JUDGED = """
from grader.checks import Mistake, check, expect

@check
def judged_secret(half):
    doubled = Mistake("doubled", "Divide, do not multiply.")
    expect.close(half(9), 4.5, {doubled: 18})
"""
SECRETS = ["7919", "x * x", "judged_secret", "model prose", "scheme for", "HIDDEN TESTS", "MARK SCHEME"]


def cells():
    hidden = """
        def compare(function):
            assert function(-7919) == 7919**2, "expected 7919 squared"
        print("trying 7919")
        compare(square)
    """
    return [
        text("# Squares\n\nShow that $\\frac{x^2}{2} \\ge 0$. ![sketch](sketch.png)"),
        function("square", "x", "return x * x"),
        checked("square_check", 1, "assert square(2) == 4", hidden),
        function("half", "x", "return x / 2"),
        checked("half_check", 2, "assert half(0) == 0", JUDGED),
        prose("why", 3, "The model prose.\n\n" + SCHEME.format("scheme for prose")),
        cell(
            "Keep it tidy.\n\n" + SCHEME.format("scheme for task"),
            "tidy",
            "markdown",
            task=True,
            locked=True,
            points=1,
        ),
    ]


def paper(room, why="Because $a<b$."):
    work = Paper(room.lab).write("square", "def square(n):\n    return n**2").write("why", why)
    work["square_check"]["source"] = ""
    return work.write("half", "def half(n):\n    return 0.5 * n")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("feedback")
    master = write_master(folder, cells())
    master.with_name("sketch.png").write_bytes(base64.b64decode(PNG))
    configure(folder, "c.CourseDirectory.course_id = 'stats'", "c.Deadlines.percent_per_day = 10")
    room = Classroom(folder)
    right = room.hand_in("right", paper(room))
    right.with_name("timestamp.txt").write_text("2026-01-16 12:00:00 UTC")
    wrong = paper(room).write("square", "def square(n):\n    print('given', n)\n    return 2 * n")
    wrong.write("half", "def half(n):\n    return 2 * n").add("compare(abs)", after="square_check")
    wrong.add("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", after="half_check")
    room.hand_in("wrong", wrong)
    active = paper(room, "\n\n".join(ACTIVE_MARKDOWN))
    for source in ACTIVE_MARKDOWN:
        active.add(source, after="why", kind="markdown")
    bundles = [each["data"] for each in ACTIVE_OUTPUTS if "data" in each]
    room.hand_in("active", active.add(f"for data in {bundles!r}: display(data, raw=True)", after="why"))
    room.hand_in("broken", b"%PDF")
    room.grade()
    return room


@pytest.fixture
def room(graded, tmp_path):
    return Classroom(shutil.copytree(graded.folder, tmp_path / "course"))


def written(room):
    return [page for pages in write_feedback(room.course, "lab").pages.values() for page in pages]


def page_path(room, student):
    return room.folder / "feedback" / student / "lab" / "lab.html"


def words(room, student):
    body = page_path(room, student).read_text().partition("<body>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def mark(room, student, **scores):
    with open_gradebook(room.course) as gradebook:
        for name, score in scores.items():
            grade = gradebook.find_grade(name, "lab", "lab", student)
            grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def test_no_solution_hidden_check_or_scheme_is_shown(room):
    pages = written(room)
    assert sorted(path for path in (room.folder / "feedback").rglob("*") if path.is_file()) == pages
    autograded = room.autograded("wrong").read_text()
    assert "given -7919" in autograded and "scheme for task" in autograded
    for student in ("right", "wrong"):
        assert [secret for secret in SECRETS if secret in words(room, student)] == []
    assert "assert square(2) == 4" in words(room, "wrong")


def test_a_failed_check_is_explained_after_the_students_code(room):
    write_feedback(room.course, "lab")
    assert re.search(r"def half\(n\): return 2 \* n.*0 / 2.*doubled.*Hint: Divide", words(room, "wrong"))
    assert "<code>half</code>" in page_path(room, "wrong").read_text()
    assert page_path(room, "wrong").read_text().count('<img alt="Figure" src="data:image/png') == 1


def test_a_total_appears_only_when_marking_is_done(room):
    mark(room, "right", why=2)
    write_feedback(room.course, "lab")
    assert "No final score yet" in words(room, "right") and "/ 7" not in words(room, "right")

    mark(room, "right", tidy=1)
    with open_gradebook(room.course) as gradebook:
        gradebook.update_or_create_assignment("lab", duedate="2026-01-15 23:59:00 UTC")
        gradebook.find_comment("square", "lab", "lab", "right").manual_comment = "Neat use of **powers**."
        gradebook.db.commit()
    write_feedback(room.course, "lab")
    shown = words(room, "right")
    assert "No final score" not in shown
    for part in ("12 h 1 min late", "Late penalty−0.6", "Total5.4 / 7", "Neat use of powers."):
        assert part in shown
    for note in room.standings()["right"].notes:
        assert note.text in shown


def test_a_withdrawn_result_takes_its_page_along(room):
    write_feedback(room.course, "lab")
    room.hand_in("right", b"{")
    room.hand_in("active", paper(room))
    page_path(room, "practice-001").parent.mkdir(parents=True)
    page_path(room, "practice-001").write_text("from before the real class")
    assert written(room) == [page_path(room, "wrong")]
    assert list((room.folder / "feedback").rglob("*.html")) == [page_path(room, "wrong")]


@pytest.mark.slow
def test_pages_need_no_network_and_run_nothing(room):
    with open_gradebook(room.course) as gradebook:
        gradebook.update_or_create_student("active", first_name=ACTIVE_MARKDOWN[1])
    write_feedback(room.course, "lab")
    with chromium_page() as page:
        fetched = []
        page.on("requestfinished", lambda request: fetched.append(request.url))
        page.goto(page_path(room, "active").as_uri())
        assert page.evaluate(FIND_ACTIVE, "main") == []
        assert ACTIVE_MARKDOWN[1] in page.inner_text("header")
        page.goto(page_path(room, "right").as_uri())
        top, bottom = (part.bounding_box() for part in page.locator("mfrac > *").all())
        assert top["y"] + top["height"] <= bottom["y"]
        assert page.get_by_alt_text("sketch").evaluate("image => image.naturalWidth") == 8
        assert all(url.endswith("lab.html") for url in fetched)


def test_the_command_names_who_is_left_and_packs_an_archive(room):
    done = run_grader(room.folder, "feedback", "lab", "--archive", "back.zip")
    assert done.returncode == 0, done.stderr
    assert re.search(r"No page.*:\n  broken\n", done.stdout)
    with zipfile.ZipFile(room.folder / "back.zip") as archive:
        assert archive.namelist() == ["active/lab.html", "right/lab.html", "wrong/lab.html"]
        assert archive.read("wrong/lab.html") == page_path(room, "wrong").read_bytes()
