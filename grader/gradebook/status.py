"""Where each student stands on a lab: status, marks and total, as of this moment."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import select, update

from grader.course.receipts import TIMESTAMP_FILE
from grader.course.settings import PRACTICE_PREFIX, Course
from grader.gradebook.database import open_gradebook
from grader.gradebook.penalties import due_date, handed_in, late_notes, refresh_penalties
from grader.gradebook.schema import Record, read_records
from grader.gradebook.writer import per_student
from grader.model.lab import Cell, Lab
from grader.model.notes import Note, NoteKind
from grader.model.results import CellKey
from grader.model.verdicts import Outcome, Status, Verdict
from grader.submissions.gathering import SEVERAL_VERSIONS, submission_digest
from grader.util.errors import UserError

# How the reasons for review begin that are about which work counts and when it came, not about its checks.
_NO_BEARING_ON_CHECKS = (SEVERAL_VERSIONS, TIMESTAMP_FILE)


@dataclass(frozen=True)
class Mark:
    notebook: str
    cell: Cell
    score: float | None = None  # a TA's mark over the automatic score, plus extra credit
    by_hand: bool = False
    verdict: Verdict | None = None
    in_doubt: bool = False  # points were lost, perhaps not by the student's fault, and nobody has looked yet


@dataclass
class Standing:
    student: str
    first_name: str
    last_name: str
    email: str
    lms_user_id: str
    max_score: float
    marks: list[Mark]
    status: Status = Status.MISSING
    notes: list[Note] = field(default_factory=list)
    timestamp: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0
    score: float | None = None  # after the penalty; None unless every cell has a score
    comments: dict[CellKey, str] = field(default_factory=dict)  # also on answers that carry no points

    @property
    def finished(self) -> bool:
        return self.status is Status.GRADED

    @property
    def in_doubt(self) -> bool:
        return any(mark.in_doubt for mark in self.marks)

    def without_doubts(self) -> "Standing":
        """For a table or a page, where a score in doubt would be taken for a real zero."""
        marks = [replace(mark, score=None) if mark.in_doubt else mark for mark in self.marks]
        return replace(self, marks=marks, score=None, penalty=0) if self.in_doubt else self


def standings(course: Course, lab: Lab, students: Collection[str] | None = None) -> list[Standing]:
    """Everyone on the roster or who handed something in, or only `students`, by id."""
    submitters = set(course.submitters(lab.name))
    with open_gradebook(course) as gradebook:
        refresh_penalties(course, gradebook, lab.name)
        sheet = _Sheet(gradebook, lab)
    everyone = submitters | sheet.people.keys()
    everyone -= set(course.directory.student_id_exclude.split(","))
    practising = all(name.startswith(PRACTICE_PREFIX) for name in submitters)
    everyone = {
        name
        for name in everyone
        if not name.startswith(PRACTICE_PREFIX) or (practising and name in submitters)
    }
    late = late_notes(course, lab.name)
    found = []
    for student in sorted(everyone if students is None else everyone.intersection(students)):
        standing = sheet.blank(student)
        record = sheet.records.get(student)
        if student in submitters and (change := _change_since(record, course, lab, student)):
            standing.status = Status.NEEDS_REVIEW
            standing.notes = [
                Note(NoteKind.NOT_GRADED, f"{change} Staff run `grader grade {lab.name}`.", review=True)
            ]
        elif record:
            sheet.fill(standing, record, late.get(student), not handed_in(course, lab.name, student).is_clear)
        found.append(standing)
    return found


def _change_since(record: Record | None, course: Course, lab: Lab, student: str) -> str:
    """Why the stored scores do not count, if they are for other work or another master."""
    if record is None:
        return "This submission has not been graded yet."
    folder = course.folder("submitted", lab.name, student)
    if record.basis["submission"] != submission_digest(folder, course.directory.ignore):
        return "The submission has changed since it was graded."
    return "The lab has changed since this was graded." if record.basis["master"] != lab.digest else ""


def _with_time_note(notes: list[Note], unclear_time: bool) -> list[Note]:
    """Editing the timestamp makes no result stale, so what grading said of it may be out of date."""
    others = [note for note in notes if not note.text.startswith(TIMESTAMP_FILE)]
    if unclear_time and others == notes:
        text = f"{TIMESTAMP_FILE} no longer holds a clear time. Staff set it with `grader late --at`."
        return [*notes, Note(NoteKind.LATENESS_UNKNOWN, text, review=True)]
    return notes if unclear_time else others


class _Sheet:
    """A lab's part of the gradebook, read in a few queries."""

    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        self.lab = lab
        connection = gradebook.db.connection()
        self.records = read_records(connection, lab.name)
        self.due = due_date(gradebook.db(), lab.name)
        self.people = {row.id: row for row in connection.execute(select(api.Student.__table__))}
        grade = api.Grade
        columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
        self.grades = {
            tuple(row[:3]): row[3:] for row in connection.execute(per_student(grade, lab.name, *columns))
        }
        self.comments: dict[str, dict[CellKey, str]] = defaultdict(dict)
        written = api.Comment.manual_comment
        for student, name, grade_id, text in connection.execute(
            per_student(api.Comment, lab.name, written).where(written != "")
        ):
            self.comments[student][name, grade_id] = text
        self.notebooks: dict[str, list[Any]] = defaultdict(list)
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        for row in connection.execute(
            select(submitted.student_id, submitted.timestamp, submitted.extension)
            .add_columns(notebook.flagged, notebook.late_submission_penalty)
            .join(submitted.notebooks)
            .join(submitted.assignment)
            .where(api.Assignment.name == lab.name)
        ):
            self.notebooks[row.student_id].append(row)

    def blank(self, student: str) -> Standing:
        person = self.people.get(student)
        first, last, email, lms_id = (
            getattr(person, name, None) or "" for name in ("first_name", "last_name", "email", "lms_user_id")
        )
        marks = [Mark(notebook.name, cell) for notebook, cell in self.lab.graded()]
        return Standing(student, first, last, email, lms_id, self.lab.max_score, marks)

    def fill(self, standing: Standing, record: Record, late: Note | None, unclear_time: bool) -> None:
        rows = self.notebooks[standing.student]
        flagged = any(row.flagged for row in rows)
        # Lowering the flag is how a TA says that they have looked.
        standing.notes = [Note(note.kind, note.text, note.review and flagged) for note in record.notes]
        if rows and rows[0].timestamp:
            standing.timestamp = rows[0].timestamp
            if self.due:
                lateness = rows[0].timestamp - self.due - (rows[0].extension or timedelta())
                standing.seconds_late = max(0, lateness.total_seconds())
        if record.failure:
            standing.status = record.failure
            return
        if flagged and not record.review_notes:
            standing.notes.append(
                Note(NoteKind.FLAGGED, "Staff flagged this in formgrader for another look.", review=True)
            )
        standing.notes = _with_time_note(standing.notes, unclear_time) + ([late] if late else [])
        standing.comments = self.comments[standing.student]
        suspect = flagged and not all(
            note.text.startswith(_NO_BEARING_ON_CHECKS) for note in record.review_notes
        )
        standing.marks = [self.mark(standing, record, mark, suspect) for mark in standing.marks]
        standing.penalty = sum(row.late_submission_penalty or 0 for row in rows)
        unscored = [mark for mark in standing.marks if mark.score is None]
        if not unscored:
            standing.score = round(sum(mark.score or 0 for mark in standing.marks) - standing.penalty, 9)
        if any(mark.verdict and mark.verdict.outcome is Outcome.GRADER_ERROR for mark in unscored):
            standing.status = Status.GRADER_ERROR
        elif any(note.review for note in standing.notes):
            standing.status = Status.NEEDS_REVIEW
        else:
            standing.status = Status.NEEDS_MARKING if unscored else Status.GRADED

    def mark(self, standing: Standing, record: Record, blank: Mark, suspect: bool) -> Mark:
        cell, key = blank.cell, (standing.student, blank.notebook, blank.cell.grade_id)
        automatic, manual, extra, needs_look = self.grades.get(key, (None, None, None, True))
        verdict = record.verdicts.get(key[1:])
        score, doubt = automatic if manual is None else manual, ""
        if manual is not None and not 0 <= manual <= (cell.points or 0):
            score, doubt = None, f"the mark {manual:g} is outside 0 to the maximum, {cell.points:g}"
        elif manual is not None and needs_look:
            doubt = "the answer changed after it was marked; the mark is kept"
        elif score is None and verdict and verdict.outcome is Outcome.NOT_RUN:
            doubt = "the check did not run, since the notebook ran out of time"
        if doubt:
            standing.notes.append(Note(NoteKind.MARK_OUTDATED, f"{cell.grade_id}: {doubt}.", review=True))
        total = None if score is None else score + (extra or 0)
        in_doubt = suspect and manual is None and score is not None and score < (cell.points or 0)
        return Mark(blank.notebook, cell, total, manual is not None, verdict, in_doubt)


def accept(course: Course, lab: Lab, student: str) -> None:
    """A TA has looked: lower the student's flag, and confirm marks whose answers have changed."""
    with open_gradebook(course) as gradebook:
        try:
            notebooks = gradebook.find_submission(lab.name, student).notebooks
        except api.MissingEntry:
            raise UserError(
                f"{student} has no graded work for {lab.name}. See `grader status {lab.name}`."
            ) from None
        for notebook in notebooks:
            notebook.flagged = False
            marked = update(api.Grade).where(
                api.Grade.notebook_id == notebook.id, api.Grade.manual_score.is_not(None)
            )
            gradebook.db.execute(marked.values(needs_manual_grade=False))
        gradebook.db.commit()
