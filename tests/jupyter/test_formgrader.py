"""Formgrader as `grader lab` serves it, on a course that nbgrader alone could have made."""

import base64
import json

import pytest
from browsers import chromium_page, jupyter
from courses import Classroom, Paper, cell, configure, gradebook_rows, plain_cells, prose, write_master
from markups import ACTIVE_MARKDOWN, ACTIVE_OUTPUTS, FIND_ACTIVE, IMAGE_FILES, IMAGE_MARKDOWN, PNG, RUN, SVG

from grader.gradebook.database import open_gradebook

pytestmark = pytest.mark.slow

PLOT = """
### BEGIN SOLUTION
print("plot")
# === BEGIN MARK SCHEME ===
# 1: the axes have labels
# === END MARK SCHEME ===
### END SOLUTION
"""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    plot = cell(PLOT, "plot", grade=True, solution=True, points=1)
    write_master(room.folder, [*plain_cells(), prose("why", 2), plot])
    configure(room.folder, "c.Deadlines.percent_per_day = 10")
    handed_in = room.hand_in("student", Paper(room.lab).write("plot", "print(1)"))
    handed_in.with_name("timestamp.txt").write_text("2026-01-16 12:00:00 UTC")
    handed_in.with_name("page.html").write_text(f"<p>Shown</p><script>{RUN}</script>")
    handed_in.with_name("drawing.svg").write_text(SVG)
    with chromium_page() as page, jupyter(room.folder, tmp_path_factory.mktemp("home")) as (address, token):
        page.context.set_extra_http_headers({"Authorization": f"token {token}"})
        base = f"{address}/formgrader"
        graded = page.request.post(f"{base}/api/submission/lab/student/autograde").json()
        assert graded["success"] and "needs marking" in graded["log"], graded
        with open_gradebook(room.course) as gradebook:
            gradebook.update_or_create_student("student", first_name="A", last_name=ACTIVE_MARKDOWN[1])
            submission = gradebook.find_submission_notebook("lab", "lab", "student").id
        yield room, page, base, f"{base}/submissions/{submission}/"


def test_the_scheme_is_shown_and_students_markup_is_inert(desk):
    room, page, _, submission = desk
    # As stock nbgrader would have left it.
    path = room.autograded("student")
    notebook = json.loads(path.read_text())
    notebook["cells"][-1]["outputs"] = ACTIVE_OUTPUTS
    notebook["cells"] += [cell(source, kind="markdown") for source in ACTIVE_MARKDOWN]
    path.write_text(json.dumps(notebook))
    page.goto(submission)
    assert "1: the axes have labels" in page.inner_text(".marking-scheme")
    assert page.evaluate(FIND_ACTIVE, ".text_cell_render, .output_subarea") == []


@pytest.mark.parametrize("name", ["page.html", "drawing.svg"])
def test_a_submitted_file_is_shown_but_runs_no_script(desk, name):
    _, page, _, submission = desk
    assert page.goto(submission + name).ok
    assert page.locator("script").count() == 1
    assert page.evaluate("window.ran") is None


def test_a_due_date_needs_a_real_zone_and_the_penalty_follows_a_mark(desk):
    room, page, base, _ = desk
    due = {"duedate_notimezone": "2026-01-15T15:59"}
    assert (
        page.request.put(f"{base}/api/assignment/lab", data=due | {"duedate_timezone": "PST"}).status == 400
    )
    saved = page.request.put(f"{base}/api/assignment/lab", data=due | {"duedate_timezone": "-0800"})
    assert saved.json()["duedate"] == "2026-01-15T23:59:00"
    with open_gradebook(room.course) as gradebook:
        grade = gradebook.find_grade("why", "lab", "lab", "student").id
    assert page.request.put(f"{base}/api/grade/{grade}", data={"manual_score": 2}).ok
    with open_gradebook(room.course) as gradebook:
        assert gradebook.find_submission("lab", "student").late_submission_penalty == pytest.approx(0.9)


def hand_in_and_open(desk, student, paper, files=()):
    room, page, base, _ = desk
    room.hand_in(student, paper)
    for name in files:
        room.hand_in(student, base64.b64decode(PNG), name)
    room.grade(students=[student])
    with open_gradebook(room.course) as gradebook:
        submission = gradebook.find_submission_notebook("lab", "lab", student).id
    page.goto(f"{base}/submissions/{submission}/")
    return submission


def test_images_and_plotly_figures_are_shown(desk):
    room, page, *_ = desk
    plot = "import plotly.graph_objects as go\ngo.Figure(go.Bar(y=[1, 2]))"
    paper = Paper(room.lab).write("why", "\n\n".join(IMAGE_MARKDOWN)).write("plot", plot)
    paper["why"]["attachments"] = {name: {"image/png": PNG} for name in ("a.png", "page 1.png")}
    hand_in_and_open(desk, "artist", paper, IMAGE_FILES)
    widths = "images => images.map(image => image.naturalWidth)"
    assert page.locator(".text_cell_render img").evaluate_all(widths) == [8] * len(IMAGE_MARKDOWN)
    assert page.get_by_alt_text("Plotly figure").evaluate("image => image.naturalWidth") > 500


def test_a_score_in_doubt_is_shown_and_follows_the_flag(desk):
    room, page, base, _ = desk
    submission = hand_in_and_open(desk, "doubt", Paper(room.lab).write("mean", "from their_own import mean"))
    assert "0 of 2 if the work is accepted" in page.inner_text(".in-doubt")
    for score, waits in ((0, False), (None, True)):
        assert page.request.post(f"{base}/api/submitted_notebook/{submission}/flag").ok
        assert ("doubt", "lab", "mean_check", score, None, waits) in gradebook_rows(room.folder)
