"""Read a lab from its master notebooks, with nbgrader's own preprocessors and the course's settings."""

import copy
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils

from grader.analysis.dependencies import flow, uses_key
from grader.analysis.imports import imports_in
from grader.course.autotests import StableAutotests
from grader.course.settings import Course
from grader.course.support_files import support_files
from grader.model.lab import Cell, Lab, Notebook, Role
from grader.util.digests import digest, file_digest
from grader.util.errors import UserError
from grader.util.files import write_atomically

_EARNING = (Role.MANUAL, Role.TEST, Role.TASK)
_CHECK_DECORATOR = re.compile(r"^\s*@(?:\w+\.)*check\b", re.MULTILINE)
# What JupyterLab, Colab, browsers and file managers add to the name of a duplicate.
_COPY_MARK = re.compile(r"^Copy of |[-_ ]+copy[-_ ]?\d*$| ?\(\d+\)$", re.IGNORECASE)
# The cells by which `otter assign` marks out a master: raw ones, or fenced Markdown in its older format.
_OTTER_BLOCK = re.compile(r"\A\s*# *(?:BEGIN|END) (?:SOLUTION|TESTS)\s*\Z", re.IGNORECASE)
_OTTER_SETTINGS = re.compile(
    r"(?:\A\s*# *|^```\w*\s+(?:# *)?)(?:ASSIGNMENT CONFIG|BEGIN ASSIGNMENT|BEGIN QUESTION)\b", re.MULTILINE
)


def load_lab(course: Course, name: str) -> Lab:
    name = Path(name).name  # the shell completes `posterior` to `source/posterior/`
    folder = course.folder("source", name)
    paths = sorted(folder.glob("[!.]*.ipynb"))
    if not paths or name in ("", ".."):  # those name the folders around the labs
        labs = ", ".join(course.labs())
        advice = f"The labs here are: {labs}." if labs else "Go to a course folder, or run `grader init DIR`."
        raise UserError(f"{folder}: no master notebook. {advice}")
    _refuse_copies(paths, course.folder("release", name))
    files = support_files(folder, course.directory.ignore)
    notebooks = tuple(_load_notebook(course, path, files) for path in paths)
    editable = course.config.Autograde.get("exclude_overwriting", {}).get(name, [])
    # Not the rest of the metadata, which JupyterLab changes on saving.
    content: list[object] = [
        (notebook.name, cell.source, cell.kind, cell.role, cell.grade_id, cell.points)
        for notebook in notebooks
        for cell in notebook.cells
    ]
    if any(map(uses_key, notebooks)):  # only then does a solution decide a score
        content += [cell.solution for notebook in notebooks for cell in notebook.cells if cell.kind == "code"]
    handed_out = _handed_out(course.folder("release", name), paths)
    return Lab(
        name, folder, notebooks, files, frozenset(editable), digest(content, files, editable), handed_out
    )


def _handed_out(release: Path, masters: list[Path]) -> dict[str, list[tuple[str, str]]]:
    found = {}
    for master in masters:
        with suppress(Exception):  # grading needs no release, so a missing or damaged one must not stop it
            found[master.stem] = [
                (str(cell.metadata.get("nbgrader", {}).get("grade_id", "")), "".join(cell.source))
                for cell in _read(release / master.name).cells
            ]
    return found


def place(file: object, index: int, grade_id: str = "") -> str:
    """How a message points an author to a cell."""
    return _with_id(f"{file}, cell {index + 1}", grade_id)


def cell_place(notebook: Notebook, cell: Cell) -> str:
    """`place`, counted in the file that holds the cell, which may be the course's header or footer."""
    return _with_id(notebook.places[notebook.cells.index(cell)], cell.grade_id)


def _with_id(where: str, grade_id: str) -> str:
    return f"{where} ({grade_id})" if grade_id else where


def _refuse_copies(paths: list[Path], release: Path) -> None:
    """A backup beside the master would double the lab's points, and nobody would earn the second half."""
    for path in paths:
        original = path.with_stem(_COPY_MARK.sub("", path.stem) or path.stem)
        if original != path and original in paths and not (release / path.name).exists():
            raise UserError(
                f"{path}: this copy of {original.name} would count as a second notebook of the lab. "
                "Move it out of the folder."
            )


