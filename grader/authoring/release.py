"""Make a lab's student version with nbgrader, once the master has passed its checks and nothing leaks."""

import copy
import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import InstantiateTests
from traitlets.utils.importstring import import_item

from grader.authoring.leaks import find_leaks
from grader.authoring.lint import lint_warnings, refuse_lint_errors
from grader.authoring.requirements import requirements_file
from grader.authoring.visible_tests import pin_tests, student_test_files
from grader.checks import stored_key
from grader.course.locks import lab_lock
from grader.course.master import cell_place, load_lab
from grader.course.printing import printing_to_stderr
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.gradebook.database import open_gradebook
from grader.gradebook.labs import sync_lab
from grader.model.lab import Lab
from grader.model.results import Result
from grader.model.verdicts import PASSED
from grader.submissions.gathering import REQUIREMENTS
from grader.submissions.submission import Submission
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.terminal import errors


def release_lab(course: Course, lab_name: str) -> Path:
    """On any refusal, the earlier release and the gradebook stay as they were."""
    lab = load_lab(course, lab_name)
    if found := re.search(r"[+*?\[]", lab.name):
        raise UserError(
            f"{lab.folder}: nbgrader cannot release a lab with {found[0]} in its name. Rename it."
        )
    refuse_lint_errors(lab)
    target = course.folder("release", lab.name)
    with lab_lock(course, lab.name), Engine(lab, Conditions.of(course, lab), expected=1) as engine:
        engine.warm_up()
        files = build_release(course, lab)
        leaks = find_leaks(course, lab, files)
        if disclosed := [leak.text for leak in leaks if leak.discloses]:
            raise UserError(_refusal(lab, "students would see what is meant to be hidden", disclosed))
        with errors.status(f"Running the answer key of {lab.name}"):
            key = engine.grade(Submission.answer_key(lab))
        require_full_marks(lab, key)
        with open_gradebook(course) as gradebook:
            sync_lab(gradebook, lab)
        _replace(target, files, lab)
        if stored := engine.stored_key():
            write_atomically(course.root / stored_key.FOLDER / lab.name, stored)
    for warning in [*(leak.text for leak in leaks), *lint_warnings(lab), *_raised(lab, key)]:
        errors.print(f"Warning: {warning}", style="yellow")
    return target


def require_full_marks(lab: Lab, key: Result) -> None:
    failures = [
        f"{notebook}.ipynb, {cell}: {verdict.outcome}. {verdict.explanation} {verdict.detail}"
        for (notebook, cell), verdict in key.verdicts.items()
        if verdict != PASSED
    ]
    if failures or key.failure:
        details = [*_raised(lab, key), *failures, *(note.text for note in key.notes)]
        raise UserError(_refusal(lab, "its own solutions do not pass its checks", details))


def _raised(lab: Lab, key: Result) -> Iterator[str]:
    """The key's errors outside its test cells, which no verdict reports."""
    for notebook in lab.notebooks:
        content = key.notebooks.get(notebook.name)
        ran = nbformat.from_dict(json.loads(content)).cells if content else []
        for own, cell in zip(notebook.cells, ran, strict=False):
            if own.is_automatic or "raises-exception" in cell.metadata.get("tags", []):
                continue
            where = cell_place(notebook, own)
            for output in cell.get("outputs", []):
                if output.output_type == "error":
                    yield f"{where} raises {output.ename}: {output.evalue}"


def _replace(target: Path, files: dict[str, bytes], lab: Lab) -> None:
    for path in list(target.rglob("*")):
        # Writing through a link would change the files that it leads to.
        if path.is_symlink() or not path.is_dir() and path.relative_to(target).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        source = lab.folder / name
        mode = source.stat().st_mode & 0o777 | 0o644 if source.exists() else None
        write_atomically(target / name, content, mode)


def _refusal(lab: Lab, why: str, details: list[str]) -> str:
    listed = "".join(f"\n- {detail.strip()}" for detail in details)
    return f"{lab.folder} was not released: {why}.{listed}\nCorrect the master and release again."


class _Generate(GenerateAssignment):
    """nbgrader's converter, with the support files and the autotests that the lab is graded with."""

    preprocessors: list[Any]

    def __init__(self, lab: Lab, **options: Any) -> None:
        super().__init__(**options)
        self.lab = lab
        stages = [import_item(each) if isinstance(each, str) else each for each in self.preprocessors]
        self.preprocessors = [_expanded(lab) if each is InstantiateTests else each for each in stages]

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        super().init_assignment(assignment_id, student_id)
        folder = Path(self.coursedir.format_path(self.coursedir.release_directory, student_id, assignment_id))
        for name in self.lab.files:
            if not (folder / name).exists():  # nbgrader passes over linked folders
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.lab.folder / name, folder / name)


def _expanded(lab: Lab) -> type:
    class Expanded(InstantiateTests):
        def preprocess(self, nb: nbformat.NotebookNode, resources: Any) -> Any:
            [notebook] = (each for each in lab.notebooks if each.name == resources["nbgrader"]["notebook"])
            for index, cell in enumerate(nb.cells):
                if cell.cell_type == "code" and self.autotest_delimiter in cell.source:
                    grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
                    is_known = (notebook.name, grade_id) in lab.keys
                    cell.source = (notebook.cell(grade_id) if is_known else notebook.cells[index]).solution
            return nb, resources

    return Expanded


def build_release(course: Course, lab: Lab) -> dict[str, bytes]:
    """The released folder's files, by relative name."""
    with tempfile.TemporaryDirectory() as staging:
        config = copy.deepcopy(course.config)
        config.CourseDirectory.update(assignment_id=lab.name, release_directory=staging)
        config.GenerateAssignment.update(no_database=True, force=True, exporter_class=NotebookExporter)
        config.SaveCells.enabled = False  # `sync_lab` does that, also when there are submissions
        directory = CourseDirectory(config=config)
        converter = _Generate(lab, coursedir=directory, config=config, log=logging.getLogger("nbgrader"))
        try:
            with printing_to_stderr():  # the course's hooks run here
                converter.start()
        except NbGraderException as error:
            raise UserError(
                f"{lab.folder}: nbgrader could not release it (see above). Correct the master."
            ) from error
        folder = Path(directory.format_path(staging, ".", lab.name))
        files = {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }
    for notebook in lab.notebooks:
        node = json.loads(files[f"{notebook.name}.ipynb"])
        pin_tests(notebook, node["cells"])
        # Widget state is saved output, and may show the solutions' results.
        node["metadata"].pop("widgets", None)
        for cell in node["cells"]:  # so may a picture pasted into a model answer
            for name in [name for name in cell.get("attachments", {}) if name not in "".join(cell["source"])]:
                del cell["attachments"][name]
        files[f"{notebook.name}.ipynb"] = (nbformat.v4.writes(nbformat.v4.to_notebook(node)) + "\n").encode()
    return {REQUIREMENTS: requirements_file(lab)} | student_test_files(lab) | files
