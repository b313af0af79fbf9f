"""A course with nothing of ours in it: assert cells, five figures, and a class of distinct answers."""

import random
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.submissions.submission import Submission

# Name, right answer, wrong answer, hidden test, and the figure that uses it.
QUESTIONS = [
    ("centre", "x - x.mean()", "x - 1", "abs(centre(sample).mean()) < 1e-9", "hist(centre(sample), bins=30)"),
    (
        "scale",
        "x / x.std()",
        "x / x.var()",
        "abs(scale(3 * sample).std() - 1) < 1e-9",
        "plot(scale(sample), '.')",
    ),
    ("walk", "np.cumsum(x)", "np.abs(x)", "np.isclose(walk(sample)[-1], sample.sum())", "plot(walk(sample))"),
    (
        "ranks",
        "x.argsort().argsort()",
        "x.argsort()",
        "ranks(sample)[sample.argmax()] == 499",
        "scatter(sample, ranks(sample))",
    ),
    (
        "steps",
        "np.diff(x)",
        "x[1:]",
        "np.isclose(steps(sample)[0], sample[1] - sample[0])",
        "hist(steps(sample), bins=20)",
    ),
]
SETUP = """%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats
sample = stats.norm.rvs(size=500, random_state=0)"""


def _cell(source: str, grade_id: str, **flags: object) -> nbformat.NotebookNode:
    roles = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    return new_code_cell(source, metadata={"nbgrader": roles | flags})


def make_plain_course(folder: Path, students: int) -> None:
    cells = [_cell(SETUP, "setup", locked=True)]
    for name, right, _, test, figure in QUESTIONS:
        hidden = f"### BEGIN HIDDEN TESTS\nassert {test}\n### END HIDDEN TESTS"
        cells += [
            new_markdown_cell(f"Write `{name}`, and look at its result."),
            _cell(
                f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {right}\n    ### END SOLUTION",
                name,
                solution=True,
            ),
            _cell(
                f"assert len({name}(sample)) > 400\n{hidden}",
                f"{name}_check",
                grade=True,
                locked=True,
                points=2,
            ),
            new_code_cell(f"plt.{figure}\nplt.title({name!r})\nplt.xlabel('value')\nplt.show()"),
        ]
    (folder / "source/plain").mkdir(parents=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "source/plain/plain.ipynb"
    )
    (folder / "nbgrader_config.py").write_text("c = get_config()\n")
    course = Course.open(folder)
    lab, stream = load_lab(course, "plain"), random.Random(0)
    for number in range(students):
        answers = {
            name: f"def {name}(x):\n    return {right if stream.random() < 0.8 else wrong} + {number}e-15"
            for name, right, wrong, _, _ in QUESTIONS
        }
        answers["ranks"] = answers["ranks"].replace(f"+ {number}e-15", f"+ 0 * {number}")
        Submission.of(lab, "", answers).write(course.folder("submitted", "plain", f"student-{number:03}"))
