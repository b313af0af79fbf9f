"""Extensions. nbgrader keeps one on a submission only, so those granted here have a table of their own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from nbgrader.api import Assignment, SubmittedAssignment
from sqlalchemy import Column, DateTime, Interval, MetaData, String, Table, inspect, select, update
from sqlalchemy.orm import Session

_GRANTED = Table(
    "grader_extension_v1",
    MetaData(),
    Column("lab", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("length", Interval),
    Column("until", DateTime),
    # What was last copied to which submission, by which a later change through nbgrader is recognised.
    Column("submission", String(32)),
    Column("copied", Interval),
)


@dataclass(frozen=True)
class Extension:
    """Either a `length`, which moves with the due date, or a time `until` which the student has."""

    length: timedelta | None = None
    until: datetime | None = None

    def past(self, due: datetime | None) -> timedelta | None:
        if due is None:
            return None  # nbgrader crashes on an extension without a due date
        return self.length if self.until is None else max(self.until - due, timedelta())


def grant(session: Session, lab_name: str, student: str, extension: Extension) -> None:
    """Replaces any earlier one; an empty `Extension()` takes it back."""
    _GRANTED.create(session.connection(), checkfirst=True)
    session.execute(_GRANTED.delete().filter_by(lab=lab_name, student=student))
    row = {"lab": lab_name, "student": student, "length": extension.length, "until": extension.until}
    session.execute(_GRANTED.insert().values(row))


def transfer_extensions(session: Session, old_id: str, new_id: str) -> None:
    _GRANTED.create(session.connection(), checkfirst=True)
    for row in session.execute(select(_GRANTED).filter_by(student=old_id)).all():
        grant(session, row.lab, new_id, Extension(row.length, row.until))
    session.execute(_GRANTED.delete().filter_by(student=old_id))


def sync_extensions(session: Session, lab_name: str, due: datetime | None) -> dict[str, timedelta]:
    """Copies what was granted to the submissions that exist by now, and returns everyone's extension."""
    granted = {}
    if inspect(session.connection()).has_table(_GRANTED.name):
        granted = {row.student: row for row in session.execute(select(_GRANTED).filter_by(lab=lab_name))}
    lengths = {student: Extension(row.length, row.until).past(due) for student, row in granted.items()}
    submissions = select(
        SubmittedAssignment.id, SubmittedAssignment.student_id, SubmittedAssignment.extension
    )
    for key, student, stored in session.execute(
        submissions.join(Assignment).where(Assignment.name == lab_name)
    ).all():
        row = granted.get(student)
        set_through_nbgrader = row.submission == key and row.copied != stored if row else stored is not None
        if set_through_nbgrader:
            grant(session, lab_name, student, Extension(stored))
            lengths[student] = Extension(stored).past(due)
        if set_through_nbgrader or (row and (row.submission, row.copied) != (key, lengths[student])):
            _copy(session, lab_name, student, key, lengths[student])
    return {student: length for student, length in lengths.items() if length}


def _copy(session: Session, lab_name: str, student: str, submission: str, length: timedelta | None) -> None:
    session.execute(update(SubmittedAssignment).filter_by(id=submission).values(extension=length))
    granted = _GRANTED.update().filter_by(lab=lab_name, student=student)
    session.execute(granted.values(submission=submission, copied=length))
