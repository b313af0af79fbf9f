"""What staff gave to an answer, who gave it, when, and to which version of the answer.

Each mark is a row that is never deleted, and nbgrader's tables show the latest. Where they show something
else, one of nbgrader's own tools has given a newer mark, which counts at once and is recorded when found.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, null, select, update

from grader.gradebook.nbgrader_tables import Only, among, per_student
from grader.gradebook.schema import MARKS, MEMBERS
from grader.gradebook.works import Work, find_or_add_work, read_works
from grader.model.results import CellKey
from grader.util.times import utc_now


class MarkKind(StrEnum):
    """Named after nbgrader's two tables."""

    GRADE = "grade"
    COMMENT = "comment"


@dataclass(frozen=True)
class Mark:
    notebook: str
    grade_id: str
    kind: MarkKind
    points: float | None = None
    extra_credit: float | None = None
    comment: str | None = None
    answer: str | None = None  # the hash of the answer that it was given to, if that is known
    author: str | None = None  # None if it was found in nbgrader's tables
    time: datetime | None = None  # None until it is recorded

    @property
    def key(self) -> CellKey:
        return self.notebook, self.grade_id

    @property
    def content(self) -> dict[str, Any]:
        """By the names of nbgrader's columns."""
        if self.kind is MarkKind.COMMENT:
            return {"manual_comment": self.comment}
        return {"manual_score": self.points, "extra_credit": self.extra_credit}

    def is_outdated(self, answers: Mapping[CellKey, str]) -> bool:
        """Whether its points were given to another answer than the one in `answers`."""
        return self.points is not None and self.answer not in (None, answers.get(self.key, self.answer))


Marks = dict[tuple[CellKey, MarkKind], Mark]
_FIELDS = [MARKS.c[each.name] for each in fields(Mark)]


def recorded_marks(connection: Connection, lab_name: str, students: Only = None) -> dict[str, list[Mark]]:
    """Every mark so far, oldest first, by student. Those of cells that have left the master are here too."""
    found = defaultdict(list)
    for student, notebook, grade_id, kind, *rest in connection.execute(
        select(MEMBERS.c.student, *_FIELDS)
        .join_from(MEMBERS, MARKS, MEMBERS.c.work == MARKS.c.work)
        .where(MEMBERS.c.lab == lab_name, among(MEMBERS.c.student, students))
        .order_by(MARKS.c.id)
    ):
        found[student].append(Mark(notebook, grade_id, MarkKind(kind), *rest))
    return found


def current_marks(
    connection: Connection, lab_name: str, works: Mapping[str, Work], students: Only = None
) -> dict[str, Marks]:
    """The latest on each cell, by student."""
    students = None if students is None else {*students, *works}
    recorded = {
        student: {(mark.key, mark.kind): mark for mark in marks}
        for student, marks in recorded_marks(connection, lab_name, students).items()
    }
    current: dict[str, Marks] = defaultdict(dict, {student: {**marks} for student, marks in recorded.items()})
    grade, comment = api.Grade, api.Comment
    tables = {
        MarkKind.GRADE: (grade, (grade.needs_manual_grade, grade.manual_score, grade.extra_credit, null())),
        MarkKind.COMMENT: (comment, (null(), null(), null(), comment.manual_comment)),
    }
    for kind, (table, columns) in tables.items():
        for student, notebook, grade_id, awaits_a_look, *content in connection.execute(
            per_student(table, lab_name, *columns, students=students)
        ):
            key, work = (notebook, grade_id), works.get(student)
            before = recorded.get(student, {}).get((key, kind))
            if before is None and content == [None, None, None]:
                continue
            answers = work.result.answers if work else {}
            shown = replace(Mark(*key, kind, *content), answer=answers.get(key))
            # Saving the same points again is how a TA confirms them in formgrader.
            confirmed = before and before.is_outdated(answers) and not awaits_a_look
            if before is None or before.content != shown.content or confirmed:
                for member in work.students if work else [student]:
                    current[member][key, kind] = shown
    return current


def record_marks(connection: Connection, work: int, marks: Iterable[Mark], author: str | None) -> None:
    given = {"work": work, "author": author, "time": utc_now()}
    if rows := [asdict(mark) | given for mark in marks]:
        connection.execute(MARKS.insert(), rows)


def give_marks(
    connection: Connection, lab_name: str, work: Work, marks: list[Mark], author: str | None
) -> None:
    """Give `marks` to the work's present answers, and show them in nbgrader's rows of all its students."""
    marks = [replace(mark, answer=work.result.answers.get(mark.key)) for mark in marks]
    record_marks(connection, work.id, marks, author)
    for kind, table in ((MarkKind.GRADE, api.Grade), (MarkKind.COMMENT, api.Comment)):
        given = {mark.key: mark for mark in marks if mark.kind is kind}
        rows = (
            connection.execute(per_student(table, lab_name, table.id, students=work.students))
            if given
            else ()
        )
        for _, notebook, grade_id, row in list(rows):
            if mark := given.get((notebook, grade_id)):
                values = mark.content
                if kind is MarkKind.GRADE:
                    values["needs_manual_grade"] = mark.points is None and api.Grade.auto_score.is_(None)
                connection.execute(update(table).filter_by(id=row).values(values))


def record_nbgraders_marks(
    connection: Connection, lab_name: str, students: Only = None, author: str | None = None
) -> None:
    """Call this before an answer changes or a cell is removed, while it is still clear what was marked."""
    works, done = read_works(connection, lab_name, students), set()
    for student, marks in current_marks(connection, lab_name, works, students).items():
        found = [mark for mark in marks.values() if mark.time is None]
        if found and student not in done:
            if student not in works:
                find_or_add_work(connection, lab_name, student)
                works |= read_works(connection, lab_name, [student])
            give_marks(connection, lab_name, works[student], found, author)
            done.update(works[student].students)


def fill_in_answers(connection: Connection, work: int, answers: Mapping[CellKey, str]) -> None:
    """Marks given before we had graded the work get the first answers that are known."""
    for row in connection.execute(select(MARKS).filter_by(work=work, answer=None)).all():
        answer = answers.get((row.notebook, row.grade_id))
        connection.execute(MARKS.update().filter_by(id=row.id).values(answer=answer))
