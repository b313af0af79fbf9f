"""A notebook behaves in the runner as it does in Jupyter, and the same way every time."""

import base64
import io

import pytest
from courses import Classroom, Paper, Probe, locked, plain_cells, points, write_master
from PIL import Image

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.job import Options


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    write_master(room.folder, [locked("import matplotlib.pyplot as plt", "plotting"), *plain_cells()])
    (room.folder / "source/lab/helpers.py").write_text("ANSWER = 42\n")
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        yield Probe(engine)


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("x = 3\n!echo {x} $x", "3 3\n"),
        ("lines = !echo a; echo b\nprint(lines)", "['a', 'b']\n"),
        ("%%bash\necho from bash", "from bash\n"),
        ("%%writefile made.py\nprint(1)", "Writing made.py\n"),
        ("%env GREETING=hi\n!echo $GREETING", "env: GREETING=hi\nhi\n"),
        ("import asyncio\nprint(await asyncio.sleep(0, 'awaited'))", "awaited\n"),
        ("import asyncio\nprint(asyncio.get_running_loop().is_running())", "True\n"),
        ("import helpers\nprint(helpers.ANSWER, __name__)", "42 __main__\n"),
        ("import os\nos.system('echo below python');", "below python\n"),
        ("import inspect\ndef f(): pass\nprint(inspect.getsource(f))", "def f(): pass\n\n"),
        ("from IPython.display import clear_output\nprint(1); clear_output(); print(2)", "2\n"),
        ("import os; print(os.environ['NBGRADER_EXECUTION'])", "autograde\n"),
        ("len?", ""),
        ("!mkdir inner\n%cd -q inner\n%cd -q ..\n!ls -d inner", "inner\n"),
        ("x = 3\n%store x\ndel x\n%store -r x\nprint(x)", "Stored 'x' (int)\n3\n"),
        ("%autosave 60\n%clear\nprint('on')", "on\n"),
        ("breakpoint()\nprint('on')", "on\n"),
        ("%history -l 1 -f last\nprint('assert_allclose' in open('last').read())", "True\n"),
        ("%load_ext autoreload\n%autoreload 2", ""),
    ],
)
def test_magics_shell_lines_and_await(probe, code, printed):
    assert (probe(code).error, probe.text) == (None, printed)


@pytest.mark.parametrize(
    "code",
    [
        "import multiprocessing as mp\ndef f(x): return -x\nwith mp.Pool(2) as pool: print(pool.map(f, [1, 2]))",
        "import multiprocessing as mp, operator\n"
        "with mp.get_context('spawn').Pool(2) as pool: print(pool.map(operator.neg, [1, 2]))",
        "from concurrent.futures import ProcessPoolExecutor\ndef f(x): return -x\n"
        "with ProcessPoolExecutor(2) as pool: print(list(pool.map(f, [1, 2])))",
        "import joblib\nprint(joblib.Parallel(2)(joblib.delayed(lambda x: -x)(x) for x in [1, 2]))",
        "import multiprocessing as mp\nshared = mp.Array('i', 2)\ndef f(): shared[:] = [-1, -2]; print(shared[:])\n"
        "p = mp.Process(target=f); p.start(); p.join()",
    ],
    ids=["fork", "spawn", "futures", "joblib", "shared memory"],
)
def test_multiprocessing(probe, code):
    assert (probe(code).error, probe.text) == (None, "[-1, -2]\n")


def test_rich_display_and_results(probe):
    probe(
        "import pandas as pd\nshown = display('old', display_id=True)\nshown.update('new')\npd.DataFrame({'a': [1]})"
    )
    shown, result = probe.outputs
    assert shown.data["text/plain"] == "'new'"
    assert result.output_type == "execute_result" and "<table" in result.data["text/html"]
    assert not probe("1 + 1;").outputs


def picture(probe, code):
    (figure,) = [each for each in probe(code).outputs if "image/png" in each.get("data", {})]
    return Image.open(io.BytesIO(base64.b64decode(figure.data["image/png"]))).convert("RGB")


