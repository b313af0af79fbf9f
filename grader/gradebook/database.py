"""Connections to the gradebook: for reading, for one transaction, and as nbgrader's own object."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from nbgrader import api, dbutil
from sqlalchemy import Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import DBAPIError

from grader.course.settings import Course
from grader.gradebook.migrations import is_current, upgrade
from grader.gradebook.schema import VERSION
from grader.util.errors import UserError

_WAIT_SECONDS = 60  # for a marker's save, or the grading of another lab


def _newest_migration() -> str | None:
    from alembic.script import ScriptDirectory

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()


# For each new gradebook nbgrader would run the `alembic` program, which takes a second and must be on PATH.
api.get_alembic_version = _newest_migration


@contextmanager
def reading(course: Course) -> Iterator[Connection]:
    """The gradebook at one moment, in today's format. Nothing is stored, and a missing one is not made."""
    url = make_url(course.db_url)
    is_sqlite = url.get_backend_name() == "sqlite"
    engine = _reader("sqlite://" if is_sqlite and not os.path.exists(url.database or "") else course.db_url)
    with _explaining_errors(course), engine.connect() as connection:
        if is_current(connection):
            _begin(connection, "BEGIN")
        else:  # it is upgraded for this reader alone, since the transaction is never committed
            _begin(connection, "BEGIN IMMEDIATE")
            api.Base.metadata.create_all(connection)
            upgrade(course, connection)
        if is_sqlite:
            connection.exec_driver_sql("PRAGMA query_only = ON")
        yield connection


@contextmanager
def writing(course: Course) -> Iterator[Connection]:
    with open_gradebook(course) as gradebook, transaction(gradebook) as connection:
        yield connection


@contextmanager
def transaction(gradebook: api.Gradebook) -> Iterator[Connection]:
    """It holds the lock from the start, so that what it reads is still true when it writes."""
    connection = gradebook.db.connection()
    try:
        connection.execute(VERSION.update().values(version=VERSION.c.version))
        yield connection
        gradebook.db.commit()
    finally:
        gradebook.db.rollback()


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    """Makes the gradebook, or upgrades it, if need be."""
    with _explaining_errors(course), api.Gradebook(course.db_url, course.directory.course_id) as gradebook:
        gradebook.db.commit()
        _wait_when_busy(gradebook.engine)
        with gradebook.engine.begin() as connection:
            if not is_current(connection):
                _begin(connection, "BEGIN IMMEDIATE")
                upgrade(course, connection)
        yield gradebook


@lru_cache(maxsize=8)
def _reader(url: str) -> Engine:
    """Kept for its compiled queries. Each reader has a connection of its own, so threads share none."""
    snapshot = {} if url.startswith("sqlite") else {"isolation_level": "REPEATABLE READ"}
    engine = create_engine(url, poolclass=NullPool, **snapshot)
    _wait_when_busy(engine)
    return engine


def _wait_when_busy(engine: Engine) -> None:
    if engine.name == "sqlite":
        pragma = f"PRAGMA busy_timeout = {1000 * _WAIT_SECONDS}"
        event.listen(engine, "checkout", lambda link, *_: link.execute(pragma))


def _begin(connection: Connection, statement: str) -> None:
    """Python's SQLite driver would leave reads, and changes of schema, outside the transaction."""
    if connection.engine.name == "sqlite":
        connection.exec_driver_sql(statement)


@contextmanager
def _explaining_errors(course: Course) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        url = make_url(course.db_url)
        place, advice = url.database, "Free some disk space"
        if url.get_backend_name() != "sqlite":
            place = url.set(query={}).render_as_string(hide_password=True)
            advice = "Check the server and c.CourseDirectory.db_url"
        raise UserError(
            f"{place}: {str(error.orig).strip()}. Nothing was left half written. "
            f"{advice} or, for an older nbgrader's gradebook, run `nbgrader db upgrade`, then try again."
        ) from error
