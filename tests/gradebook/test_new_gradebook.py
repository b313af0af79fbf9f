import os
import sqlite3
from contextlib import closing

from alembic.script import ScriptDirectory
from courses import run_grader
from nbgrader.dbutil import ALEMBIC_DIR


def schema_version(folder):
    with closing(sqlite3.connect(folder / "gradebook.db")) as database:
        return database.execute("select version_num from alembic_version").fetchall()


def test_a_new_gradebook_gets_nbgraders_version_without_the_alembic_program(plain, tmp_path):
    done = run_grader(plain.folder, "release", "lab", env=os.environ | {"PATH": str(tmp_path / "empty")})
    assert done.returncode == 0, done.stderr
    assert schema_version(plain.folder) == [(ScriptDirectory(ALEMBIC_DIR).get_current_head(),)]
