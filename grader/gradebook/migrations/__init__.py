"""Bring a gradebook of any released format up to today's, within the caller's transaction."""

from sqlalchemy import Connection, inspect, select

from grader.course.settings import Course
from grader.gradebook.migrations import format_1
from grader.gradebook.schema import FORMAT, TABLES, VERSION
from grader.util.errors import UserError

# Each moves one format's data into today's tables. Format 1 could store some things without its version.
_MIGRATIONS = {None: format_1.migrate, 1: format_1.migrate}


def is_current(connection: Connection) -> bool:
    return _stored_format(connection) == FORMAT


def upgrade(course: Course, connection: Connection) -> None:
    stored = _stored_format(connection)
    if stored == FORMAT:  # another process was first
        return
    TABLES.create_all(connection)
    connection.execute(VERSION.delete())
    connection.execute(VERSION.insert().values(version=FORMAT))
    _MIGRATIONS[stored](course, connection)


def _stored_format(connection: Connection) -> int | None:
    if not inspect(connection).has_table(VERSION.name):
        return None
    version = connection.scalar(select(VERSION.c.version))
    if version is not None and version > FORMAT:
        raise UserError(
            f"{connection.engine.url.database}: a newer grader wrote it (format {version}). Upgrade this one."
        )
    return version
