import shutil
import subprocess
import sys

import nbformat
import pytest
from courses import KERNEL, Paper, cell, run_grader
from otters import otter_run, scores

pytestmark = pytest.mark.slow


def test_exit_ends_its_cell_and_no_more(plain):
    run_grader(plain.folder, "gradescope", "lab")
    paper = Paper(plain.lab).append("square", "exit()\nsquare = None")
    results = otter_run(plain.folder / "gradescope/lab.zip", paper.content())
    assert scores(results) == {"square_check": 1, "mean_check": 2, "hypotenuse_check": 4}


def test_the_student_is_told_of_a_wrong_notebook(plain, tmp_path):
    """Not through `otter run`, which deletes the results after an error."""
    run_grader(plain.folder, "gradescope", "lab")
    shutil.unpack_archive(plain.folder / "gradescope/lab.zip", tmp_path / "source")
    for name in ("submission", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "submission_metadata.json").write_text("{}")
    other = nbformat.v4.new_notebook(cells=[cell("print('another course')")], metadata=KERNEL)
    nbformat.write(other, tmp_path / "submission/work.ipynb")
    script = tmp_path / "source/run_otter.py"
    script.write_text(script.read_text().replace('"/autograder"', repr(str(tmp_path))))
    subprocess.run([sys.executable, script], capture_output=True)
    assert "has none of lab's questions" in (tmp_path / "results/results.json").read_text()