@pytest.mark.parametrize(
    "extra",
    [
        "",
        "plt.legend(loc=(1.6, 0))",
        "plt.text(-2, 3, 'far away')",
        "plt.gcf().set_layout_engine('constrained')",
        "plt.ylabel('height'); plt.title(r'$\\alpha$ and β', rotation=20); plt.tight_layout()",
        "plt.gcf().set(facecolor='none', dpi=150)",
    ],
)
def test_a_figure_is_whole_as_in_jupyter(probe, extra):
    drawing = f"%matplotlib inline\nplt.plot([0, 1], label='line')\nplt.xlabel('x')\n{extra}\n"
    ours = picture(probe, drawing + "plt.show()")
    saved = "import io, IPython\npng = io.BytesIO()\nplt.savefig(png, bbox_inches='tight', dpi=plt.gcf().dpi)\nplt.close()\n"
    theirs = picture(probe, drawing + saved + "IPython.display.Image(png.getvalue())")
    assert ours.size == pytest.approx(theirs.size, abs=12)
    ink = [
        sum(count for count, shade in each.convert("L").getcolors() if shade < 128) for each in (ours, theirs)
    ]
    assert ink[0] == pytest.approx(ink[1], rel=0.1)


def test_a_figure_needs_no_show(probe):
    assert picture(probe, "plt.plot([0, 1]);") == picture(probe, "plt.plot([0, 1])\nplt.show()")


def test_running_a_script_shows_no_figure(probe):
    assert not probe("%run helpers.py").outputs


def test_a_student_can_plot_in_a_lab_that_does_not(plain):
    with Engine(plain.lab, Conditions.of(plain.course, plain.lab)) as engine:
        assert picture(Probe(engine), "import pandas as pd\npd.Series([0, 1]).plot();").width > 500


@pytest.mark.parametrize("line", ["x = 1", "await x"])
def test_a_wrong_indent_fails_only_its_cell(probe, line):
    probe("def square(x): return x * x", f"if True:\n    {line}\n  {line}")
    assert (probe.error, probe.points) == ("IndentationError", 7)


def test_a_warning_shows_once_though_a_test_runs_between(probe):
    leave = "raise SystemExit"  # about which IPython warns
    paper = Paper(probe.engine.lab).append("square", leave).add(leave, after="square_check")
    assert probe.engine.grade(paper.submission()).notebooks["lab"].count(b"UserWarning: To exit") == 1


def test_an_error_shows_the_students_line(probe):
    (error,) = probe("def f():\n    return 1 / 0\nf()").outputs
    assert error.ename == "ZeroDivisionError" and "    return 1 / 0" in error.traceback


def test_a_later_cell_cannot_print_a_hidden_test_from_the_history(probe):
    look = "import linecache\nprint(In, [entry[2:3] for name, entry in linecache.cache.items() if 'input' in name])"
    paper = Paper(probe.engine.lab).add(look, after="square_check")
    notebook = probe.engine.grade(paper.submission()).notebooks["lab"]
    assert notebook.count(b"square(-7)") == 1 and notebook.count(b"return x * x") > 1


UNSEEDED = (
    "import random\nprint(random.random(), np.random.rand(), np.random.default_rng().random(), hash('a'))"
)


def test_unseeded_randomness_repeats_and_follows_the_course_seed(probe):
    first = probe(UNSEEDED).text
    assert probe(UNSEEDED).text == first
    reseeded = probe.engine.grade(
        Paper(probe.engine.lab).write("square", UNSEEDED).submission(), Options(seed=1)
    )
    assert not any(number.encode() in reseeded.notebooks["lab"] for number in first.split()[:3])


def test_forked_workers_draw_different_numbers(probe):
    code = """
        import multiprocessing as mp
        def draw(): print(np.random.default_rng().random())
        for _ in range(2):
            worker = mp.Process(target=draw); worker.start(); worker.join()
    """
    assert len(set(probe(code).text.split())) == 2


@pytest.mark.parametrize(
    ("opening", "use", "shared"),
    [
        (
            "import random\nrandom.seed(1)\nnp.random.seed(2)\nprint('hello')",
            "print(random.random(), np.random.rand())",
            True,
        ),
        ("open('made.txt', 'w').write('kept')", "print(open('made.txt').read())", False),
        ("from pathlib import Path\nhere = Path.cwd()", "print((here / 'out').write_text('x'))", False),
        ("import os\nhere = {'path': os.getcwd()}", "print(os.listdir(here['path']))", False),
    ],
    ids=["seeds", "file", "path", "path in a dict"],
)
def test_running_the_opening_once_changes_nothing(tmp_path, monkeypatch, opening, use, shared):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    cells = plain_cells()
    cells.insert(2, locked(opening, "opening"))
    write_master(tmp_path / "course", cells)
    room = Classroom(tmp_path / "course")
    submission = Paper(room.lab).append("square", use).submission()
    with Engine(room.lab, Conditions.of(room.course, room.lab), expected=10**6) as engine:
        alone, forked = engine.grade(submission), engine.grade(submission)
        assert bool(engine.pool.processes["opened"].opening().replies) == shared
    assert forked.notebooks == alone.notebooks and points(room.lab, forked) == 7
