"""Settling a review."""

from grader.course.settings import Course
from grader.gradebook.database import writing
from grader.gradebook.lateness import DueDates, TimeProblem, record_settlement
from grader.gradebook.marks import current_marks, give_marks
from grader.gradebook.nbgrader_tables import notebook_ids, set_flag
from grader.gradebook.sync import update_copies
from grader.gradebook.works import read_works
from grader.util.errors import UserError


def accept(course: Course, lab_name: str, students: list[str], author: str) -> None:
    """`author` has looked: the scores stand as they are, and so do marks whose answers have changed."""
    with writing(course) as connection:
        works = read_works(connection, lab_name, students)
        marks = current_marks(connection, lab_name, works, students)
        dates = DueDates(course, connection, lab_name, students)
        for student in students:
            if student not in works or not notebook_ids(connection, lab_name, student):
                raise UserError(
                    f"{student} has no graded work for {lab_name}. See `grader status {lab_name}`."
                )
            work = works[student]
            for member in work.students:
                set_flag(connection, notebook_ids(connection, lab_name, member).values(), False)
            outdated = [mark for mark in marks[student].values() if mark.is_outdated(work.result.answers)]
            give_marks(connection, lab_name, work, outdated, author)
            if digest := dates.lateness(student, work.folder).unclear_timestamp:
                record_settlement(
                    connection, lab_name, work.folder, TimeProblem.UNCLEAR_TIMESTAMP, digest, 0, author
                )
        update_copies(course, connection, lab_name)
