import shutil
import subprocess
import sys

import nbformat
import pytest
from courses import KERNEL, Paper, cell, checked, function, locked, run_grader, write_master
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


def test_a_test_can_fail_by_writing_to_stderr_and_an_answer_cannot(plain):
    helper = "import sys\ndef verify(holds):\n    if not holds: print('wrong', file=sys.stderr)"
    tests = [checked("even", 1, hidden="verify(f(2) == 4)"), checked("odd", 2, hidden="verify(f(3) == 9)")]
    write_master(plain.folder, [locked(helper), function("f", "x", "return x * x"), *tests])
    run_grader(plain.folder, "gradescope", "lab")
    paper = Paper(plain.lab).write("f", "def f(x):\n    print(x, file=sys.stderr)\n    return x + x")
    assert scores(otter_run(plain.folder / "gradescope/lab.zip", paper.content())) == {"even": 1, "odd": 0}


def test_a_notebook_sees_eight_cpus(plain):
    run_grader(plain.folder, "gradescope", "lab")
    paper = Paper(plain.lab).write(
        "square", "import multiprocessing\nsquare = lambda x: x * x + multiprocessing.cpu_count() - 8"
    )
    assert scores(otter_run(plain.folder / "gradescope/lab.zip", paper.content()))["square_check"] == 1
