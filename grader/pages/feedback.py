"""A feedback page for each student and notebook."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from grader.course.late_policy import course_zone
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.course.timestamps import TIMESTAMP_FILE
from grader.exchange import SECRET_FILE
from grader.gradebook.status import Standing, standings
from grader.gradebook.sync import sync_nbgrader
from grader.markup.image_files import FolderImages
from grader.model.lab import Lab, Notebook
from grader.model.verdicts import Status
from grader.pages.shown import shown_cells
from grader.pages.templating import render
from grader.pages.titles import titles
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.terminal import progress
from grader.util.times import show_length, show_time


@dataclass(frozen=True)
class Feedback:
    lab: Lab
    everyone: list[Standing]
    pages: dict[str, list[Path]]  # by student; none for one who has no result

    @property
    def served(self) -> list[Standing]:
        return [each for each in self.everyone if self.pages[each.student]]


def write_feedback(course: Course, lab_name: str, students: Collection[str] | None = None) -> Feedback:
    lab = load_lab(course, lab_name)
    sync_nbgrader(course, lab.name)
    everyone = standings(course, lab, students)
    if unknown := set(students or ()) - {each.student for each in everyone}:
        raise UserError(f"{min(unknown)!r} has not handed in {lab.name}. Check the id against submitted/.")
    if students is None:
        _remove_strays(course, lab, everyone)
    return Feedback(lab, everyone, _write_pages(course, lab, everyone))


def _write_pages(course: Course, lab: Lab, everyone: Collection[Standing]) -> dict[str, list[Path]]:
    """Each student's pages. One who has no result gets none, and loses any that were written earlier."""
    zone = course_zone(course)
    written = {}
    for standing in progress(everyone, "Writing feedback"):
        pages = {
            f"{notebook.name}.html": _page(course, lab, notebook, standing.without_scores_in_doubt(), zone)
            for notebook in (lab.notebooks if _has_result(standing) else ())
        }
        folder = course.folder("feedback", lab.name, standing.student)
        _replace(folder, lab, pages | _exchange_keys(course, lab, standing) if pages else {})
        written[standing.student] = [folder / name for name in pages]
    return written


def _remove_strays(course: Course, lab: Lab, everyone: Collection[Standing]) -> None:
    """Remove the pages of those who are no longer in the class, such as practice students."""
    kept = {*(each.student for each in everyone), *course.excluded}
    for student in set(course.students_in("feedback", lab.name)) - kept:
        _replace(course.folder("feedback", lab.name, student), lab, {})


def _has_result(standing: Standing) -> bool:
    decided = any(each.verdict or each.score is not None for each in standing.cells)
    return decided or standing.status in (Status.GRADED, Status.NEEDS_MARKING)


def _page(course: Course, lab: Lab, notebook: Notebook, standing: Standing, zone: tzinfo | None) -> bytes:
    path = course.folder("autograded", lab.name, standing.folder) / f"{notebook.name}.ipynb"
    try:
        cells = json.loads(path.read_bytes())["cells"]
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        command = f"grader grade {lab.name} --force --student {standing.folder}"
        raise UserError(f"{path}: it is missing or damaged. Write it again with `{command}`.") from error
    # Only autograded/ has the lab's files, and those that came in a zip, beside the notebook.
    images = FolderImages(course.folder("submitted", lab.name, standing.folder), path.parent)
    return render(
        "feedback.html",
        lab=lab,
        notebook=notebook,
        standing=standing,
        titles=titles(lab),
        scores={each.cell.grade_id: each for each in standing.cells if each.notebook == notebook.name},
        cells=shown_cells(lab, notebook, cells, images),
        handed_in=standing.timestamp and show_time(standing.timestamp, zone),
        late=standing.late_by and show_length(standing.late_by),
    )


def _exchange_keys(course: Course, lab: Lab, standing: Standing) -> dict[str, bytes]:
    """The student's own two files that stock `nbgrader release_feedback` looks for beside the page."""
    submitted = course.folder("submitted", lab.name, standing.folder)
    paths = [submitted / SECRET_FILE, submitted / TIMESTAMP_FILE]
    return {path.name: path.read_bytes() for path in paths} if all(map(Path.is_file, paths)) else {}


def _replace(folder: Path, lab: Lab, files: dict[str, bytes]) -> None:
    """Earlier pages go, and the files that stock nbgrader copies beside them. What a TA added stays."""
    for name, content in files.items():
        write_atomically(folder / name, content)
    earlier = {
        *(f"{notebook.name}.html" for notebook in lab.notebooks),
        *lab.files,
        SECRET_FILE,
        TIMESTAMP_FILE,
    }
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # only empty folders go
        os.removedirs(folder)
