"""Who has handed in a lab, and who of them is only a practice student."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from grader.course.settings import Course
from grader.gradebook.database import reading
from grader.gradebook.schema import STUDENTS


def practice_students(connection: Connection) -> set[str]:
    return set(connection.scalars(select(STUDENTS.c.id).where(STUDENTS.c.is_practice)))


def add_practice_students(connection: Connection, names: Collection[str]) -> None:
    remove_practice_students(connection, names)
    connection.execute(STUDENTS.insert(), [{"id": name, "is_practice": True} for name in names])


def remove_practice_students(connection: Connection, names: Collection[str]) -> None:
    connection.execute(STUDENTS.delete().where(STUDENTS.c.id.in_(names)))


def submitters(course: Course, lab_name: str, practice: Collection[str] | None = None) -> list[str]:
    """The practice class steps aside once a real student has handed in. Pass `practice` if it is at hand."""
    if practice is None:
        with reading(course) as connection:
            practice = practice_students(connection)
    names = [name for name in course.students_in("submitted", lab_name) if name not in course.excluded]
    return [name for name in names if name not in practice] or names


def real_submitters(course: Course, lab_name: str) -> list[str]:
    with reading(course) as connection:
        practice = practice_students(connection)
    return [name for name in submitters(course, lab_name, practice) if name not in practice]
