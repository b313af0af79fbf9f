"""Seeded random damage to notebooks, graded by the real engine."""

import copy
import json

import pytest
from courses import Classroom, Paper, answer, cell, checked, function, locked, prose, text, write_master
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.submissions.matching import Match
from grader.submissions.notebooks import read_cells
from grader.submissions.repair import repair
from grader.util.errors import Unreadable

# Blank lines mark where a cell may be split.
RIGHT = {
    "square": "def times(a, b):\n    return a * b\n\ndef square(x):\n    return times(x, x)",
    "root": "base = math.sqrt(SIZE)\n\nroot = base + 0",
    "cube": "POWER = 3\n\ndef cube(x):\n    return x**POWER",
}
WRONG = {
    "square": "def square(x):\n    return 2 * x",
    "root": "half = SIZE / 2\n\nroot = half",
    "cube": "cube = abs",
}
HOLDS = {"square": "square(-7) == 49", "root": "root == 6", "cube": "cube(-2) == -8"}
SETUP = "import math\n\nSIZE = 36"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    judged = "@check\ndef cubes(cube):\n    expect.close(cube(-2), -8)"
    cells = [
        text("# Powers\n\nA lab in three parts."),
        locked(SETUP),
        text("First, write `square`."),
        function("square", "x", "return x * x"),
        checked("square_check", 1, "assert square(2) == 4", f"assert {HOLDS['square']}"),
        text("Store the root of `SIZE` as `root`."),
        answer("root", "### BEGIN SOLUTION\nroot = SIZE**0.5\n### END SOLUTION"),
        checked("root_check", 2, "assert root > 0", f"assert {HOLDS['root']}"),
        text("Why is the root positive?"),
        prose("why", 1),
        cell("print('On to cubes')"),
        function("cube", "x", "return x**3"),
        checked("cube_check", 4, "assert cube(1) == 1", judged),
    ]
    room = Classroom(tmp_path_factory.mktemp("course"))
    write_master(room.folder, cells)
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        yield engine


def damage(cells, kind, first, second):
    if not cells:
        return
    at, to = first % len(cells), second % len(cells)
    target = cells[at]
    if kind == "delete":
        del cells[at]
    elif kind == "duplicate":
        cells.insert(at + 1 if second % 2 else to, copy.deepcopy(target))
    elif kind == "move":
        cells.insert(to, cells.pop(at))
    elif kind == "retype":
        target["cell_type"] = "markdown" if target["cell_type"] == "code" else "code"
    elif kind == "split" and "\n\n" in target["source"]:
        # JupyterLab copies the metadata to both halves; other editors leave one bare.
        other = (
            copy.deepcopy(target)
            | {"id": f"half-{first}-{second}"}
            | ({"metadata": {}} if second % 2 else {})
        )
        target["source"], other["source"] = target["source"].split("\n\n", 1)
        cells.insert(at + 1, other)
    elif kind == "strip":
        for each in cells if second % 2 else [target]:
            each["metadata"] = {}
            each.pop("id", None)


def holding_in_order(cells):
    """The answers that are right once the notebook's code has simply run from top to bottom."""
    namespace, holding = {"print": str}, set()
    for each in cells:
        if each["cell_type"] == "code" and not each["source"].startswith("assert"):
            try:
                exec(each["source"], namespace)
            except Exception:
                return set()
    for name, condition in HOLDS.items():
        try:
            holding |= {name} if eval(condition, namespace) else set()
        except NameError:
            continue
    return holding


KINDS = st.sampled_from(["delete", "duplicate", "split", "move", "retype", "strip"])
DAMAGE = st.lists(st.tuples(KINDS, st.integers(0, 40), st.integers(0, 40)), min_size=1, max_size=6)


@settings(max_examples=settings.default.max_examples * 3)
@given(wrong=st.sets(st.sampled_from(sorted(WRONG))), steps=DAMAGE)
def test_damage_neither_gives_nor_takes_points(engine, wrong, steps):
    paper = Paper(engine.lab).write("why", "Because of the convention.")
    for name in RIGHT:
        paper.write(name, WRONG[name] if name in wrong else RIGHT[name])
    for step in steps:
        damage(paper.cells, *step)
    result = engine.grade(paper.submission())
    assert result.failure is None, result.notes
    passed = {name.removesuffix("_check") for (_, name), verdict in result.verdicts.items() if verdict.credit}
    assert not passed & wrong
    assert passed >= holding_in_order(paper.cells)
    if any(each["source"].startswith("Because") for each in paper.cells):
        assert result.answers["lab", "why"], "a written answer would be given zero unseen"


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["code", "square", "why"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(
                ["cells", "cell_type", "source", "metadata", "nbgrader", "grade_id", "id", "attachments"]
            ),
            inner,
        )
    ),
    max_leaves=20,
)


@given(cells=st.lists(JSON, max_size=6))
def test_any_json_is_read_or_refused(engine, cells):
    master = engine.lab.notebooks[0]
    try:
        drafts = read_cells("lab.ipynb", json.dumps({"cells": cells}).encode())
    except Unreadable:
        return
    placed = [step.cell for step in repair(Match(drafts, master)).steps if step.cell and step.cell.grade_id]
    assert sorted(each.grade_id for each in placed) == sorted(
        each.grade_id for each in master.cells if each.grade_id
    )
