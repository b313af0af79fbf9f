"""A course that nbgrader alone made gets nbgrader's scores."""

import json
import shutil
import sqlite3
from contextlib import closing

import nbformat
import pytest
from courses import (
    Classroom,
    Paper,
    answer,
    cell,
    checked,
    configure,
    function,
    gradebook_rows,
    locked,
    notes,
    plain_cells,
    prose,
    run_grader,
    run_nbgrader,
    text,
    write_master,
)

from grader.course.master import load_lab
from grader.model.verdicts import Status
from grader.util.errors import UserError

pytestmark = pytest.mark.slow

AUTOTESTS = """
python3:
    setup: "from hashlib import sha1"
    hash: 'sha1({{snippet}}.encode("utf-8")+b"{{salt}}").hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == \"\"\"{{value}}\"\"\", \"\"\"{{message}}\"\"\"'
    templates:
        default:
            - test: "{{snippet}}"
              fail: "{{snippet}} is not right"
"""
PLUGIN = """
from nbgrader.plugins import BasePlugin

class PerHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""


def second_notebook():
    return [
        locked(
            "%matplotlib inline\nimport asyncio, multiprocessing\nimport matplotlib.pyplot as plt\nimport tools"
        ),
        cell("rows = !cat data/rows.txt\nplt.plot([1, 2]);"),
        answer(
            "total",
            "### BEGIN SOLUTION\ntotal = await asyncio.sleep(0, sum(map(int, rows)))\n### END SOLUTION",
        ),
        checked("total_check", 2, "### AUTOTEST total\n### HASHED AUTOTEST total + tools.OFFSET"),
        function("cube", "x", "return x**3"),
        checked(
            "cube_check",
            3,
            "",
            "with multiprocessing.Pool(2) as pool:\n    got = pool.map(cube, [0, 1, 2])\nsum(g == e for g, e in zip(got, [0, 1, 8]))",
        ),
        checked(
            "module_check",
            1,
            "import mine, os\nassert mine.VALUE == 7\nassert open('left.txt').read() in ('by part1', os.environ.get('NBGRADER_EXECUTION', 'by the master'))",
        ),
        text("Explain the plot."),
        prose("explain", 2),
        cell(
            "Comment your code.\n=== BEGIN MARK SCHEME ===\nAny.\n=== END MARK SCHEME ===",
            "style",
            "markdown",
            task=True,
            locked=True,
            points=1,
        ),
    ]


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """The same course twice: one graded by nbgrader, one by us."""
    stock = tmp_path_factory.mktemp("twins") / "stock"
    write_master(stock, [*plain_cells(), cell("open('left.txt', 'w').write('by part1');")], "ps1", "part1")
    write_master(stock, second_notebook(), "ps1", "part2")
    masters = (stock / "source").rename(stock / "masters") / "ps1"
    (masters / "data").mkdir()
    for name, content in {
        "data/rows.txt": "1\n2\n",
        "left.txt": "by the master",
        "tools.py": "OFFSET = 5",
        "mine.py": "VALUE = 7",
        "x.bak": "",
    }.items():
        (masters / name).write_text(content)
    nbformat.write(nbformat.v4.new_notebook(cells=[text("Course header")]), stock / "header.ipynb")
    (stock / "autotests.yml").write_text(AUTOTESTS)
    (stock / "late.py").write_text(PLUGIN)
    configure(
        stock,
        "c.CourseDirectory.source_directory = 'masters'",
        "c.CourseDirectory.submitted_directory = 'inbox'",
        "c.CourseDirectory.ignore = ['*.bak', '.ipynb_checkpoints', '__pycache__']",
        "c.IncludeHeaderFooter.header = 'header.ipynb'",
        "c.ExecutePreprocessor.timeout = 8",
        "c.ClearSolutions.code_stub = {'python': 'raise NotImplementedError  # yours'}",
        "c.Autograde.exclude_overwriting = {'ps1': ['mine.py']}",
        "c.AssignLatePenalties.plugin_class = 'late.PerHour'",
    )
    run_nbgrader(stock, "generate_assignment", "ps1")
    run_nbgrader(stock, "db", "assignment", "add", "ps1", "--duedate", "2030-01-01 12:00:00 UTC")
    key = {
        c.grade_id: c.solution
        for nb in load_lab(Classroom(stock).course, "ps1").notebooks
        for c in nb.cells
        if c.is_answer
    }
    students = {
        "right": (key, {}),
        "blank": ({}, {"mine.py": ""}),
        "mixed": (
            key | {"mean": "def mean(v): return v[0]", "cube": "def cube(x): return x", "total": "total = ("},
            {},
        ),
        "late": (
            key | {"square": "while True: pass"},
            {"timestamp.txt": "2030-01-01 14:00:00 UTC", "tools.py": "OFFSET = 0"},
        ),
    }
    for student, (answers, files) in students.items():
        folder = shutil.copytree(stock / "release/ps1", stock / "inbox" / student / "ps1")
        for path in folder.glob("*.ipynb"):
            notebook = nbformat.read(path, 4)
            for each in notebook.cells:
                each.source = answers.get(each.metadata.get("nbgrader", {}).get("grade_id"), each.source)
            nbformat.write(notebook, path)
        for name, content in files.items():
            (folder / name).write_text(content)
    ours = shutil.copytree(stock, stock.with_name("ours"))
    run_nbgrader(stock, "autograde", "ps1")
    done = run_grader(ours, "grade", "ps1")
    assert done.returncode == 0, done.stdout + done.stderr
    return stock, ours


def query(folder, sql):
    with closing(sqlite3.connect(folder / "gradebook.db")) as database:
        return sorted(database.execute(sql).fetchall(), key=repr)


def test_scores_equal_stock_nbgraders(twins):
    stock, ours = map(gradebook_rows, twins)
    assert ours == stock
    assert {row[3] for row in stock} == {None, 0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    "sql",
    [
        "select late_submission_penalty from submitted_notebook",
        "select student_id, timestamp from submitted_assignment",
        "select name, auto_comment from comment join base_cell on base_cell.id = cell_id",
        "select name, cell_type, locked, source, checksum from source_cell",
        "select sql from sqlite_master where tbl_name not like 'grader_%'",
    ],
)
def test_the_rest_of_the_gradebook_is_the_same(twins, sql):
    stock, ours = (query(folder, sql) for folder in twins)
    assert ours == stock and len(set(stock)) > 1


def test_nbgrader_reads_what_we_wrote(twins):
    run_nbgrader(twins[1], "generate_feedback", "ps1", "--student", "mixed")
    assert "image/png" in (twins[1] / "feedback/mixed/ps1/part2.html").read_text()
    assert not (twins[1] / "autograded/mixed/ps1/x.bak").exists()


def test_switching_over_keeps_marks_and_notices_changed_answers(twins, tmp_path):
    room = Classroom(shutil.copytree(twins[0], tmp_path / "switched"), "ps1")
    with closing(sqlite3.connect(room.folder / "gradebook.db")) as database, database:
        database.execute("update grade set manual_score = 1, needs_manual_grade = 0 where auto_score is null")
    path = room.folder / "inbox/mixed/ps1/part2.ipynb"
    path.write_text(path.read_text().replace("A model answer", "A new answer"))
    results = room.grade(students=["right", "mixed"])
    assert (results["right"].status, results["right"].score) == (Status.GRADED, 15)
    assert results["mixed"].status is Status.NEEDS_REVIEW and not room.summary.changes


def test_a_notebook_that_was_not_handed_in_is_flagged(plain):
    write_master(
        plain.folder,
        [function("cube", "x", "return x**3"), checked("c", 3, "assert cube(2) == 8")],
        "lab",
        "more",
    )
    plain.hand_in("a", Paper(plain.lab, "lab"))
    standing = plain.grade()["a"]
    assert (standing.status, standing.score) == (Status.NEEDS_REVIEW, 7) and "not handed in" in notes(
        standing
    )


def test_another_kernel_is_refused(plain):
    path = plain.folder / "source/lab/lab.ipynb"
    master = json.loads(path.read_text())
    master["metadata"]["kernelspec"] = {"name": "ir", "display_name": "R", "language": "R"}
    path.write_text(json.dumps(master))
    with pytest.raises(UserError, match="only Python"):
        plain.grade()
