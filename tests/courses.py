"""Small real courses for tests."""

import copy
import csv
import io
import json
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from pathlib import Path

import nbformat

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.gradebook.status import standings
from grader.grading.batch import grade_lab
from grader.submissions.submission import Submission

ROOT = Path(__file__).parents[1]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def cell(source, grade_id=None, kind="code", **flags):
    node = (nbformat.v4.new_code_cell if kind == "code" else nbformat.v4.new_markdown_cell)(
        textwrap.dedent(source).strip("\n")
    )
    if grade_id:
        defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        node.metadata["nbgrader"] = defaults | {"grade_id": grade_id} | flags
    return node


def text(source):
    return cell(source, kind="markdown")


def locked(source, grade_id="setup"):
    return cell(source, grade_id, locked=True)


def answer(grade_id, source):
    return cell(source, grade_id, solution=True)


def checked(grade_id, points, visible="", hidden=""):
    region = (
        f"\n### BEGIN HIDDEN TESTS\n{textwrap.dedent(hidden).strip()}\n### END HIDDEN TESTS" if hidden else ""
    )
    return cell(textwrap.dedent(visible).strip() + region, grade_id, grade=True, locked=True, points=points)


def prose(grade_id, points, source="A model answer, which students do not get."):
    return cell(source, grade_id, "markdown", grade=True, solution=True, points=points)


def function(name, arguments, body):
    return answer(name, f"def {name}({arguments}):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION")


def plain_cells():
    """Three questions worth 1, 2 and 4 points, with nothing of ours in them."""
    return [
        text("# Arithmetic\n\nThree short functions."),
        locked("import math\nimport numpy as np\nfrom numpy.testing import assert_allclose"),
        text("Write `square`, which multiplies a number by itself."),
        function("square", "x", "return x * x"),
        checked("square_check", 1, "assert square(2) == 4", "assert square(-7) == 49"),
        text("Now write `mean` for a list of numbers."),
        function("mean", "values", "return sum(values) / len(values)"),
        checked("mean_check", 2, "assert mean([2, 2]) == 2", "assert_allclose(mean([1, 2, 9]), 4)"),
        text("Finally, `hypotenuse` gives the long side of a right triangle."),
        function("hypotenuse", "a, b", "return math.sqrt(a**2 + b**2)"),
        checked(
            "hypotenuse_check", 4, "assert hypotenuse(0, 1) == 1", "assert_allclose(hypotenuse(5, 12), 13)"
        ),
    ]


def write_master(folder, cells, lab="lab", notebook=None):
    path = Path(folder, "source", lab, f"{notebook or lab}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), path)
    return path


def configure(folder, *lines):
    with open(Path(folder, "nbgrader_config.py"), "a") as file:
        file.write("".join(f"{line}\n" for line in ("c = get_config()", *lines)))


def run_grader(folder, *arguments, **options):
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def run_nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it did not happen in two minutes")


def exported(folder, lab="lab"):
    done = run_grader(folder, "export", lab)
    assert done.returncode == 0, done.stderr
    return {row["student"]: row for row in csv.DictReader(io.StringIO(done.stdout))}


def gradebook_rows(folder):
    """Student, notebook, cell, automatic score, manual score and whether it awaits a mark."""
    query = """
        select s.student_id, n.name, c.name, g.auto_score, g.manual_score, g.needs_manual_grade
        from grade g join base_cell c on c.id = g.cell_id join notebook n on n.id = c.notebook_id
        join submitted_notebook sn on sn.id = g.notebook_id
        join submitted_assignment s on s.id = sn.assignment_id order by 1, 2, 3
    """
    with closing(sqlite3.connect(Path(folder, "gradebook.db"))) as database:
        return database.execute(query).fetchall()


class Paper:
    """A student's notebook, to be edited: at first, the answer key."""

    def __init__(self, lab, notebook=None):
        self.name = notebook or lab.notebooks[0].name
        self.node = json.loads(Submission.answer_key(lab).notebooks[self.name])
        self.cells = self.node["cells"]

    def index(self, grade_id):
        ids = [each["metadata"].get("nbgrader", {}).get("grade_id") for each in self.cells]
        return ids.index(grade_id)

    def __getitem__(self, grade_id):
        return self.cells[self.index(grade_id)]

    def write(self, grade_id, source):
        self[grade_id]["source"] = textwrap.dedent(source)
        return self

    def append(self, grade_id, source):
        self[grade_id]["source"] += "\n" + textwrap.dedent(source)
        return self

    def add(self, source, after=None, before=None, kind="code"):
        self.cells.insert(self.index(after) + 1 if after else self.index(before), cell(source, kind=kind))
        return self

    def remove(self, grade_id):
        return self.cells.pop(self.index(grade_id))

    def duplicate(self, grade_id):
        self.cells.insert(self.index(grade_id), copy.deepcopy(self[grade_id]))
        return self

    def strip(self):
        for each in self.cells:
            each["metadata"] = {}
            each.pop("id", None)
        return self

    def content(self):
        return json.dumps(self.node).encode()

    def submission(self, student="student"):
        return Submission(student, {self.name: self.content()})


class Classroom:
    """A course folder with one lab, driven in this process."""

    def __init__(self, folder, name="lab"):
        self.folder, self.name = Path(folder), name

    @property
    def course(self):
        return Course.open(self.folder)

    @property
    def lab(self):
        return load_lab(self.course, self.name)

    def hand_in(self, student, work, filename=None):
        path = self.folder / "submitted" / student / self.name / (filename or f"{self.name}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(work if isinstance(work, bytes) else work.content())
        return path

    def grade(self, **options):
        self.summary = grade_lab(self.course, self.name, **options)
        return self.standings()

    def standings(self):
        return {each.student: each for each in standings(self.course, self.lab)}

    def autograded(self, student):
        return self.folder / "autograded" / student / self.name / f"{self.name}.ipynb"


def automatic(standing):
    """Each test cell's score."""
    return {mark.cell.grade_id: mark.score for mark in standing.cells if mark.cell.is_automatic}


def notes(standing):
    return " ".join(note.text for note in standing.notes)


class Probe:
    """Runs code as the first answer of the plain lab, whose other answers are right."""

    def __init__(self, engine):
        self.engine = engine

    def __call__(self, code, *more_cells):
        paper = Paper(self.engine.lab).write("square", code)
        for source in more_cells:
            paper.add(source, before="square_check")
        self.result = self.engine.grade(paper.submission())
        assert not self.result.failure, self.result.notes
        notebook = nbformat.reads(self.result.notebooks["lab"].decode(), 4)
        nbformat.validate(notebook)
        self.outputs = notebook.cells[paper.index("square_check") - 1].outputs
        self.text = "".join(each.text for each in self.outputs if each.output_type == "stream")
        self.error = next((each.ename for each in self.outputs if each.output_type == "error"), None)
        self.points = points(self.engine.lab, self.result)
        self.notes = notes(self.result)
        return self


def points(lab, result):
    """The total of the test cells, all of which must be decided."""
    tests = [(notebook.name, each) for notebook, each in lab.graded() if each.is_automatic]
    return sum(result.verdicts[name, each.grade_id].score(each.points) for name, each in tests)
