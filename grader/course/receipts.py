"""What `grader collect` knows about an attempt. It lies in the attempt's folder, and so moves with it."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from grader.course.settings import Course
from grader.util.errors import UserError
from grader.util.files import write_atomically

RECEIPT_FILE = ".collected.json"
TIMESTAMP_FILE = "timestamp.txt"
TIMESTAMP_FORMAT = "%Y-%m-%d %H:%M:%S.%f UTC"
_FORMAT = 1


@dataclass(frozen=True)
class Receipt:
    source: str  # the exchange, Canvas, Moodle, Blackboard or Gradescope
    digest: str  # of the files as they were handed in
    order: int = 0  # grows with each upload, where the source gives no time
    doubt: str = ""  # why the work may be late although it has no time; safe for the student to read
    marked_late: bool = False
    prefix: str = ""  # what the LMS put before each file's name, and wants before feedback
    settled: bool = False  # a TA has said when it came, or excused it

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECEIPT_FILE, json.dumps({"format": _FORMAT, **asdict(self)}).encode())


def read_receipt(folder: Path) -> Receipt | None:
    path = folder / RECEIPT_FILE
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != _FORMAT:
            raise ValueError("another version of the grader wrote it")
        return Receipt(**fields)
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{path}: cannot be read ({error}). Delete it and collect again.") from error


def write_timestamp(folder: Path, moment: datetime) -> None:
    """In UTC, the one zone that nbgrader never misreads."""
    write_atomically(folder / TIMESTAMP_FILE, moment.strftime(TIMESTAMP_FORMAT).encode())


def feedback_path(course: Course, lab_name: str, student: str, file_name: str) -> str:
    """The name, within a zip, by which the student's LMS knows whose feedback a file is."""
    receipt = read_receipt(course.folder("submitted", lab_name, student))
    return f"{receipt.prefix if receipt and receipt.prefix else f'{student}/'}{file_name}"
