"""Effects of a hidden test that are easy to miss, and that later tests see under nbgrader."""

import pytest
from courses import Classroom, Paper, answer, checked, locked, plain_cells, points, write_master

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.notebook_run import NotebookRun
from grader.runner import session

SETUP = "import logging, string, xml\nx, stack = 1, []"
FILES = {"tools.py": "calls = []\ndef note(): return calls.append(1)\n", "script.py": "y = x\n"}
# The answer, the first test's visible and hidden parts, and the later test.
NOTICED = {
    "function beside its global": ("x = 2\ndef f(): return x", "", "x = 3", "assert f() == 3"),
    "lambda": ("f = lambda: x", "", "x = 3", "assert f() == 3"),
    "generator": ("g = (x for _ in 'a')", "", "x = 3", "assert next(g) == 3"),
    "function made by a magic": ("%time f = lambda: x", "", "x = 3", "assert f() == 3"),
    "builtin": ("def f(): return abs(-1)", "", "abs = str", "assert f() == '-1'"),
    "eval": ("", "", "x = 3", "assert eval('x') == 3"),
    "dir": ("", "", "y = 3", "assert 'y' in dir()"),
    "script": ("", "", "x = 3", "%run -i script.py\nassert y == 3"),
    "branch not taken": ("", "", "x = 3", "if stack:\n    x = 0\nassert x == 3"),
    "change undone": ("", "stack.append(1)", "assert stack.pop() == 1", "assert not stack"),
    "binding undone": ("", "x = 2", "x = 1", "assert x == 1"),
    "file removed": ("import os", "open('a', 'w').close()", "y = os.remove('a')", "assert not os.path.exists('a')"),
    "module loaded": ("", "", "from tools import note\ny = note()", "import tools\nassert tools.calls"),
    "module found": ("import tools as t", "", "import tools\ny = tools.note()", "assert t.calls"),
    "submodule": ("", "", "import xml.sax", "assert xml.sax"),
    "setattr": ("", "", "y = setattr(string, 'digits', '')", "assert not string.digits"),
    "library's table": ("import mimetypes", "", "mimetypes.suffix_map['a'] = 1", "assert mimetypes.suffix_map['a']"),
    "logger": ("", "", "log = logging.getLogger('a')\nlog.setLevel(7)", "assert logging.getLogger('a').level == 7"),
    "cache": ("import functools\n@functools.cache\ndef f(): return []", "", "f().append(1)", "assert f()"),
    "last input": ("", "", "assert 777", "assert '77' + '7' in _i"),
    "last result": ("'answer'", "'visible'", "pass", "assert _ == 'answer'"),
}  # fmt: skip
HARMLESS = {
    "loop": ("def f(x): return x", "assert f(1)", "for x in (1, 2):\n    assert f(x)", "for x in (3, 4):\n    assert f(x)"),
    "own names": ("def f(a): return a", "y = f(1)", "y = f(2)\nassert y", "y = f(3)\nassert y"),
    "import": ("", "from math import pi", "assert pi", "assert pi"),
}  # fmt: skip


def key_points(folder, solution, visible, hidden, later):
    cells = [locked(SETUP), answer("f", solution), checked("a", 1, visible, hidden), checked("b", 1, later)]
    source = write_master(folder, cells).parent
    for name, content in FILES.items():
        (source / name).write_text(content)
    room = Classroom(folder)
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        return points(room.lab, engine.grade(Paper(room.lab).submission()))


@pytest.mark.parametrize("case", NOTICED)
def test_a_later_test_notices(tmp_path, case):
    assert key_points(tmp_path, *NOTICED[case]) == 2


@pytest.mark.parametrize("magic", ["%%capture", "%%time"])
def test_a_cell_magic_may_have_only_hidden_code(tmp_path, magic):
    assert key_points(tmp_path, "", magic, "x = 3", "assert x == 3") == 2


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_test_makes_no_cell_run_again(tmp_path, monkeypatch, case):
    kept = []
    monkeypatch.setattr(NotebookRun, "notes", lambda run: kept.append(run.keeps_effects) or [])
    assert key_points(tmp_path, *HARMLESS[case]) == 2
    assert kept == [False]


def test_a_figure_makes_no_cell_run_again(tmp_path, monkeypatch):
    started, start = [], session.Child.__init__
    monkeypatch.setattr(session.Child, "__init__", lambda *given: started.append(start(*given)))
    figure = locked("import matplotlib.pyplot as plt\nplt.title('a')\nplt.show()", "figure")
    write_master(tmp_path, [*plain_cells()[1:4], figure, *plain_cells()[4:]])
    room = Classroom(tmp_path)
    room.hand_in("student", Paper(room.lab))
    assert room.grade()["student"].score == 7 and len(started) == 1
