"""Keep nbgrader's picture of a lab the same as the master."""

import json
from collections.abc import Collection
from typing import Any

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.settings import Course
from grader.gradebook.database import open_gradebook, transaction
from grader.gradebook.marks import Mark, MarkKind, record_nbgraders_marks, recorded_marks
from grader.gradebook.schema import CELL_RESULTS, MARKS, MEMBERS, REGRADES, WORKS
from grader.gradebook.works import read_works
from grader.model.lab import Lab, Notebook, Role

_KINDS = {
    api.GradeCell: [MarkKind.GRADE],
    api.SolutionCell: [MarkKind.COMMENT],
    api.TaskCell: [MarkKind.GRADE, MarkKind.COMMENT],
}


def sync_lab(gradebook: api.Gradebook, lab: Lab) -> None:
    """Add, change and remove cells in one transaction, which nbgrader refuses once there are submissions."""
    with transaction(gradebook) as connection:
        record_nbgraders_marks(connection, lab.name)
        _sync_notebooks(gradebook, lab)


def _sync_notebooks(gradebook: api.Gradebook, lab: Lab) -> None:
    session = gradebook.db()
    assignment = session.scalar(select(api.Assignment).filter_by(name=lab.name))
    if assignment is None:
        assignment = api.Assignment(name=lab.name, course_id=gradebook.course_id)
        session.add(assignment)
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    for notebook in lab.notebooks:
        row = stored.pop(notebook.name, None)
        if row is None:
            row = api.Notebook(name=notebook.name, assignment=assignment)
            session.add(row)
            session.add_all(
                [api.SubmittedNotebook(notebook=row, assignment=each) for each in assignment.submissions]
            )
        row.kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
        _sync_cells(session, lab, notebook, row)
    for row in stored.values():
        _sync_cells(session, lab, Notebook(row.name, (), {}), row)
        for doomed in [*row.submissions, row]:
            session.delete(doomed)


def _sync_cells(session: Session, lab: Lab, notebook: Notebook, row: api.Notebook) -> None:
    wanted: dict[tuple[type, str], dict[str, Any]] = {}
    for cell in notebook.cells:
        kind = "code" if cell.kind == "code" else "markdown"
        if cell.points is not None:
            graded = api.TaskCell if cell.role is Role.TASK else api.GradeCell
            wanted[graded, cell.grade_id] = {"max_score": cell.points, "cell_type": kind}
        if cell.is_answer:
            wanted[api.SolutionCell, cell.grade_id] = {}
        if cell.grade_id:
            checksum = cell.metadata["nbgrader"].get("checksum")
            source = {"cell_type": kind, "locked": cell.is_fixed, "source": cell.source, "checksum": checksum}
            wanted[api.SourceCell, cell.grade_id] = source
    stored = {(type(each), each.name): each for each in [*marked_cells(row), *row.source_cells]}
    for key in stored.keys() - wanted.keys():
        _remove_cell(session, stored[key])
    session.flush()
    for (table, name), fields in wanted.items():
        if (table, name) in stored:
            for field, value in fields.items():
                setattr(stored[table, name], field, value)
        else:
            added = table(name=name, notebook=row, **fields)
            session.add(added)
            _add_rows_of_students(session, lab, added)


def marked_cells(notebook: api.Notebook) -> list[Any]:
    return [*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells]


def mark_kinds(cell: Any) -> list[MarkKind]:
    """The rows that each student has for a cell of nbgrader's."""
    return _KINDS.get(type(cell), [])


def _remove_cell(session: Session, cell: Any) -> None:
    for kind in mark_kinds(cell):
        for entry in cell.grades if kind is MarkKind.GRADE else cell.comments:
            session.delete(entry)
    session.delete(cell)


def _add_rows_of_students(session: Session, lab: Lab, cell: Any) -> None:
    """A cell that returns to the master brings its marks back."""
    if not (mark_kinds(cell) and cell.notebook.submissions):
        return
    key = cell.notebook.name, cell.name
    works, recorded = (
        read_works(session.connection(), lab.name),
        recorded_marks(session.connection(), lab.name),
    )
    for submitted in cell.notebook.submissions:
        student = submitted.assignment.student_id
        for kind in mark_kinds(cell):
            earlier = [mark for mark in recorded[student] if (mark.key, mark.kind) == (key, kind)]
            mark = earlier[-1] if earlier else Mark(*key, kind)
            if kind is MarkKind.GRADE:
                waits = mark.points is None or mark.is_outdated(works[student].result.answers)
                session.add(
                    api.Grade(cell=cell, notebook=submitted, needs_manual_grade=waits, **mark.content)
                )
            else:
                session.add(api.Comment(cell=cell, notebook=submitted, **mark.content))


def forget(course: Course, lab_name: str, students: Collection[str]) -> None:
    """Remove all trace of these students' work on a lab, and of the students if they have no other."""
    with open_gradebook(course) as gradebook, transaction(gradebook) as connection:
        works = select(WORKS.c.id).where(WORKS.c.lab == lab_name, WORKS.c.folder.in_(students))
        doomed = connection.scalars(works).all()
        for table in (CELL_RESULTS, MARKS, REGRADES, MEMBERS):
            connection.execute(table.delete().where(table.c.work.in_(doomed)))
        connection.execute(WORKS.delete().where(WORKS.c.id.in_(doomed)))
        for name in students:
            course.recording(lab_name, name).unlink(missing_ok=True)
            if student := gradebook.db.get(api.Student, name):
                _remove_submissions(gradebook.db(), student, lab_name)


def _remove_submissions(session: Session, student: api.Student, lab_name: str) -> None:
    doomed = [each for each in student.submissions if each.name == lab_name]
    if len(doomed) == len(student.submissions):
        session.delete(student)
    for submission in doomed:
        for notebook in submission.notebooks:
            for entry in [*notebook.grades, *notebook.comments, notebook]:
                session.delete(entry)
        session.delete(submission)
