"""The command line itself."""

import subprocess
import sys

import pytest
from courses import ROOT, configure, run_grader

from grader.course.settings import Course
from grader.util.errors import UserError


def test_help_loads_no_scientific_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "grader", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "grade" in done.stdout and "typer" in loaded
    assert not loaded & {"numpy", "scipy", "pandas", "matplotlib", "pymc", "gensim", "nbgrader", "sqlalchemy"}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["grade", "typo"], "The labs here are: lab"),
        (["grade", "lab", "--student", "nobody"], "Check the id"),
        (["accept", "lab", "nobody"], "no graded work"),
        (["init", "."], "Name a new folder"),
    ],
)
def test_an_error_gives_the_next_step_and_no_traceback(plain, arguments, advice):
    done = run_grader(plain.folder, *arguments)
    assert done.returncode == 2 and advice in done.stderr and "Traceback" not in done.stderr


def test_help_groups_the_commands_and_gives_flags_no_type(tmp_path):
    shown = run_grader(tmp_path, "--help").stdout + run_grader(tmp_path, "release", "--help").stdout
    assert "Prepare a lab:\n  init " in shown and "Hand back:\n  feedback " in shown
    assert "--publish" in shown and "bool" not in shown


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("c.Grader.sede = 1", "no setting c.Grader.sede"),
        ("c.grader.seed = 1", "Write c.Grader"),
        ("c.Deadline.percent_per_day = 10", "Write c.Deadlines"),
        ("c.Execute.timeout = '60'", "not a number of seconds"),
        ("c.Grader.seed = -1", "Correct that setting"),
        ("c.Grader.unconfined = false", "line 3: NameError"),
    ],
)
def test_a_slip_in_the_settings_is_refused(tmp_path, line, advice):
    configure(tmp_path, "c.NbGrader.logfile = 'log'", line)
    with pytest.raises(UserError, match=f"nbgrader_config.py.*{advice}"):
        Course.open(tmp_path)


def test_the_lock_file_names_no_host():
    assert "://" not in (ROOT / "requirements.lock").read_text()
