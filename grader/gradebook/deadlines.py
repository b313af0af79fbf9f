"""What staff decide about time: a due date, an extension, and when work that has no time came in."""

from dataclasses import dataclass
from datetime import datetime

from grader.course.late_policy import course_zone
from grader.course.locks import lab_lock
from grader.course.settings import Course
from grader.course.timestamps import write_timestamp
from grader.gradebook.database import open_gradebook, reading, transaction, writing
from grader.gradebook.extensions import Extension, grant
from grader.gradebook.lateness import DueDates, TimeProblem, record_settlement
from grader.gradebook.people import LOGIN, Person
from grader.gradebook.students import Students, read_students
from grader.gradebook.submitters import submitters
from grader.gradebook.sync import update_copies
from grader.util.errors import UserError
from grader.util.times import show_length, show_time


@dataclass(frozen=True)
class Late:
    student: str
    text: str
    unsettled: bool = False  # how late is not known


def due_dates(course: Course, lab_name: str) -> DueDates:
    with reading(course) as connection:
        return DueDates(course, connection, lab_name)


def require_due_date(course: Course, lab_name: str) -> datetime:
    if due := due_dates(course, lab_name).due:
        return due
    raise UserError(f"{lab_name} has no due date. Set it first: grader due {lab_name} TIME.")


def set_due_date(course: Course, lab_name: str, due: datetime | None) -> None:
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment(lab_name, duedate=due)
        with transaction(gradebook) as connection:
            update_copies(course, connection, lab_name)


def find_students(course: Course, lab_name: str, texts: list[str]) -> list[str]:
    """The ids of those whom a TA means by an id, a login, an email or a name."""
    students, handed_in = read_students(course), submitters(course, lab_name)
    return [text if text in handed_in else students.resolve(text) for text in texts]


def extend(
    course: Course, lab_name: str, who: str, extension: Extension, is_new: bool = False
) -> tuple[str, datetime]:
    """Returns the student's id and own due date. With `is_new`, `who` is a login not on the roster yet."""
    due = require_due_date(course, lab_name)
    if extension.until and extension.until <= due:
        raise UserError(f"{lab_name} is due {show_time(due, course_zone(course))} anyway. Give a later time.")
    if is_new:
        with open_gradebook(course) as gradebook, transaction(gradebook):
            Students(gradebook.db()).enrol([Person({LOGIN: who})], overwrite=False)
    (student,) = find_students(course, lab_name, [who])
    with writing(course) as connection:
        grant(connection, lab_name, student, extension)
        update_copies(course, connection, lab_name)
    return student, due_dates(course, lab_name).due_for(student) or due


def settle(course: Course, lab_name: str, students: list[str], time: datetime | None, author: str) -> None:
    """Records when these students' work came in, or with None, that it counts as on time."""
    with lab_lock(course, lab_name), writing(course) as connection:
        folders = {student: course.folder("submitted", lab_name, student) for student in students}
        for student, folder in folders.items():
            if not folder.is_dir():
                raise UserError(
                    f"{student} has not handed in {lab_name}. To give more time, use `grader extend`."
                )
        dates = DueDates(course, connection, lab_name, students)
        for student, folder in folders.items():
            lateness = dates.lateness(student)
            if error := lateness.errors.get(TimeProblem.DAMAGED_RECEIPT):
                raise UserError(error)
            if time:
                write_timestamp(folder, time)
            elif lateness.late_by:
                grant(
                    connection, lab_name, student, Extension(until=lateness.handed_in)
                )  # the true time is kept
            elif digest := lateness.unclear_timestamp:
                record_settlement(
                    connection, lab_name, student, TimeProblem.UNCLEAR_TIMESTAMP, digest, 0, author
                )
            if receipt := lateness.receipt:
                record_settlement(
                    connection, lab_name, student, TimeProblem.NO_TIME, receipt.digest, receipt.order, author
                )
        update_copies(course, connection, lab_name)


def late_work(course: Course, lab_name: str) -> list[Late]:
    """Everything in submitted/ that is late or may be, whether or not it has been graded."""
    dates, zone, found = due_dates(course, lab_name), course_zone(course), []
    for student in submitters(course, lab_name):
        lateness = dates.lateness(student)
        if lateness.errors:
            found.append(Late(student, " ".join(lateness.errors.values())))
        elif lateness.handed_in and lateness.late_by:
            text = f"{show_length(lateness.late_by)} late, at {show_time(lateness.handed_in, zone)}"
            found.append(Late(student, text))
        elif lateness.is_unknown:
            found.append(Late(student, lateness.why_unknown, unsettled=True))
        elif lateness.receipt and lateness.is_marked_late and not lateness.due:
            text = f"{lateness.receipt.source} marked this late, and {lab_name} has no due date here."
            found.append(Late(student, text))
    return found
