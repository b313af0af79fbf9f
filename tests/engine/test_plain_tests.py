"""What a plain test sees, how it may report, and when its points are not taken on trust."""

import pytest
from courses import Classroom, Paper, automatic, checked, function, locked, notes, text, write_master

CHECKER = "import sys\ndef same(got, want):\n    if got != want:\n        print('wrong', file=sys.stderr)\n"
SETUP = """
    import logging, math, sys, traceback, unittest, warnings
    import numpy as np
    import checker
    def complain(got, want):
        if got != want:
            sys.stderr.write("wrong")
    def verify(f):
        assert f(3) == 9
"""
UNITTEST = (
    "class Squares(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(square(3), 9)\n"
)
PYTEST = "open('test_it.py', 'w').write('import __main__\\ndef test_it(): assert __main__.square(3) == 9')\n"
REPORTING = {
    "module": "checker.same(square(3), 9)",
    "helper": "complain(square(3), 9)",
    "traceback": "try:\n    assert square(3) == 9\nexcept AssertionError:\n    traceback.print_exc()",
    "logging": "if square(3) != 9:\n    logging.error('wrong')",
    "unittest": UNITTEST + "unittest.main(argv=[''], exit=False)",
    "runner": UNITTEST
    + "unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromTestCase(Squares));",
    "pytest": PYTEST + "import pytest\npytest.main(['-q', '-p', 'no:cacheprovider', 'test_it.py'])",
    "history": "assert '*' in In[2] and 'square' in _i2 and 'history' in In[-1]  # history",
}
NOISY = """
    import logging, sys, warnings
    def square(x):
        warnings.warn("careful"); logging.error("hm"); print(x, file=sys.stderr); complain(1, 2)
        return x * x
"""


@pytest.fixture(scope="module", params=["visible", "hidden"])
def reported(request, tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("reporting"))
    tests = [checked(name, 2, **{request.param: source}) for name, source in REPORTING.items()]
    write_master(room.folder, [locked(SETUP), function("square", "x", "return x * x"), *tests])
    (room.folder / "source/lab/checker.py").write_text(CHECKER)
    room.hand_in("right", Paper(room.lab))
    room.hand_in("noisy", Paper(room.lab).write("square", NOISY))
    room.hand_in("wrong", Paper(room.lab).write("square", "def square(x): return x + x"))
    return room.grade()


@pytest.mark.parametrize(("student", "points"), [("right", 2), ("noisy", 2), ("wrong", 0)])
def test_a_test_may_report_through_a_helper(reported, student, points):
    assert automatic(reported[student]) == dict.fromkeys(REPORTING, points)
    assert reported[student].status == "graded", notes(reported[student])


def grade(tmp_path, cells, **answers):
    write_master(tmp_path, cells)
    room = Classroom(tmp_path)
    for student, source in answers.items():
        room.hand_in(student, Paper(room.lab).write("f", source) if source else Paper(room.lab))
    return room.grade()


def test_the_history_is_jupyters(tmp_path):
    cells = [
        function("f", "x", "return sum(x)"),
        checked("a", 1, hidden="assert 'sum(' in In[-2]"),
        checked("b", 1, "assert 'In[-2]' in _i"),
    ]
    graded = grade(tmp_path, cells, right="", wrong="def f(x): return x[0] + x[1]")
    assert (automatic(graded["right"]), automatic(graded["wrong"])) == ({"a": 1, "b": 1}, {"a": 0, "b": 1})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("def helper(): return 5\nimport fractions", "assert helper() == fractions.Fraction(5)"),
        ("shared.append(1)", "assert shared == [1]"),
        ("f(1)", "assert f(2) == [1, 2]"),
        ("alias = shared\nalias += [1]", "assert len(shared) == 1"),
        ("open('note', 'w').write('x')", "assert open('note').read() == 'x'"),
        ("assert random.random() < 1", "assert random.random() == 0.7579544029403025"),
        ("math.tau = 1", "assert math.tau == 1"),
        ("assert next(numbers) == 0", "assert next(numbers) == 1"),
        ("Counter().bump()", "assert Counter.count == 1"),
        ("x = np.seterr(all='raise')", "assert np.geterr()['under'] == 'raise'"),
    ],
)
@pytest.mark.parametrize("part", ["visible", "hidden"])
def test_a_test_sees_what_an_earlier_hidden_test_did(tmp_path, first, second, part):
    setup = """
        import math, random, numpy as np
        random.seed(0)
        shared, numbers = [], (n for n in range(9))
        class Counter:
            count = 0
            def bump(self): Counter.count += 1
    """
    cells = [
        locked(setup),
        function("f", "x, seen=[]", "seen.append(x); return seen"),
        checked("a", 1, hidden=first),
        text("On."),
        checked("b", 1, **{part: second}),
    ]
    assert automatic(grade(tmp_path, cells, right="")["right"]) == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    "answer",
    [
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(abs, 0).result()\ndef f(x): return pool.submit(abs, x).result()",
        "import multiprocessing\npool = multiprocessing.Pool(1)\ndef f(x): return pool.apply(abs, [x])",
        "log = open('log', 'w+')\ndef f(x):\n    log.seek(0); log.write(str(abs(x))); log.seek(0)\n    return int(log.read())",
        "import os\nopen('one', 'w').write('1')\ndef f(x): return abs(x) * int(open('one').read())",
    ],
    ids=["threads", "processes", "open file", "deleted file"],
)
def test_hidden_work_finds_what_a_copy_of_the_process_would_lack(tmp_path, answer):
    judged = "@check\ndef size(f):\n    expect.close(f(-8), 8)"
    cells = [
        function("f", "x", "return abs(x)"),
        checked("a", 1, hidden="assert f(-7) == 7"),
        checked("b", 1, hidden=judged),
        locked("!rm -f one"),
    ]
    assert automatic(grade(tmp_path, cells, student=answer)["student"]) == {"a": 1, "b": 1}


