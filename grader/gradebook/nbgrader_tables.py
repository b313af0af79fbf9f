"""Finding a student's rows in nbgrader's own tables."""

from collections.abc import Collection
from typing import Any

from nbgrader import api
from sqlalchemy import ColumnElement, Connection, Select, select, true, update

Only = Collection[str] | None  # some students, or None for all
Query = Select[*tuple[Any, ...]]


def among(column: Any, students: Only) -> ColumnElement[bool]:
    return true() if students is None else column.in_(list(students))


def per_student(table: Any, lab_name: str, *columns: Any, students: Only = None) -> Query:
    """Rows of student, notebook, grade_id and `columns`, from nbgrader's Grade or Comment."""
    return (
        select(api.SubmittedAssignment.student_id, api.Notebook.name, api.BaseCell.name, *columns)
        .select_from(table)
        .join(api.BaseCell, table.cell_id == api.BaseCell.id)
        .join(api.Notebook, api.BaseCell.notebook_id == api.Notebook.id)
        .join(api.SubmittedNotebook, table.notebook_id == api.SubmittedNotebook.id)
        .join(api.SubmittedAssignment, api.SubmittedNotebook.assignment_id == api.SubmittedAssignment.id)
        .join(api.Assignment, api.SubmittedAssignment.assignment_id == api.Assignment.id)
        .where(api.Assignment.name == lab_name, among(api.SubmittedAssignment.student_id, students))
    )


def per_submission(lab_name: str, *columns: Any, students: Only = None) -> Query:
    """Rows of student and `columns`, from nbgrader's SubmittedAssignment."""
    return (
        select(api.SubmittedAssignment.student_id, *columns)
        .select_from(api.SubmittedAssignment)
        .join(api.SubmittedAssignment.assignment)
        .where(api.Assignment.name == lab_name, among(api.SubmittedAssignment.student_id, students))
    )


def per_notebook(lab_name: str, *columns: Any, students: Only = None) -> Query:
    """The same, from SubmittedNotebook."""
    return per_submission(lab_name, *columns, students=students).join(api.SubmittedAssignment.notebooks)


def notebook_ids(connection: Connection, lab_name: str, student: str) -> dict[str, str]:
    """The ids of the student's submitted notebooks, by the id of the master's."""
    table = api.SubmittedNotebook
    rows = connection.execute(per_notebook(lab_name, table.notebook_id, table.id, students=[student]))
    return {master: own for _, master, own in rows}


def set_flag(connection: Connection, notebooks: Collection[str], flagged: bool) -> None:
    """Formgrader's flag. While it is up, the stored reasons for review still await a TA."""
    table = api.SubmittedNotebook
    connection.execute(update(table).where(table.id.in_(notebooks)).values(flagged=flagged))
