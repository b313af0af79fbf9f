"""What `grader collect` knows about an attempt. It lies in the attempt's folder, and so moves with it.

A receipt holds only what the download said. What staff decide about it is in the gradebook.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from grader.course.settings import Course
from grader.util.errors import UserError
from grader.util.files import write_atomically

RECEIPT_FILE = ".collected.json"
_FORMAT = 2


class DamagedReceipt(UserError):
    """Collecting the work again replaces it."""


@dataclass(frozen=True)
class Receipt:
    source: str  # the exchange, Canvas, Moodle, Blackboard or Gradescope
    digest: str  # of the files as they were handed in
    order: int = 0  # grows with each upload, where the source gives no time
    time_unknown: bool = False  # the work may be late, although it has no time
    marked_late: bool = False
    prefix: str = ""  # what the LMS put before each file's name, and wants before feedback

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECEIPT_FILE, json.dumps({"format": _FORMAT, **asdict(self)}).encode())


def read_receipt(folder: Path) -> Receipt | None:
    path = folder / RECEIPT_FILE
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
        if version > _FORMAT:
            raise UserError(f"{path}: a newer grader wrote it (format {version}). Upgrade this one.")
        if version == 1:
            fields["time_unknown"] = bool(fields.pop("doubt"))
            del fields["settled"]  # the gradebook's migration takes it over
        return Receipt(**fields)
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedReceipt(f"{path}: cannot be read ({error}). Collect the work again.") from error


def feedback_path(course: Course, lab_name: str, student: str, file_name: str) -> str:
    """The name, within a zip, by which the student's LMS knows whose feedback a file is."""
    receipt = read_receipt(course.folder("submitted", lab_name, student))
    return f"{receipt.prefix if receipt and receipt.prefix else f'{student}/'}{file_name}"
