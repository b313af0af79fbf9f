"""Write a student's result into the gradebook, whole or not at all. What TAs entered is never touched."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, bindparam, case, delete, inspect, select, update

from grader.gradebook.database import row_kinds
from grader.gradebook.schema import HISTORY, RECORDS, Record
from grader.model.lab import Lab, Role
from grader.model.results import CellKey

Scores = dict[CellKey, float | None]
_STUDENT, _SUBMISSION, _NOTEBOOK, _GRADE, _COMMENT = (
    table.__table__
    for table in (api.Student, api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment)
)
_SET_GRADE = (
    update(_GRADE)
    .where(_GRADE.c.notebook_id == bindparam("the_notebook"), _GRADE.c.cell_id == bindparam("the_cell"))
    .values(
        auto_score=bindparam("score"),
        # Decided by the database, since a TA may have marked the cell a moment ago.
        needs_manual_grade=case(
            (_GRADE.c.manual_score.is_(None), bindparam("undecided")),
            (bindparam("changed"), True),
            else_=_GRADE.c.needs_manual_grade,
        ),
    )
)
_SET_COMMENT = (
    update(_COMMENT)
    .where(_COMMENT.c.notebook_id == bindparam("the_notebook"), _COMMENT.c.cell_id == bindparam("the_cell"))
    .values(auto_comment=bindparam("text"))
)


@dataclass(frozen=True)
class Change:
    notebook: str
    grade_id: str
    before: float | None
    after: float | None


def automatic_scores(lab: Lab, record: Record) -> Scores:
    scores: Scores = {}
    for notebook, cell in lab.graded():
        key = notebook.name, cell.grade_id
        if key in record.verdicts:
            scores[key] = record.verdicts[key].score(cell.points or 0)
        else:
            unanswered = cell.role is Role.MANUAL and not record.failure and record.answers.get(key) == ""
            scores[key] = 0.0 if unanswered else None
    return scores


def changes(before: Scores, after: Scores) -> list[Change]:
    return [
        Change(*key, before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def per_student(table: Any, lab_name: str, *columns: Any) -> Any:
    """A query for rows of student, notebook, grade_id and `columns`, from nbgrader's Grade or Comment."""
    return (
        select(api.SubmittedAssignment.student_id, api.Notebook.name, api.BaseCell.name, *columns)
        .select_from(table)
        .join(api.BaseCell, table.cell_id == api.BaseCell.id)
        .join(api.Notebook, api.BaseCell.notebook_id == api.Notebook.id)
        .join(api.SubmittedNotebook, table.notebook_id == api.SubmittedNotebook.id)
        .join(api.SubmittedAssignment, api.SubmittedNotebook.assignment_id == api.SubmittedAssignment.id)
        .join(api.Assignment, api.Notebook.assignment_id == api.Assignment.id)
        .where(api.Assignment.name == lab_name)
    )


def stored_scores(connection: Connection, lab_name: str) -> dict[str, Scores]:
    scores: dict[str, Scores] = {}
    if inspect(connection).has_table(_GRADE.name):
        for student, notebook, cell, score in connection.execute(
            per_student(api.Grade, lab_name, api.Grade.auto_score)
        ):
            scores.setdefault(student, {})[notebook, cell] = score
    return scores


