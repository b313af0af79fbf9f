"""nbgrader's timestamp.txt, which says when a submission was handed in."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from grader.course.late_policy import course_zone
from grader.course.settings import Course
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.times import YEARS, parse_time

TIMESTAMP_FILE = "timestamp.txt"
TIMESTAMP_FORMAT = "%Y-%m-%d %H:%M:%S.%f UTC"


def read_timestamp(path: Path, course: Course | None = None) -> datetime | None:
    """None if the file is missing or empty. Given the course, its zone's abbreviations are understood."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1000).strip()
    except FileNotFoundError:
        return None
    try:
        return parse_timestamp(text, course) if text else None
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_timestamp(text: str, course: Course | None) -> datetime:
    """A time as nbgrader writes it, which is in UTC where it names no zone."""
    with suppress(ValueError):  # the usual form, which a class has a thousand of
        if (time := datetime.strptime(text, TIMESTAMP_FORMAT)).year in YEARS:
            return time
    return parse_time(text, course_zone(course) if course else None, unzoned=UTC)


def write_timestamp(folder: Path, moment: datetime) -> None:
    """In UTC, the one zone that nbgrader never misreads."""
    write_atomically(folder / TIMESTAMP_FILE, moment.strftime(TIMESTAMP_FORMAT).encode())