def _load_notebook(course: Course, path: Path, files: dict[str, str]) -> Notebook:
    try:
        own = _read(path)
        _refuse_otter_format(own, path)
        master = _apply(course, own, path, (), preprocessors.IncludeHeaderFooter)
        origins = _origins(course, path, len(own.cells))
        places = [place(*origin) for origin in origins]
        _refuse_other_languages(master, path)
        _instantiate_autotests(course, master, path, places, files)
        for where, cell in zip(places, master.cells, strict=True):
            with _blaming(where, cell):
                _require_points(cell)
        stored = _apply(course, master, path, places, preprocessors.LockCells, preprocessors.ClearSolutions)
        stored = _apply(course, stored, path, places, preprocessors.ComputeChecksums)
        hiding = preprocessors.ClearHiddenTests, preprocessors.ClearMarkScheme
        released = _apply(course, stored, path, places, *hiding)
        own_checks = _is_check_ours([cell.source for cell in master.cells if cell.cell_type == "code"])
        cells = tuple(
            _describe(course, *versions, own_checks)
            for versions in zip(master.cells, stored.cells, released.cells, strict=True)
        )
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{path}: {_words(error)}. Correct the master.") from error
    for grade_id, count in Counter(cell.grade_id for cell in cells if cell.grade_id).items():
        if count > 1:
            raise UserError(f"{path}: {count} cells have the id {grade_id!r}. Give each its own.")
    short_places = tuple(place(file.name, index) for file, index in origins)
    return Notebook(path.stem, cells, _plain(stored.metadata), short_places)


def _origins(course: Course, path: Path, own_cells: int) -> list[tuple[Path, int]]:
    """Each cell's file and its index there, once the header and the footer are included."""
    step = preprocessors.IncludeHeaderFooter(config=course.config)

    def included(name: str) -> list[tuple[Path, int]]:
        count = len(_read(course.root / name).cells) if name and step.enabled else 0
        return [(course.root / name, index) for index in range(count)]

    return [*included(step.header), *((path, index) for index in range(own_cells)), *included(step.footer)]


def _is_check_ours(sources: list[str]) -> bool:
    """A master may have a decorator of its own that is called `check`."""
    sources = [source for source in sources if re.search(r"\bcheck", source)]
    imports = [each for source in sources for each in imports_in(source)]
    if any(f"{each.path}.".startswith("grader.checks.") for each in imports):
        return True
    imported = any(each.name == "check" and each.package != "grader" for each in imports)
    return not imported and not any("check" in flow(source).functions for source in sources)


def _read(path: Path) -> NotebookNode:
    # Not nbformat.read, which gives each cell that has no id a new random one.
    return nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)


def _apply(
    course: Course, notebook: NotebookNode, path: Path, places: Sequence[str], *stages: type
) -> NotebookNode:
    notebook = copy.deepcopy(notebook)
    for stage in stages:
        step = (_naming_cells(stage, places) if places else stage)(config=course.config)
        if step.enabled:
            _anchor_files(step, course.root, path.parent)
            notebook, _ = step.preprocess(notebook, {"metadata": {"path": str(path.parent)}})
    return notebook


def _anchor_files(step: Any, root: Path, lab_folder: Path) -> None:
    """nbgrader looks for these in the working directory, which threads share."""
    for setting in ("header", "footer"):
        if name := getattr(step, setting, ""):
            setattr(step, setting, str(root / name))
    if (name := getattr(step, "autotest_filename", "")) and not (lab_folder / name).exists():
        step.autotest_filename = str(root / name)


def _naming_cells(stage: Any, places: Sequence[str]) -> type:
    """nbgrader's errors do not say which cell is at fault."""

    class NamingCells(stage):
        def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
            with _blaming(places[index], cell):
                return super().preprocess_cell(cell, resources, index)

    return NamingCells


@contextmanager
def _blaming(where: str, cell: NotebookNode) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        where = _with_id(where, cell.metadata.get("nbgrader", {}).get("grade_id", ""))
        raise UserError(f"{where}: {_words(error)}. Correct that cell.") from error


def _words(error: Exception) -> str:
    kind = "" if type(error) in (RuntimeError, ValueError) else f"{type(error).__name__}: "
    return f"{kind}{error}".strip().rstrip(".")


def _require_points(cell: NotebookNode) -> None:
    if _role(cell) in _EARNING:
        points = cell.metadata.nbgrader.get("points")
        if points in (None, "") or not float(points) >= 0:
            raise ValueError("its points must be a number, 0 or more")


