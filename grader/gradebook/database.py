"""Open nbgrader's gradebook, and keep its picture of a lab the same as the master."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import delete, event, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from grader.course.settings import Course
from grader.gradebook.schema import HISTORY, RECORDS, RETIRED, create_tables
from grader.model.lab import Lab, Notebook, Role
from grader.util.errors import UserError

# What a TA enters, by kind of row.
_BY_HAND = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}


def _newest_migration() -> str | None:
    from alembic.script import ScriptDirectory

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()


# For each new gradebook nbgrader would run the `alembic` program, which takes a second and must be on PATH.
api.get_alembic_version = _newest_migration


@contextmanager
def reporting_errors(course: Course) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise UserError(
            f"{course.db_url.removeprefix('sqlite:///')}: {error.orig}. Nothing was left half written. "
            "Free some disk space or, for an older nbgrader's gradebook, run `nbgrader db upgrade`, "
            "then try again."
        ) from error


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    with reporting_errors(course), api.Gradebook(course.db_url, course.directory.course_id) as gradebook:
        if gradebook.engine.name == "sqlite":  # wait for formgrader, or for the grading of another lab
            event.listen(
                gradebook.engine, "checkout", lambda link, *_: link.execute("PRAGMA busy_timeout = 60000")
            )
        create_tables(gradebook.db.connection())
        gradebook.db.commit()
        yield gradebook


def sync_lab(gradebook: api.Gradebook, lab: Lab) -> None:
    """Add, change and remove cells in one transaction, which nbgrader refuses once there are submissions."""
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
    session.commit()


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
    stored = {(type(each), each.name): each for each in [*row._base_cells, *row.source_cells]}
    for key in stored.keys() - wanted.keys():
        _retire(session, lab, stored[key])
    session.flush()
    for (table, name), fields in wanted.items():
        if (table, name) in stored:
            for field, value in fields.items():
                setattr(stored[table, name], field, value)
        else:
            added = table(name=name, notebook=row, **fields)
            session.add(added)
            _add_rows_of_students(session, lab, added)


def row_kinds(cell: Any) -> list[str]:
    """The rows that each student has for a cell of nbgrader's."""
    kinds = {api.GradeCell: ["grade"], api.SolutionCell: ["comment"], api.TaskCell: ["grade", "comment"]}
    return kinds.get(type(cell), [])


def _retire(session: Session, lab: Lab, cell: Any) -> None:
    for kind in row_kinds(cell):
        for entry in getattr(cell, f"{kind}s"):
            fields = {field: getattr(entry, field) for field in _BY_HAND[kind]}
            if any(value is not None for value in fields.values()):
                key = _retired_key(lab, cell, entry.notebook, kind)
                session.execute(delete(RETIRED).filter_by(**key))
                session.execute(RETIRED.insert().values(**key, fields=fields))
            session.delete(entry)
    session.delete(cell)


def _add_rows_of_students(session: Session, lab: Lab, cell: Any) -> None:
    for kind in row_kinds(cell):
        for submitted in cell.notebook.submissions:
            key = _retired_key(lab, cell, submitted, kind)
            fields = session.scalar(select(RETIRED.c.fields).filter_by(**key)) or {}
            session.execute(delete(RETIRED).filter_by(**key))
            if kind == "grade":
                unmarked = fields.get("manual_score") is None
                session.add(api.Grade(cell=cell, notebook=submitted, needs_manual_grade=unmarked, **fields))
            else:
                session.add(api.Comment(cell=cell, notebook=submitted, **fields))


def _retired_key(lab: Lab, cell: Any, submitted: api.SubmittedNotebook, kind: str) -> dict[str, str]:
    student = submitted.assignment.student_id
    return {
        "lab": lab.name,
        "student": student,
        "notebook": cell.notebook.name,
        "grade_id": cell.name,
        "kind": kind,
    }


def forget(course: Course, lab_name: str, students: Iterable[str]) -> None:
    """Remove all trace of these students' work on a lab, and of the students if they have no other."""
    with open_gradebook(course) as gradebook:
        session = gradebook.db()
        for name in students:
            course.recording(lab_name, name).unlink(missing_ok=True)
            for table in (RECORDS, HISTORY, RETIRED):
                session.execute(delete(table).filter_by(lab=lab_name, student=name))
            student = session.get(api.Student, name)
            doomed = [each for each in student.submissions if each.name == lab_name] if student else []
            if student and len(doomed) == len(student.submissions):
                session.delete(student)
            for submission in doomed:
                for notebook in submission.notebooks:
                    for entry in [*notebook.grades, *notebook.comments, notebook]:
                        session.delete(entry)
                session.delete(submission)
        session.commit()