class ScoreWriter:
    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        """The gradebook must be in step with the master: see `sync_lab`."""
        self.engine, self.lab = gradebook.engine, lab
        assignment = gradebook.find_assignment(lab.name)
        self.assignment_id = assignment.id
        self.notebook_ids = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self.cell_ids: dict[str, dict[CellKey, str]] = {"grade": {}, "comment": {}}
        for notebook in assignment.notebooks:
            for cell in notebook._base_cells:
                for kind in row_kinds(cell):
                    self.cell_ids[kind][notebook.name, cell.name] = cell.id
        gradebook.db.commit()

    def save(
        self,
        student: str,
        record: Record,
        earlier: Record | None,
        timestamp: datetime | None,
        changed: list[Change],
        reason: str,
    ) -> None:
        key = {"lab": self.lab.name, "student": student}
        with self.engine.begin() as connection:
            # A write first: the transaction then holds the lock for all that it reads.
            connection.execute(delete(RECORDS).filter_by(**key))
            connection.execute(RECORDS.insert().values(**key, record=record.to_json()))
            if changed:
                rows = [list(vars(change).values()) for change in changed]
                now = datetime.now(UTC).replace(tzinfo=None)
                connection.execute(HISTORY.insert().values(**key, time=now, reason=reason, changes=rows))
            if connection.scalar(select(_STUDENT.c.id).filter_by(id=student)) is None:
                connection.execute(_STUDENT.insert().values(id=student))
            owner = {"assignment_id": self.assignment_id, "student_id": student}
            submission = connection.scalar(select(_SUBMISSION.c.id).filter_by(**owner))
            if submission is None and record.failure:
                return  # in nbgrader's tables it could only look like a zero
            notebooks = self._rows(connection, submission, owner, timestamp)
            self._set_scores(connection, notebooks, record, earlier)
            _set_flag(connection, list(notebooks.values()), record, earlier)

    def _rows(
        self,
        connection: Connection,
        submission: str | None,
        owner: dict[str, str],
        timestamp: datetime | None,
    ) -> dict[str, str]:
        """The ids of the student's notebooks, by name. All their rows are made on first sight."""
        if submission:
            connection.execute(update(_SUBMISSION).filter_by(id=submission).values(timestamp=timestamp))
            found = select(_NOTEBOOK.c.notebook_id, _NOTEBOOK.c.id).filter_by(assignment_id=submission)
            ids = {row.notebook_id: row.id for row in connection.execute(found)}
            return {name: ids[master] for name, master in self.notebook_ids.items()}
        submission = api.new_uuid()
        connection.execute(_SUBMISSION.insert().values(id=submission, timestamp=timestamp, **owner))
        notebooks = {name: api.new_uuid() for name in self.notebook_ids}
        rows = [
            {"id": id, "assignment_id": submission, "notebook_id": self.notebook_ids[name]}
            for name, id in notebooks.items()
        ]
        connection.execute(_NOTEBOOK.insert(), rows)
        for kind, table in (("grade", _GRADE), ("comment", _COMMENT)):
            if rows := [
                {"notebook_id": notebooks[name], "cell_id": id}
                for (name, _), id in self.cell_ids[kind].items()
            ]:
                connection.execute(table.insert(), rows)
        return notebooks

    def _set_scores(
        self, connection: Connection, notebooks: dict[str, str], record: Record, earlier: Record | None
    ) -> None:
        marked_answers = earlier.answers if earlier else {}
        grades = [
            {
                "the_notebook": notebooks[key[0]],
                "the_cell": self.cell_ids["grade"][key],
                "score": score,
                "undecided": score is None,
                "changed": key in marked_answers and marked_answers[key] != record.answers.get(key),
            }
            for key, score in automatic_scores(self.lab, record).items()
        ]
        comments = [
            {
                "the_notebook": notebooks[key[0]],
                "the_cell": id,
                "text": "No response." if record.answers.get(key) == "" else None,
            }
            for key, id in self.cell_ids["comment"].items()
        ]
        for statement, rows in ((_SET_GRADE, grades), (_SET_COMMENT, comments)):
            if rows:
                connection.execute(statement, rows)


def _set_flag(connection: Connection, notebooks: list[str], record: Record, earlier: Record | None) -> None:
    """Raise formgrader's flag for a new reason to review. One that a TA has lowered stays down."""
    reasons_before = earlier.review_notes if earlier else []
    same_work = earlier is not None and earlier.basis.get("submission") == record.basis["submission"]
    if record.review_notes != reasons_before or (record.review_notes and not same_work):
        flag = (
            update(_NOTEBOOK).where(_NOTEBOOK.c.id.in_(notebooks)).values(flagged=bool(record.review_notes))
        )
        connection.execute(flag)