def _refuse_otter_format(master: NotebookNode, path: Path) -> None:
    has_types = any(_role(cell) is not Role.GIVEN for cell in master.cells)
    for index, cell in enumerate(master.cells):
        is_block = cell.cell_type == "raw" and _OTTER_BLOCK.match(cell.source)
        if is_block or not has_types and cell.cell_type != "code" and _OTTER_SETTINGS.search(cell.source):
            raise UserError(
                f"{place(path, index)}: this master is in otter-grader's format, and only nbgrader's is read "
                "here. Delete otter's marker cells, and give each answer and test its type in nbgrader's "
                "Create Assignment panel, as docs/authoring.md shows. Or use `otter assign` for this lab."
            )


def _refuse_other_languages(master: NotebookNode, path: Path) -> None:
    kernel = master.metadata.get("kernelspec", {})
    language = kernel.get("language") or master.metadata.get("language_info", {}).get("name", "python")
    if language.lower() != "python":
        raise UserError(
            f"{path}: its kernel is for {language}, and only Python runs here. Use stock nbgrader."
        )


def _instantiate_autotests(
    course: Course, master: NotebookNode, path: Path, places: Sequence[str], files: dict[str, str]
) -> None:
    """Expanding autotests runs the master in a kernel, so the result is kept until the master changes."""
    stage = preprocessors.InstantiateTests(config=course.config)
    sources = [cell.source for cell in master.cells]
    if not any(stage.autotest_delimiter in source for source in sources):
        return
    templates = course.root / stage.autotest_filename
    key = digest(sources, files, templates.is_file() and file_digest(templates))
    cache = course.state / "autotests-v2" / f"{key}.json"
    if not cache.exists():
        expanded = _apply(course, master, path, places, StableAutotests)
        write_atomically(cache, json.dumps([cell.source for cell in expanded.cells]).encode())
    for cell, source in zip(master.cells, json.loads(cache.read_text()), strict=True):
        cell.source = source


def _describe(
    course: Course, master: NotebookNode, stored: NotebookNode, released: NotebookNode, own_checks: bool
) -> Cell:
    role = _role(master)
    hidden = regions(stored.source, *delimiters(course, "test"))
    scheme = regions(master.source, *delimiters(course, "mark_scheme"))
    return Cell(
        role=role,
        kind=master.cell_type,
        id=master.get("id", ""),
        grade_id="" if role is Role.GIVEN else master.metadata.nbgrader["grade_id"],
        points=float(master.metadata.nbgrader["points"]) if role in _EARNING else None,
        solution=master.source,
        source=stored.source,
        released=released.source,
        hidden=hidden,
        scheme=scheme,
        judged=role is Role.TEST and own_checks and bool(_CHECK_DECORATOR.search(hidden)),
        metadata=_plain({key: value for key, value in stored.metadata.items() if key != "execution"}),
        attachments=_plain(released.get("attachments", {})),
    )


def _role(cell: NotebookNode) -> Role:
    if utils.is_task(cell):
        return Role.TASK
    if utils.is_solution(cell):
        return Role.MANUAL if utils.is_grade(cell) else Role.ANSWER
    if utils.is_grade(cell):
        return Role.TEST
    return Role.LOCKED if utils.is_locked(cell) else Role.GIVEN


def delimiters(course: Course, region: str) -> tuple[str, str]:
    """The words that begin and end a region, which is "solution", "test" or "mark_scheme"."""
    stage, words = {
        "solution": ("ClearSolutions", "SOLUTION"),
        "test": ("ClearHiddenTests", "HIDDEN TESTS"),
        "mark_scheme": ("ClearMarkScheme", "MARK SCHEME"),
    }[region]
    settings = course.config[stage]
    return (
        settings.get(f"begin_{region}_delimeter", f"BEGIN {words}"),
        settings.get(f"end_{region}_delimeter", f"END {words}"),
    )


def regions(source: str, begin: str, end: str) -> str:
    """The lines between nbgrader's delimiter lines."""
    pattern = rf"^.*{re.escape(begin)}.*\n((?:.*\n)*?).*{re.escape(end)}"
    return "".join(re.findall(pattern, source, re.MULTILINE))


def _plain(node: object) -> dict:
    return json.loads(json.dumps(node))
