"""Extensions. The latest counts, whether it was granted here or through nbgrader."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from nbgrader.api import SubmittedAssignment
from sqlalchemy import Connection, select, update

from grader.gradebook.nbgrader_tables import Only, among, per_submission
from grader.gradebook.schema import EXTENSIONS


@dataclass(frozen=True)
class Extension:
    """Either a `length`, which moves with the due date, or a time `until` which the student has."""

    length: timedelta | None = None
    until: datetime | None = None

    def past(self, due: datetime | None) -> timedelta | None:
        if due is None:
            return None  # nbgrader crashes on an extension without a due date
        return self.length if self.until is None else max(self.until - due, timedelta())


def read_extensions(connection: Connection, lab_name: str, students: Only = None) -> dict[str, Extension]:
    query = select(EXTENSIONS).where(EXTENSIONS.c.lab == lab_name, among(EXTENSIONS.c.student, students))
    granted = {row.student: row for row in connection.execute(query)}
    extensions = {student: Extension(row.length, row.until) for student, row in granted.items()}
    for student, submission, shown in _in_nbgrader(connection, lab_name, students):
        row = granted.get(student)
        if (row.submission == submission and row.copied != shown) if row else shown is not None:
            extensions[student] = Extension(shown)
    return extensions


def grant(connection: Connection, lab_name: str, student: str, extension: Extension) -> None:
    """Replaces any earlier one; an empty `Extension()` takes it back."""
    key = {"lab": lab_name, "student": student}
    connection.execute(EXTENSIONS.delete().filter_by(**key))
    connection.execute(EXTENSIONS.insert(), key | {"length": extension.length, "until": extension.until})


def transfer_extensions(connection: Connection, old_id: str, new_id: str) -> None:
    for row in connection.execute(select(EXTENSIONS).filter_by(student=old_id)).all():
        grant(connection, row.lab, new_id, Extension(row.length, row.until))
    connection.execute(EXTENSIONS.delete().filter_by(student=old_id))


def copy_extensions(connection: Connection, lab_name: str, due: datetime | None) -> None:
    """To those of nbgrader's submissions that exist by now."""
    extensions = read_extensions(connection, lab_name)
    rows = connection.execute(select(EXTENSIONS).filter_by(lab=lab_name))
    last_copies = {row.student: (row.submission, row.copied) for row in rows}
    for student, submission, shown in _in_nbgrader(connection, lab_name, list(extensions)):
        length = extensions[student].past(due)
        if last_copies.get(student) != (submission, length) or shown != length:
            grant(connection, lab_name, student, extensions[student])
            connection.execute(update(SubmittedAssignment).filter_by(id=submission).values(extension=length))
            own_row = EXTENSIONS.update().filter_by(lab=lab_name, student=student)
            connection.execute(own_row.values(submission=submission, copied=length))


def _in_nbgrader(
    connection: Connection, lab_name: str, students: Only
) -> list[tuple[str, str, timedelta | None]]:
    columns = SubmittedAssignment.id, SubmittedAssignment.extension
    return [tuple(row) for row in connection.execute(per_submission(lab_name, *columns, students=students))]
