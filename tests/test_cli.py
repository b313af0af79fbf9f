"""The command line itself."""

import subprocess
import sys

import pytest
from courses import ROOT, run_grader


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


def test_the_lock_file_names_no_host():
    assert "://" not in (ROOT / "requirements.lock").read_text()
