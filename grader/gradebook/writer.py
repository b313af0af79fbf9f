"""Write a result into the gradebook, whole or not at all. What staff entered is never touched."""

from collections.abc import Collection, Mapping
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, bindparam, select, update

from grader.gradebook.database import transaction
from grader.gradebook.doubts import copy_doubts, is_suspect, suspect_scores
from grader.gradebook.history import Change, Reason, record_regrade
from grader.gradebook.labs import mark_kinds, marked_cells
from grader.gradebook.marks import (
    Mark,
    MarkKind,
    Marks,
    fill_in_answers,
    record_nbgraders_marks,
    recorded_marks,
)
from grader.gradebook.nbgrader_tables import notebook_ids, per_student, set_flag
from grader.gradebook.works import Inputs, Work, find_or_add_work, read_works, store_result
from grader.model.lab import Lab
from grader.model.results import BLANK, CellKey, Result, Scores

_TABLES = {MarkKind.GRADE: api.Grade.__table__, MarkKind.COMMENT: api.Comment.__table__}
_UPDATES = {
    kind: update(table).where(
        table.c.notebook_id == bindparam("the_notebook"), table.c.cell_id == bindparam("the_cell")
    )
    for kind, table in _TABLES.items()
}


def nbgraders_scores(connection: Connection, lab_name: str) -> dict[str, Scores]:
    """The automatic scores in nbgrader's tables, which its own autograder may have put there."""
    scores: dict[str, Scores] = {}
    for student, notebook, cell, score in connection.execute(
        per_student(api.Grade, lab_name, api.Grade.auto_score)
    ):
        scores.setdefault(student, {})[notebook, cell] = score
    return scores


def copied_scores(connection: Connection, lab_name: str) -> dict[str, Scores]:
    """Those, with the scores in doubt put back."""
    scores = nbgraders_scores(connection, lab_name)
    for each in suspect_scores(connection, lab_name):
        if each.copied is None:  # it is only withheld there, so getting it again is no change
            scores[each.student][each.key] = each.score
    return scores


class ResultWriter:
    def __init__(self, gradebook: api.Gradebook, lab: Lab) -> None:
        """The gradebook must be in step with the master: see `sync_lab`."""
        self.gradebook, self.lab = gradebook, lab
        assignment = gradebook.find_assignment(lab.name)
        self.assignment_id = assignment.id
        self.notebook_ids = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self.cell_ids = {
            ((notebook.name, cell.name), kind): cell.id
            for notebook in assignment.notebooks
            for cell in marked_cells(notebook)
            for kind in mark_kinds(cell)
        }
        gradebook.db.commit()

    def save(
        self,
        result: Result,
        inputs: Inputs,
        reasons: list[Reason],
        changed: list[Change],
        marked_answers: Mapping[CellKey, str],
        others: Collection[str] = (),
    ) -> None:
        """`marked_answers` are what any marks from before our first grading were given to.

        The work also counts for the students in `others`.
        """
        lab_name, folder = self.lab.name, result.student
        with transaction(self.gradebook) as connection:
            record_nbgraders_marks(connection, lab_name, [folder])
            find_or_add_work(connection, lab_name, folder, others)
            earlier = read_works(connection, lab_name, [folder])[folder]
            fill_in_answers(connection, earlier.id, {**result.answers, **marked_answers})
            store_result(connection, earlier.id, inputs, result)
            record_regrade(connection, earlier.id, reasons, changed)
            marks = {
                (each.key, each.kind): each for each in recorded_marks(connection, lab_name, [folder])[folder]
            }
            for student in earlier.students:
                if notebooks := self._notebooks(connection, student, may_add=not result.failure):
                    self._copy(connection, notebooks, result, marks)
                    if (flagged := _new_flag(earlier, inputs, result)) is not None:
                        set_flag(connection, notebooks.values(), flagged)
            if is_suspect(result):
                copy_doubts(connection, lab_name, earlier.students)

    def _notebooks(self, connection: Connection, student: str, may_add: bool) -> dict[str, str]:
        """The ids of the student's notebooks, by name. A failure adds none: it would look like a zero."""
        if connection.scalar(select(api.Student.id).filter_by(id=student)) is None:
            connection.execute(api.Student.__table__.insert(), {"id": student})
        if found := notebook_ids(connection, self.lab.name, student):
            return {name: found[master] for name, master in self.notebook_ids.items()}
        if not may_add:
            return {}
        owner = {"assignment_id": self.assignment_id, "student_id": student}
        if (submission := connection.scalar(select(api.SubmittedAssignment.id).filter_by(**owner))) is None:
            submission = api.new_uuid()
            connection.execute(api.SubmittedAssignment.__table__.insert(), owner | {"id": submission})
        notebooks = {name: api.new_uuid() for name in self.notebook_ids}
        rows = [
            {"id": own, "assignment_id": submission, "notebook_id": self.notebook_ids[name]}
            for name, own in notebooks.items()
        ]
        connection.execute(api.SubmittedNotebook.__table__.insert(), rows)
        for kind, table in _TABLES.items():
            cells = [(key, cell) for (key, each), cell in self.cell_ids.items() if each is kind]
            if rows := [{"notebook_id": notebooks[key[0]], "cell_id": cell} for key, cell in cells]:
                connection.execute(table.insert(), rows)
        return notebooks

    def _copy(self, connection: Connection, notebooks: dict[str, str], result: Result, marks: Marks) -> None:
        scores = result.scores(self.lab)
        rows: dict[MarkKind, list[dict[str, Any]]] = {}
        for (key, kind), cell in self.cell_ids.items():
            mark = marks.get((key, kind)) or Mark(*key, kind)
            row = {"the_notebook": notebooks[key[0]], "the_cell": cell, **mark.content}
            if kind is MarkKind.GRADE:
                waits = scores[key] is None if mark.points is None else mark.is_outdated(result.answers)
                row |= {"auto_score": scores[key], "needs_manual_grade": waits}
            else:
                row["auto_comment"] = "No response." if result.answers.get(key) == BLANK else None
            rows.setdefault(kind, []).append(row)
        for kind, each in rows.items():
            connection.execute(_UPDATES[kind], each)


def _new_flag(earlier: Work, inputs: Inputs, result: Result) -> bool | None:
    """Up for a new reason to review, and down once none is left. Otherwise it stays as staff set it."""
    same_files = earlier.inputs is not None and earlier.inputs.submission == inputs.submission
    if result.review_reasons - (earlier.result.review_reasons if same_files else set()):
        return True
    return False if earlier.result.review_reasons and not result.review_reasons else None
