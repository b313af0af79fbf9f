"""A course week on the posterior lab, as people click through it in JupyterLab and formgrader."""

import getpass
import os
import re

import pytest
from browsers import chromium_page, jupyter
from courses import Classroom, exported, run_grader

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

FUNCTION = "def beta_posterior(H, N, alpha, beta):\n    return alpha + H, beta + N - H"
PROSE = r"The mean is $\frac{\alpha}{\alpha + \beta}$. <img src=x onerror='top.ran=1'>"
# Only the cells in view are drawn, so the notebook is asked to go to one, as its table of contents would.
GO_TO_CELL = """async id => {
    const notebook = window.jupyterapp.shell.currentWidget.content;
    const index = notebook.widgets.findIndex(cell => cell.model.getMetadata('nbgrader')?.grade_id === id);
    notebook.activeCellIndex = index;
    await notebook.scrollToItem(index);
    return notebook.widgets[index].model.type;
}"""


def shot(page, name):
    """Set $SCREENSHOTS to a folder to see each step."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def open_from_menu(page, server, item):
    page.goto("{}/lab?reset&token={}".format(*server))
    expect(page.locator(".jp-Launcher")).to_be_visible()
    page.get_by_role("menuitem", name="Nbgrader").click()
    items = page.locator(".lm-Menu").get_by_role("menuitem")
    expect(items.first).to_be_visible()
    offered = [label.strip() for label in items.all_inner_texts()]
    page.get_by_role("menuitem", name=item, exact=True).click()
    return offered


def wait_for_kernel(page):
    expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")


def type_answer(page, grade_id, source):
    cell = page.locator(".jp-Notebook .jp-Cell.jp-mod-active")
    if page.evaluate(GO_TO_CELL, grade_id) == "markdown":
        cell.get_by_role("paragraph").dblclick()
    editor = cell.locator(".cm-content")
    editor.click()
    editor.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)
    expect(editor.locator(".cm-line")).to_have_text(source.splitlines())


def fetch_answer_and_submit(page, server):
    assert open_from_menu(page, server, "Assignment List") == ["Assignment List"]
    page.locator("#released_assignments_list").get_by_role("button", name="Fetch").click()
    downloaded = page.locator("#fetched_assignments_list")
    downloaded.get_by_text("posterior").first.click()
    downloaded.locator(".list_item .list_item").get_by_text("posterior").click()
    wait_for_kernel(page)
    type_answer(page, "prior_conjecture", PROSE)
    type_answer(page, "beta_posterior", FUNCTION)
    shot(page, "notebook")

    page.get_by_role("button", name="Validate").click()
    dialog = page.locator(".jp-Dialog")
    expect(dialog).to_contain_text("normal_posterior(")
    assert "as_flat_array(beta_posterior(" not in dialog.inner_text()
    shot(page, "validate")
    dialog.get_by_role("button", name="OK").click()

    page.get_by_role("tab", name="Assignments").click()
    downloaded.get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text("posterior")
    shot(page, "assignments")


def entry(formgrader, column):
    """In the table's row for the lab, or for the one student."""
    rows = formgrader.locator("tbody tr")
    return (
        rows.filter(has_text="posterior")
        .or_(rows.filter(has=formgrader.locator("td.student-id")))
        .locator(f"td.{column}")
    )


def press(formgrader, column):
    """A button of formgrader's table, whose dialog must report success."""
    entry(formgrader, column).locator("a").click()
    dialog = formgrader.locator(".modal.in")
    expect(dialog).to_be_visible()
    log = dialog.inner_text()
    assert dialog.get_attribute("id") == "success-modal", log
    dialog.get_by_role("button", name="Close").last.click()
    expect(formgrader.locator(".modal-backdrop")).to_have_count(0)
    return log


def mark_prose(page, formgrader):
    formgrader.get_by_role("link", name="Manual Grading").click()
    expect(formgrader.get_by_role("heading", name="Manual Grading")).to_be_visible()
    entry(formgrader, "name").locator("a").click()
    expect(formgrader.locator(".breadcrumb .active")).to_have_text("posterior")
    entry(formgrader, "name").locator("a").click()
    formgrader.get_by_role("link", name="Submission #1").click()
    answer = formgrader.locator(".cell", has=formgrader.locator("input#prior_conjecture"))
    expect(answer.locator("math mfrac")).to_be_visible()
    expect(answer.locator("xpath=following-sibling::*[1]")).to_contain_text("Marking scheme")
    expect(formgrader.locator("input#beta_posterior_check")).to_have_attribute("placeholder", "2")
    expect(answer.locator("textarea")).to_have_attribute("placeholder", re.compile("comment", re.IGNORECASE))
    for box, typed, kind in (("input.score", "0.5", "grade"), ("textarea", "Say more on width.", "comment")):
        with page.expect_response(f"**/api/{kind}/*") as saved:
            answer.locator(box).fill(typed)
            answer.locator(box).blur()
        assert saved.value.ok
    shot(page, "marking")
    assert not page.evaluate("window.ran")


def read_feedback(page, server):
    open_from_menu(page, server, "Assignment List")
    submitted = page.locator("#submitted_assignments_list")
    submitted.get_by_role("button", name="Fetch Feedback").click()
    submitted.get_by_text("view feedback").click()
    page.locator(".jp-DirListing-item", has_text="posterior.html").dblclick()
    return page.frame_locator(".jp-HTMLViewer iframe")


def test_a_week_from_release_to_export(tmp_path):
    course, student = tmp_path / "course", getpass.getuser()

    def standing():
        row = exported(course, "posterior")[student]
        return row["status"], row["beta_posterior_check"], row["score"]

    with chromium_page() as page:
        assert run_grader(tmp_path, "init", course).returncode == 0
        most = f"{Classroom(course, 'posterior').lab.max_score:g}"
        with (
            jupyter(course, tmp_path / "staff") as staff,
            jupyter(course, tmp_path / "student", "--as-student") as students,
        ):
            desk = page.context.new_page()
            assert "Assignment List" not in open_from_menu(desk, staff, "Formgrader")
            formgrader = desk.frame_locator("iframe")
            press(formgrader, "assign")
            press(formgrader, "release")

            fetch_answer_and_submit(page, students)

            press(formgrader, "collect")
            shot(desk, "formgrader")
            entry(formgrader, "num-submissions").locator("a").click()
            assert "needs marking" in press(formgrader, "autograde")
            expect(entry(formgrader, "score")).to_contain_text(f"2 / {most}")
            assert standing() == ("needs marking", "2", "")

            mark_prose(desk, formgrader)
            assert standing() == ("graded", "2", "2.5")

            open_from_menu(desk, staff, "Formgrader")
            press(formgrader, "generate-feedback")
            press(formgrader, "release-feedback")
            feedback = read_feedback(page, students)
            expect(feedback.locator("#total")).to_have_text(f"2.5 / {most}")
            expect(feedback.locator("main")).to_contain_text("Say more on width.")
            shot(page, "feedback")
            feedback.get_by_role("link", name="what the parameters do").click()
            expect(feedback.get_by_text("Say more on width.")).to_be_in_viewport()

            desk.goto("{}/lab/tree/source/posterior/posterior.ipynb?reset&token={}".format(*staff))
            wait_for_kernel(desk)
            desk.get_by_role("tab", name="Create Assignment").click()
            expect(desk.locator(".nbgrader-TotalPointsInput")).to_have_value(most)
            shot(desk, "toolbar")
