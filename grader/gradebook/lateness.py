"""How late a piece of work is. Statuses, penalties, lists and collecting all ask here."""

import os
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum, auto

from nbgrader.api import Assignment, SubmittedAssignment
from sqlalchemy import Connection, select

from grader.course.late_policy import LatePolicy
from grader.course.receipts import Receipt, read_receipt
from grader.course.settings import Course
from grader.course.timestamps import TIMESTAMP_FILE, read_timestamp
from grader.gradebook.extensions import read_extensions
from grader.gradebook.nbgrader_tables import Only, per_submission
from grader.gradebook.schema import SETTLEMENTS
from grader.model.notes import Note, NoteKind
from grader.util.digests import file_digest
from grader.util.errors import UserError
from grader.util.times import utc_now


class TimeProblem(StrEnum):
    NO_TIME = auto()  # the LMS gave none, or one that staff have corrected
    UNCLEAR_TIMESTAMP = auto()
    DAMAGED_RECEIPT = auto()


def late_by(handed_in: datetime | None, due: datetime | None) -> timedelta:
    return max(handed_in - due, timedelta()) if handed_in and due else timedelta()


@dataclass
class Lateness:
    due: datetime | None  # with the student's extension
    handed_in: datetime | None = None
    receipt: Receipt | None = None
    errors: dict[TimeProblem, str] = field(default_factory=dict)  # for staff, on files that cannot be read
    unclear_timestamp: str = ""  # the hash of such a file
    settled: set[TimeProblem] = field(default_factory=set)

    @property
    def late_by(self) -> timedelta:
        return late_by(self.handed_in, self.due)

    @property
    def is_marked_late(self) -> bool:
        """The LMS says so, and staff have not settled it."""
        return bool(self.receipt and self.receipt.marked_late and TimeProblem.NO_TIME not in self.settled)

    @property
    def is_unknown(self) -> bool:
        """It may be late, the LMS gave no time, and staff have not settled it."""
        unsettled = self.receipt and self.receipt.time_unknown and TimeProblem.NO_TIME not in self.settled
        return bool(unsettled and (self.is_marked_late or self.due))

    @property
    def why_unknown(self) -> str:
        if self.receipt and self.receipt.marked_late:
            return f"{self.receipt.source} marked this late, but does not say by how much."
        return "The time when this was handed in is not known."

    def notes(self, policy: LatePolicy) -> list[Note]:
        """Safe for the student to read."""
        found = []
        if TimeProblem.UNCLEAR_TIMESTAMP in self.errors:
            accepted = TimeProblem.UNCLEAR_TIMESTAMP in self.settled
            found.append((f"{TIMESTAMP_FILE} holds no clear time, so lateness is unknown.", not accepted))
        if TimeProblem.DAMAGED_RECEIPT in self.errors:
            found.append(("The record of when this was handed in is damaged.", True))
        if self.is_unknown and policy.has_penalty:
            found.append((f"{self.why_unknown} Staff settle that with `grader late`.", True))
        elif self.is_unknown and self.is_marked_late:
            found.append((f"{self.why_unknown} The course sets no late penalty.", False))
        return [Note(NoteKind.LATENESS_UNKNOWN, text, review) for text, review in found]


class DueDates:
    """A lab's due date, extensions and settlements. The connection is not used again once this is made."""

    def __init__(self, course: Course, connection: Connection, lab_name: str, students: Only = None) -> None:
        self.course, self.lab_name = course, lab_name
        self.due = connection.scalar(select(Assignment.duedate).filter_by(name=lab_name))
        granted = read_extensions(connection, lab_name, students)
        self.extensions = {
            student: length for student, each in granted.items() if (length := each.past(self.due))
        }
        rows = connection.execute(select(SETTLEMENTS).filter_by(lab=lab_name))
        self._settlements = {(row.folder, row.problem): (row.digest, row.upload) for row in rows}
        rows = connection.execute(per_submission(lab_name, SubmittedAssignment.timestamp, students=students))
        self.copied_times: dict[str, datetime | None] = {row.student_id: row.timestamp for row in rows}

    def due_for(self, student: str) -> datetime | None:
        return self.due and self.due + self.extensions.get(student, timedelta())

    def settled_upload(self, folder_name: str, receipt: Receipt) -> int | None:
        """If staff have settled the time of this attempt, the `order` that it had then."""
        attempt, upload = self._settlements.get((folder_name, TimeProblem.NO_TIME), ("", 0))
        return upload if attempt == receipt.digest and receipt.order <= upload else None

    def lateness(self, student: str, folder_name: str = "") -> Lateness:
        """From the files as they are now. `folder_name` is the work's, if that is not the student's id."""
        folder_name = folder_name or student
        folder = self.course.folder("submitted", self.lab_name, folder_name)
        found = Lateness(self.due_for(student))
        if not folder.is_dir():  # it was archived, so the last copy of its time is all there is
            found.handed_in = self.copied_times.get(student)
            return found
        path = folder / TIMESTAMP_FILE
        try:
            found.handed_in = None if path.is_symlink() else read_timestamp(path, self.course)
        except (UserError, OSError) as error:
            found.errors[TimeProblem.UNCLEAR_TIMESTAMP] = str(error)
            found.unclear_timestamp = (
                file_digest(path) if os.access(path, os.R_OK) and path.is_file() else "unreadable"
            )
            if self._settlements.get((folder_name, TimeProblem.UNCLEAR_TIMESTAMP)) == (
                found.unclear_timestamp,
                0,
            ):
                found.settled.add(TimeProblem.UNCLEAR_TIMESTAMP)
        try:
            found.receipt = read_receipt(folder)
        except UserError as error:
            found.errors[TimeProblem.DAMAGED_RECEIPT] = str(error)
        if found.receipt and self.settled_upload(folder_name, found.receipt) is not None:
            found.settled.add(TimeProblem.NO_TIME)
        return found


def record_settlement(
    connection: Connection,
    lab_name: str,
    folder_name: str,
    problem: TimeProblem,
    evidence: str,
    upload: int,
    author: str | None,
) -> None:
    key = {"lab": lab_name, "folder": folder_name, "problem": problem}
    connection.execute(SETTLEMENTS.delete().filter_by(**key))
    connection.execute(
        SETTLEMENTS.insert(),
        key | {"digest": evidence, "upload": upload, "author": author, "time": utc_now()},
    )


def forget_settlements(connection: Connection, lab_name: str, folder_name: str) -> None:
    connection.execute(SETTLEMENTS.delete().filter_by(lab=lab_name, folder=folder_name))


def transfer_settlements(connection: Connection, old_id: str, new_id: str) -> None:
    for lab_name in set(connection.scalars(select(SETTLEMENTS.c.lab).filter_by(folder=old_id))):
        forget_settlements(connection, lab_name, new_id)
    connection.execute(SETTLEMENTS.update().filter_by(folder=old_id).values(folder=new_id))
