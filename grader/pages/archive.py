"""Feedback pages as one zip, named as the LMS that the work came from wants them."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.course.receipts import feedback_path
from grader.course.settings import Course
from grader.util.errors import UserError
from grader.util.terminal import progress


def write_archive(course: Course, lab_name: str, pages: dict[str, list[Path]], path: Path) -> None:
    if path.suffix.lower() != ".zip":
        raise UserError(f"{path}: the archive is a zip. Give it a name that ends in .zip.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Streamed, as a large class would not fit in memory.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for student in progress(pages, "Packing"):
                for page in pages[student]:
                    archive.write(page, feedback_path(course, lab_name, student, page.name))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
