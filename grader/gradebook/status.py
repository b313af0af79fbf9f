"""Where students stand on a lab: the one query behind every command, table and page.

It writes nothing, needs no working directory, and is safe in threads.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from nbgrader import api
from sqlalchemy import Connection, select

from grader.course.late_policy import LatePolicy
from grader.course.settings import Course
from grader.gradebook.database import reading
from grader.gradebook.doubts import flagged_students, is_in_doubt
from grader.gradebook.history import Regrade, read_regrades
from grader.gradebook.lateness import DueDates
from grader.gradebook.marks import Mark, MarkKind, current_marks, recorded_marks
from grader.gradebook.nbgrader_tables import Only, among
from grader.gradebook.submitters import practice_students, submitters
from grader.gradebook.works import Work, read_works
from grader.model.lab import Cell, Lab
from grader.model.notes import Note, NoteKind
from grader.model.results import CellKey, Result
from grader.model.verdicts import Outcome, Status, Verdict
from grader.submissions.gathering import submission_digest


@dataclass(frozen=True)
class CellScore:
    notebook: str
    cell: Cell
    score: float | None = None  # a TA's mark over the automatic score, plus extra credit
    verdict: Verdict | None = None
    mark: Mark | None = None
    in_doubt: bool = False  # see `doubts`

    @property
    def key(self) -> CellKey:
        return self.notebook, self.cell.grade_id

    @property
    def by_hand(self) -> bool:
        return self.mark is not None and self.mark.points is not None


@dataclass
class Standing:
    student: str
    first_name: str
    last_name: str
    is_practice: bool
    folder: str  # the student id under which the work's files lie
    max_score: float
    cells: list[CellScore]
    status: Status = Status.MISSING
    notes: list[Note] = field(default_factory=list)
    timestamp: datetime | None = None
    late_by: timedelta = timedelta()
    penalty: float = 0
    score: float | None = None  # after the penalty; None unless every cell has a score
    comments: dict[CellKey, str] = field(default_factory=dict)  # also on answers that carry no points

    @property
    def finished(self) -> bool:
        return self.status is Status.GRADED

    @property
    def in_doubt(self) -> bool:
        return any(each.in_doubt for each in self.cells)

    @property
    def is_ungraded(self) -> bool:
        """The grader could not finish its own part of this work."""
        undecided = any(
            each.cell.is_automatic and each.score is None and not each.by_hand for each in self.cells
        )
        failed = self.status in (Status.UNREADABLE, Status.GRADER_ERROR)
        return failed or (undecided and self.status is not Status.MISSING)

    def without_scores_in_doubt(self) -> "Standing":
        """For a table or a page, where a score in doubt would be taken for a real zero."""
        cells = [replace(each, score=None) if each.in_doubt else each for each in self.cells]
        return replace(self, cells=cells, score=None, penalty=0) if self.in_doubt else self


@dataclass(frozen=True)
class History:
    regrades: list[Regrade]
    marks: dict[str, list[Mark]]  # by student, oldest first


def standings(course: Course, lab: Lab, students: Only = None) -> list[Standing]:
    """Everyone on the roster or who handed something in, or only `students`, by id."""
    with reading(course) as connection:
        snapshot = _Snapshot(course, connection, lab, students)
    return [snapshot.standing(student) for student in snapshot.class_list(students)]


def history(course: Course, lab_name: str, students: Only = None) -> History:
    with reading(course) as connection:
        return History(
            read_regrades(connection, lab_name, students), recorded_marks(connection, lab_name, students)
        )


class _Snapshot:
    """A lab's part of the gradebook. Files are read afterwards, so that no writer waits for that."""

    def __init__(self, course: Course, connection: Connection, lab: Lab, students: Only) -> None:
        self.course, self.lab, self.policy = course, lab, LatePolicy(course)
        self.works = read_works(connection, lab.name, students)
        self.marks = current_marks(connection, lab.name, self.works, students)
        self.dates = DueDates(course, connection, lab.name, students)
        self.practice = practice_students(connection)
        person = api.Student
        names = select(person.id, person.first_name, person.last_name).where(among(person.id, students))
        self.names = {
            student: (first or "", last or "") for student, first, last in connection.execute(names)
        }
        self.flagged = flagged_students(connection, lab.name, students)
        self.submitters = set(submitters(course, lab.name, self.practice))

    def class_list(self, students: Only) -> list[str]:
        everyone = (self.names.keys() - self.practice - {*self.course.excluded}) | self.submitters
        return sorted(everyone if students is None else everyone.intersection(students))

    def standing(self, student: str) -> Standing:
        work = self.works.get(student)
        folder = work.folder if work else student
        cells = [CellScore(notebook.name, cell) for notebook, cell in self.lab.graded()]
        first, last = self.names.get(student, ("", ""))
        standing = Standing(student, first, last, student in self.practice, folder, self.lab.max_score, cells)
        if text := self._why_not_graded(work, folder):
            standing.status = Status.NEEDS_REVIEW
            standing.notes = [Note(NoteKind.NOT_GRADED, text, review=True)]
        elif work and work.inputs:
            self._fill(standing, work.result)
        return standing

    def _why_not_graded(self, work: Work | None, folder: str) -> str:
        command = f"`grader grade {self.lab.name}`"
        if folder in self.submitters:
            change = self._change_since_grading(work)
            return change and f"{change} Staff run {command}."
        # Scores outlive files that were archived, but only for the master that gave them.
        if work and work.inputs and work.inputs.master != self.lab.digest:
            return (
                "The lab has changed since this was graded, and its files are gone from submitted/. "
                f"Staff put them back and run {command}."
            )
        return ""

    def _change_since_grading(self, work: Work | None) -> str:
        """Why the stored scores do not count, if they are for other files or another master."""
        if work is None or work.inputs is None:
            return "This submission has not been graded yet."
        folder = self.course.folder("submitted", self.lab.name, work.folder)
        if work.inputs.submission != submission_digest(folder, self.course.directory.ignore):
            return "The submission has changed since it was graded."
        return "The lab has changed since this was graded." if work.inputs.master != self.lab.digest else ""

    def _fill(self, standing: Standing, result: Result) -> None:
        student = standing.student
        flagged, lateness = student in self.flagged, self.dates.lateness(student, standing.folder)
        # Lowering the flag is how a TA says that they have looked.
        standing.notes = [replace(note, review=note.review and flagged) for note in result.notes]
        standing.timestamp, standing.late_by = lateness.handed_in, lateness.late_by
        if result.failure:
            standing.status = result.failure
            return
        if flagged and not result.review_reasons:
            text = "Staff flagged this in formgrader for another look."
            standing.notes.append(Note(NoteKind.FLAGGED, text, review=True))
        standing.notes += lateness.notes(self.policy)
        marks = self.marks[student]
        standing.comments = {
            mark.key: mark.comment for mark in marks.values() if mark.comment and mark.key in self.lab.keys
        }
        automatic = result.scores(self.lab)
        for position, blank in enumerate(standing.cells):
            key = blank.key
            scored = replace(blank, verdict=result.verdicts.get(key), mark=marks.get((key, MarkKind.GRADE)))
            suspect = flagged and is_in_doubt(result, key, automatic[key], blank.cell.points or 0)
            standing.cells[position] = _with_score(scored, automatic[key], suspect)
            standing.notes += _cell_notes(standing.cells[position], result)
        self._add_up(standing)

    def _add_up(self, standing: Standing) -> None:
        by_notebook: dict[str, float] = defaultdict(float)
        for each in standing.cells:
            by_notebook[each.notebook] += each.score or 0
        penalties = (
            self.policy.penalty(standing.student, score, standing.late_by) for score in by_notebook.values()
        )
        standing.penalty = sum(filter(None, penalties))
        unscored = [each for each in standing.cells if each.score is None]
        if not unscored:
            standing.score = round(sum(by_notebook.values()) - standing.penalty, 9)
        if any(each.verdict and each.verdict.outcome is Outcome.GRADER_ERROR for each in unscored):
            standing.status = Status.GRADER_ERROR
        elif any(note.review for note in standing.notes):
            standing.status = Status.NEEDS_REVIEW
        else:
            standing.status = Status.NEEDS_MARKING if unscored else Status.GRADED