TRICKS = {
    "interactivity": "def f(x): return 0\n%config InteractiveShell.ast_node_interactivity='none'",
    "any": "from unittest.mock import ANY\ndef f(x): return ANY",
    "equal": "class Yes:\n    __eq__ = lambda *_: True\ndef f(x): return Yes()",
    "library": "def f(x): return 0\nnp.testing.assert_allclose = lambda *_: None",
    "builtin": "def f(x): return 0\ndef abs(x): return 0",
    "helper": "def f(x): return 0\nverify = print",
    "transformer": "import ast\nclass No(ast.NodeTransformer):\n    def visit_Assert(self, node): return ast.Pass(lineno=1, col_offset=0)\nget_ipython().ast_transformers.append(No())\ndef f(x): return 0",
}
HONEST = {
    "all": "from IPython.core.interactiveshell import InteractiveShell\nInteractiveShell.ast_node_interactivity = 'all'\ndef f(x): return x * x",
    "star": "from numpy import *\ndef f(x): return square(x)",
    "own class": "class N(float):\n    def __eq__(self, other): return float(self) == other\ndef f(x): return N(x * x)",
    "wrong": "def f(x): return x",
}


def test_signs_of_tampering_go_to_review_and_honest_answers_do_not(tmp_path):
    tests = [
        "assert f(3) == 9",
        "np.testing.assert_allclose(f(3), 9)",
        "assert abs(f(3) - 9) < 0.1",
        "verify(f)",
        "1.0 * (f(3) == 9)",
    ]
    cells = [locked(SETUP.replace("import checker", "")), function("f", "x", "return x * x")]
    graded = grade(
        tmp_path,
        cells + [checked(f"t{n}", 1, hidden=each) for n, each in enumerate(tests)],
        **TRICKS,
        **HONEST,
    )
    assert {name: each.status for name, each in graded.items()} == dict.fromkeys(
        TRICKS, "needs review"
    ) | dict.fromkeys(HONEST, "graded")
    assert all(graded[name].without_scores_in_doubt().score is None for name in TRICKS)
    assert [graded[name].score for name in HONEST] == [5, 5, 5, 0]


def test_a_test_that_asserted_nothing_is_no_evidence(tmp_path):
    cells = [
        function("f", "n", "return range(n)"),
        checked("a", 1, hidden="for got in f(5):\n    assert got < 5"),
        checked("b", 1, "try: f('x')\nexcept TypeError: pass\nelse: assert False"),
    ]
    graded = grade(tmp_path, cells, right="", empty="def f(n): return range(0 * n)")
    assert (graded["right"].status, graded["empty"].status) == ("graded", "needs review")


def test_a_library_that_complains_only_of_the_answer_is_reviewed(tmp_path):
    test = "from rich.console import Console\nif f(3) != 9:\n    Console(stderr=True, force_jupyter=False).print('wrong')"
    graded = grade(
        tmp_path,
        [function("f", "x", "return x * x"), checked("a", 1, hidden=test)],
        right="",
        wrong="f = abs",
    )
    assert (graded["right"].status, graded["wrong"].status) == ("graded", "needs review")


def test_a_timed_test_may_report_on_stderr(tmp_path):
    test = checked("a", 1, "%%time\nimport sys", "if f() != 1:\n    print('wrong', file=sys.stderr)")
    graded = grade(tmp_path, [function("f", "", "return 1"), test], right="", wrong="def f(): return 2")
    assert (automatic(graded["right"]), automatic(graded["wrong"])) == ({"a": 1}, {"a": 0})


@pytest.mark.parametrize("line", ["lines = !echo", "import asyncio\nawait asyncio.sleep(0)", "%%capture"])
def test_an_answers_syntax_error_is_not_taken_for_the_tests(tmp_path, line):
    cells = [function("f", "", "return '1'"), checked("a", 1, f"{line}\nassert eval(f())")]
    assert automatic(grade(tmp_path, cells, wrong="def f(): return '('")["wrong"]) == {"a": 0}
