"""A lab's visible checks as otter test files, which run in the released folder without this package."""

import ast
from collections.abc import Iterator
from typing import Any

from grader.model.lab import Cell, Lab, Notebook

_TEST_FILE = '''\
"""The notebook's visible check {name}, for `otter check`."""

import traceback

from IPython import get_ipython
from otter.test_files import test_case

OK_FORMAT = False
name = {name!a}
LINES = [
{lines}
]


def first_failure(env):
    source = get_ipython().transform_cell("\\n".join(LINES))
    try:
        exec(compile(source, name, "exec"), env)
    except Exception as error:
        number = traceback.extract_tb(error.__traceback__)[1].lineno
        return f"{{source.splitlines()[number - 1].strip()}}\\n{{type(error).__name__}}: {{error}}"


# otter divides by the total, so each check counts 1 here, whatever it is worth in the lab.
@test_case(name=name, points=1)
def visible(env):
    failure = first_failure(env)
    assert not failure, failure
'''


def student_test_files(lab: Lab) -> dict[str, bytes]:
    """By path within the released folder. Each notebook of several has its own sub-folder of tests/."""
    files = {}
    for notebook in lab.notebooks:
        folder = "tests" if len(lab.notebooks) == 1 else f"tests/{notebook.name}"
        for cell in _visible_checks(notebook):
            # ASCII, since otter opens test files in the encoding of the student's locale.
            lines = "\n".join(f"    {line!a}," for line in cell.released.split("\n"))
            text = _TEST_FILE.format(name=cell.grade_id, lines=lines)
            files[f"{folder}/{cell.grade_id}.py"] = text.encode()
    return {path: content for path, content in files.items() if path not in lab.files}


def pin_tests(notebook: Notebook, released_cells: list[Any]) -> None:
    """Have otter run each test at its cell. At the notebook's end, its names may have been bound again."""
    names = {cell.grade_id for cell in _visible_checks(notebook)}
    for cell in released_cells:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if name in names:
            cell["metadata"]["otter"] = {"tests": [name]}


def _visible_checks(notebook: Notebook) -> Iterator[Cell]:
    return (cell for cell in notebook.cells if cell.is_automatic and _does_something(cell.released))


def _does_something(source: str) -> bool:
    """A cell of comments and docstrings would be a test that cannot fail."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:
        return True  # IPython's own syntax
    return not all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in statements)
