"""What formgrader gains in our courses: marking schemes, offline mathematics, and safe files and dates."""

import re
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import BaseApiHandler
from tornado.web import HTTPError, RequestHandler

from grader.course.late_policy import course_zone
from grader.course.master import load_lab
from grader.course.settings import CONFIG_FILE, Course
from grader.gradebook.status import standings
from grader.gradebook.sync import follow_commits
from grader.markup.image_files import FolderImages
from grader.markup.plotly.outputs import PlotlyPictures
from grader.markup.rendering import markdown_html
from grader.markup.sanitising import as_markdown, sanitise_outputs
from grader.model.lab import Cell
from grader.util.errors import UserError
from grader.util.times import parse_time

# Formgrader prints these of its values unescaped, and students choose them.
_NAMES = ("student", "first_name", "last_name", "notebook_path")


class MarkingAids(Preprocessor):
    """Formgrader makes one of these as it starts, and passes each submission through it before showing it."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        handlers.SubmissionFilesHandler.set_extra_headers = _forbid_scripts
        apihandlers.AssignmentHandler.get_json_body = _body_with_utc_due_date
        BaseApiHandler.prepare = _prepare

    def preprocess(self, notebook: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        if "submission_id" not in resources:  # some other use of nbconvert
            return notebook, resources
        images, pictures = FolderImages(Path(resources["metadata"]["path"])), PlotlyPictures()
        for cell in notebook.cells:
            _make_safe(cell, images, pictures)
        try:
            notebook.cells = _with_aids(notebook.cells, resources)
        except UserError as error:
            notebook.cells.insert(0, _box("danger", "The marking scheme cannot be shown", escape(error)))
        resources.update({name: escape(resources[name]) for name in _NAMES if resources.get(name)})
        return notebook, resources


def _make_safe(cell: NotebookNode, images: FolderImages, pictures: PlotlyPictures) -> None:
    """Stock nbgrader may have written this notebook, with the student's markup as it came."""
    cell.metadata = from_dict({key: value for key, value in cell.metadata.items() if key == "nbgrader"})
    if cell.cell_type == "markdown":
        cell.source = as_markdown(
            str(images.embedded_in(markdown_html(cell.source, cell.get("attachments"))))
        )
    elif cell.cell_type == "code":
        cell.outputs = from_dict(sanitise_outputs(pictures.replace(cell.outputs)))


def _with_aids(cells: list[NotebookNode], resources: dict) -> list[NotebookNode]:
    course = _course_around(Path(resources["metadata"]["path"]))
    lab = load_lab(course, resources["assignment_id"])
    name = resources["notebook_id"]
    masters = {cell.grade_id: cell for each in lab.notebooks if each.name == name for cell in each.cells}
    shown, in_doubt = [], {}
    for standing in standings(course, lab, [resources["student"]]):
        in_doubt = {each.key: each.score for each in standing.cells if each.in_doubt}
        for note in standing.notes:
            style, title = ("warning", "Needs review") if note.review else ("info", "Note")
            shown.append(_box(style, title, escape(note.text)))
    for cell in cells:
        shown.append(cell)
        master = masters.get(cell.metadata.get("nbgrader", {}).get("grade_id"))
        if master and (score := in_doubt.get((name, master.grade_id))) is not None:
            text = f"It earns {score:g} of {master.points:g} if the work is accepted as it stands."
            shown.append(_box("warning in-doubt", "This score is in doubt", escape(text)))
        if master and master.is_answer and master.scheme:  # other cells hold their own
            shown.append(_box("success marking-scheme", "Marking scheme", markdown_html(_scheme(master))))
    return shown


def _scheme(master: Cell) -> str:
    """As Markdown. In a code cell it is comments, one point to a line."""
    if master.kind != "code":
        return master.scheme
    return re.sub(r"(?m)^\s*#+ ?(.*)", r"\1  ", master.scheme)


def _box(style: str, title: str, body: Markup) -> NotebookNode:
    box = Markup('<div class="alert alert-{}"><b>{}</b><div>{}</div></div>').format(style, title, body)
    return new_markdown_cell(as_markdown(str(box)))


def _course_around(path: Path) -> Course:
    return Course.open(next((folder for folder in path.parents if (folder / CONFIG_FILE).is_file()), "."))


def _course_of(handler: BaseApiHandler) -> Course:
    return _course_around(Path(handler.coursedir.root, CONFIG_FILE))


def _forbid_scripts(handler: RequestHandler, path: str) -> None:
    """A page or drawing that a student handed in would otherwise run with the TA's login."""
    handler.set_header(
        "Content-Security-Policy", "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    )


async def _prepare(handler: BaseApiHandler) -> None:
    await super(BaseApiHandler, handler).prepare()
    if handler.request.method == "PUT" or isinstance(handler, apihandlers.FlagSubmissionHandler):
        try:
            follow_commits(_course_of(handler))
        except UserError as error:  # the TA's mark must be saved all the same
            handler.log.error("Late penalties were not updated. %s", error)


def _body_with_utc_due_date(handler: BaseApiHandler) -> Any:
    """nbgrader reads `PST`, or a misspelt zone, as UTC."""
    body = BaseApiHandler.get_json_body(handler)
    if body and body.get("duedate_notimezone"):
        typed = f"{body['duedate_notimezone']} {body.get('duedate_timezone') or ''}"
        try:
            due = parse_time(typed, course_zone(_course_of(handler)))
        except UserError as error:
            raise HTTPError(400, "%s", error) from error
        body |= {"duedate_notimezone": due.isoformat(), "duedate_timezone": "UTC"}
    return body
