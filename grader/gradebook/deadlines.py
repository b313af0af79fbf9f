"""What staff decide about time: a due date, an extension, and when work that has no time came in."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from nbgrader.api import Gradebook

from grader.course.locks import lab_lock
from grader.course.receipts import TIMESTAMP_FILE, read_receipt, write_timestamp
from grader.course.settings import Course
from grader.gradebook.extensions import Extension, grant, sync_extensions
from grader.gradebook.penalties import course_zone, due_date, read_timestamp, refresh_penalties
from grader.util.errors import UserError
from grader.util.times import show_length, show_time


@dataclass(frozen=True)
class Late:
    student: str
    text: str
    unsettled: bool = False  # how late is not known


def set_due_date(course: Course, gradebook: Gradebook, lab_name: str, due: datetime | None) -> None:
    gradebook.update_or_create_assignment(lab_name, duedate=due)
    refresh_penalties(course, gradebook, lab_name)


def require_due_date(gradebook: Gradebook, lab_name: str) -> datetime:
    if due := due_date(gradebook.db(), lab_name):
        return due
    raise UserError(f"{lab_name} has no due date. Set it first: grader due {lab_name} TIME.")


def extend(course: Course, gradebook: Gradebook, lab_name: str, student: str, extension: Extension) -> None:
    grant(gradebook.db(), lab_name, student, extension)
    refresh_penalties(course, gradebook, lab_name)


def settle(
    course: Course, gradebook: Gradebook, lab_name: str, students: list[str], time: datetime | None
) -> None:
    """Records when these students' work came in, or with None, that it counts as on time."""
    session = gradebook.db()
    with lab_lock(course, lab_name):
        folders = {student: course.folder("submitted", lab_name, student) for student in students}
        for student, folder in folders.items():
            if not folder.is_dir():
                raise UserError(
                    f"{student} has not handed in {lab_name}. To give more time, use `grader extend`."
                )
        due = due_date(session, lab_name)
        extensions = sync_extensions(session, lab_name, due)
        for student, folder in folders.items():
            own = due and due + extensions.get(student, timedelta())
            if time:
                write_timestamp(folder, time)
            elif own and (stamped := read_timestamp(folder / TIMESTAMP_FILE, course)) and stamped > own:
                grant(session, lab_name, student, Extension(until=stamped))  # the true time is kept
            if receipt := read_receipt(folder):
                replace(receipt, settled=True).write(folder)
        refresh_penalties(course, gradebook, lab_name)


def late_work(course: Course, gradebook: Gradebook, lab_name: str) -> list[Late]:
    """Everything in submitted/ that is late or may be, whether or not it has been graded."""
    due = due_date(gradebook.db(), lab_name)
    extensions = sync_extensions(gradebook.db(), lab_name, due)
    gradebook.db.commit()
    found, zone = [], course_zone(course)
    for student in course.submitters(lab_name):
        folder = course.folder("submitted", lab_name, student)
        try:
            receipt, time = read_receipt(folder), read_timestamp(folder / TIMESTAMP_FILE, course)
        except UserError as error:
            found.append(Late(student, str(error)))
            continue
        if due and time:
            if (by := time - due - extensions.get(student, timedelta())) > timedelta():
                found.append(Late(student, f"{show_length(by)} late, at {show_time(time, zone)}"))
        elif receipt and not receipt.settled and (receipt.marked_late or (due and receipt.doubt)):
            text = receipt.doubt or f"{receipt.source} marked this late, and {lab_name} has no due date here."
            found.append(Late(student, text, unsettled=bool(receipt.doubt)))
    return found