def _with_score(scored: CellScore, automatic: float | None, suspect: bool) -> CellScore:
    mark, most = scored.mark, scored.cell.points or 0
    if mark and mark.points is not None:
        score, in_doubt = mark.points if 0 <= mark.points <= most else None, False
    else:
        score, in_doubt = automatic, suspect
    extra = mark.extra_credit if mark else None
    return replace(scored, score=None if score is None else score + (extra or 0), in_doubt=in_doubt)


def _cell_notes(scored: CellScore, result: Result) -> list[Note]:
    mark, cell = scored.mark, scored.cell
    if mark and mark.points is not None and scored.score is None:
        kind, text = (
            NoteKind.MARK_OUT_OF_RANGE,
            f"the mark {mark.points:g} is outside 0 to the maximum, {cell.points:g}",
        )
    elif mark and mark.is_outdated(result.answers):
        kind, text = NoteKind.MARK_OUTDATED, "the answer changed after it was marked; the mark is kept"
    elif scored.score is None and scored.verdict and scored.verdict.outcome is Outcome.NOT_RUN:
        kind, text = NoteKind.CHECK_NOT_RUN, "the check did not run, since the notebook ran out of time"
    else:
        return []
    return [Note(kind, f"{cell.grade_id}: {text}.", review=True)]
