"""What random labs are made of.

Slots: `$v` and `$w` are names that everything shares, `$k` is a small number, `$f` is the name that a question
asks for, and `$nb` is the notebook's name. An action is a statement that shows no result. A probe is an
expression, whose value under the answer key a test expects. All that answers write to stderr says "noise".
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class State:
    """Something that cells share, with ways to change it and to look at it."""

    setup: str
    actions: list[str]
    probes: list[str]


@dataclass(frozen=True)
class Question:
    right: list[str]
    wrong: list[str]
    probes: list[str]
    actions: list[str] = ()


NAMES = ["x", "n", "total", "data", "result"]
IMPORTS = "import asyncio, collections, functools, io, itertools, json, logging, math, os, random, sys, warnings\nrandom.seed(0)"
FILES = {
    "tools.py": (
        "import sys\nLIMIT = 3\ncalls = []\n"
        "def note(x):\n    calls.append(x)\n    return len(calls)\n"
        "def same(got, want):\n    if got != want:\n        print('differs', file=sys.stderr)\n"
    ),
    "script.py": "total = 40\ndef scripted(x):\n    return x + total\nprint('ran', __name__)\n",
    "kit/__init__.py": "",
    "kit/units.py": "SCALE = [10]\n",
    "data/numbers.txt": "".join(f"{n * n}\n" for n in range(30)),
}
HELPERS = """\
def same(got, want):
    if got != want:
        print("differs", file=sys.stderr)
def verify(got, want):
    assert got == want, "differs"
"""

VARIABLES = State(
    "x, n, total, data, result = 1, 2, 3, [4], None",
    [
        "$v = $k",
        "$v = [$k, $k]",
        "$v = $w",
        "$v, $w = $w, $v",
        "$v = $v * 2",
        "del $v",
        "for $v in range($k):\n    pass",
        "if ($v := $k) > 9:\n    pass",
        "globals()['$v'] = $k",
        "exec('$v = $k')",
        "def reset():\n    global $v\n    $v = $k\nreset()",
        "try:\n    1 / 0\nexcept ZeroDivisionError as $v:\n    pass",
        "from math import e as $v",
        "match [$k]:\n    case [$v]:\n        pass",
        "data.append($k)",
        "def peek():\n    return $v",
        "peek = lambda: $v",
        "class Box:\n    held = $v",
        "%time $v = $k",
        "%xdel $v",
        "$v = !echo $k",
    ],
    [
        "$v",
        "$v",
        "[$v, $w]",
        "'$v' in globals()",
        "'$v' in dir()",
        "eval('$v')",
        "f'{$v}'",
        "peek()",
        "Box.held",
    ],
)
STATES = [
    State(
        "shared = [1, 2]\nalias = shared\nnest = {'inner': shared}",
        ["shared.append($k)", "alias += [$k]", "nest['inner'].reverse()", "shared = list(shared)", "shared[0] = $k"],
        ["shared", "alias", "nest", "alias is shared"],
    ),
    State(
        "numbers = (i * i for i in range(99))\nticket = itertools.count()\nletters = iter('abcdefghijklmnop')",
        ["$v = next(numbers)", "$v = next(ticket)", "$v = next(letters)"],
        ["next(numbers)", "next(ticket)", "next(letters)"],
    ),
    State(
        "class Tally:\n    count = 0\n    def bump(self):\n        Tally.count += 1\n        self.mine = Tally.count\ntally = Tally()\nbump = tally.bump",
        ["Tally().bump()", "bump()", "tally.mine = $k", "Tally.count = $k", "Tally.bump = lambda self: None"],
        ["Tally.count", "vars(tally)", "(tally.bump(), tally.count)"],
    ),
    State(
        "def counter():\n    seen = 0\n    def step():\n        nonlocal seen\n        seen += 1\n        return seen\n    return step\nstep = counter()\n"
        "@functools.cache\ndef cached(i):\n    return [i, x]",
        ["$v = step()", "$v = cached(1)", "cached.cache_clear()", "cached(1).append($k)", "step.label = $k"],
        ["step()", "cached(1)", "cached.cache_info().currsize", "vars(step)"],
    ),
    State(
        "random.seed($k)\nrng = random.Random($k)",
        ["$v = random.randrange(99)", "random.seed($k)", "$v = rng.randrange(99)", "random.shuffle(data)"],
        ["random.randrange(999)", "rng.randrange(999)"],
    ),
    State(
        "import tools\nfrom tools import note\nfrom kit import units",
        ["$v = note($k)", "tools.LIMIT = $k", "tools.calls.clear()", "units.SCALE.append($k)", "import importlib\ntools = importlib.reload(tools)", "import kit.units as u\nu.SCALE = [$k]"],
        ["tools.calls", "tools.LIMIT", "note(0)", "units.SCALE"],
    ),
    State(
        "from pathlib import Path\nlog = Path('$nb.log')\nlog.write_text('a');",
        [
            "with open('$nb.log', 'a') as file:\n    print($k, file=file)",
            "$v = log.write_text('$k')",
            "log.unlink(missing_ok=True)",
            "os.makedirs('$nb-out', exist_ok=True)",
            "!echo $k >> $nb.log",
            "os.replace('$nb.log', '$nb.old')",
        ],
        ["log.read_text()", "log.exists()", "os.path.isdir('$nb-out')", "os.path.exists('$nb.old')"],
    ),
    State(
        "handle = open('data/numbers.txt')\nbuffer = io.StringIO()",
        ["$v = handle.readline()", "$v = handle.seek(0)", "handle.close()", "print($k, file=buffer)"],
        ["handle.readline()", "handle.closed", "buffer.getvalue()"],
    ),
    State(
        "%env LAB_MODE=one",
        ["%env LAB_MODE=m$k", "os.environ['LAB_MODE'] = '$k'", "$v = os.environ.pop('LAB_MODE', 0)", "sys.path.append('kit')"],
        ["os.environ.get('LAB_MODE')", "os.popen('printenv LAB_MODE').read()", "sys.path.count('kit')"],
    ),
    State(
        "import decimal, string\nfrom decimal import Decimal, getcontext",
        [
            "getcontext().prec = $k",
            "math.tau = $k",
            "$v = setattr(string, 'digits', '$k')",
            "sys.setrecursionlimit(2000 + $k)",
            "warnings.simplefilter('error', UserWarning)",
            "logging.getLogger('lab').setLevel($k)",
            "logger = logging.getLogger('lab')\nlogger.setLevel($k)",
            "import builtins\nbuiltins.extra = $k",
            "%precision $k",
        ],
        ["Decimal(1) / 7", "math.tau", "string.digits", "sys.getrecursionlimit() % 1000", "logging.getLogger('lab').level", "extra", "('error', None, UserWarning, None, 0) in warnings.filters"],
    ),
    State(
        "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t (a)')\nqueue = collections.deque([1], 3)\ngroups = collections.defaultdict(list)",
        ["db.execute('insert into t values ($k)').close()", "queue.append($k)", "$v = groups[$k]"],
        ["db.execute('select * from t').fetchall()", "queue", "sorted(groups)"],
    ),
    State("%run script.py", ["%run script.py", "%run -i script.py", "from script import *"], ["scripted(1)", "total"]),
    State(
        "6 * 7",
        [],
        ["len(In)", "_", "__", "sorted(Out)", "'def ' in In[-2]", "'def ' in _i", "'import' in _i1", "'return' in _ii", "get_ipython().execution_count", "Out[max(Out)]"],
    ),
    State(
        "async def later(i):\n    await asyncio.sleep(0)\n    data.append(i)\n    return len(data)",
        ["$v = await later($k)", "$v = await asyncio.gather(later(1), later(2))", "$v = await asyncio.create_task(later($k))"],
        ["await later(0)", "data"],
    ),
]  # fmt: skip
NUMPY = State(
    "import numpy as np\nnp.random.seed($k)\ngrid = np.arange(6.0)\nview = grid[:3]\ndraw = np.random.default_rng($k)",
    ["grid *= 2", "view[0] = $k", "$v = np.random.rand()", "$v = draw.random()", "np.set_printoptions(precision=$k)", "np.save('$nb.npy', grid)"],
    ["grid / 7", "view", "np.random.randint(99)", "draw.integers(99)", "np.load('$nb.npy')"],
)  # fmt: skip

QUESTIONS = [
    Question(
        ["def $f(a):\n    return a * a", "$f = lambda a: a ** 2", "def $f(a):\n    print('squaring', a)\n    return a * a", "def $f(a):\n    global $v\n    $v = a\n    return a * a"],
        ["def $f(a):\n    return a + a", "def $f(a):\n    print(a * a)", "def $f(a):\n    return a * $v", "def $f(a):\n    return $f(a)", "def $f(a):\n    sys.exit(1)"],
        ["$f(2)", "$f($k)", "[$f(i) for i in range(3)]"],
        ["$v = $f($k)", "for $v in (1, 2):\n    assert $f($v) > 0"],
    ),
    Question(
        ["def $f(a):\n    return a + 1", "def $f(a):\n    print('noise', file=sys.stderr)\n    return a + 1", "def $f(a):\n    warnings.warn('noise')\n    return a + 1", "def $f(a):\n    logging.warning('noise')\n    return a + 1"],
        ["def $f(a):\n    print('noise', file=sys.stderr)\n    return a", "def $f(a):\n    return a + 1 if a < 4 else 0", "def $f(a):\n    return int(input())"],
        ["$f(1)", "$f($k)"],
    ),
    Question(
        ["$f = [3, 1, 2]", "$f = list((3, 1, 2))\n$f", "$v = $f = [3, 1, 2]"],
        ["$f = [1, 2, 3]", "$f = (3, 1, 2)", "$f = None", "[3, 1, 2]"],
        ["$f", "len($f)", "sorted($f)"],
        ["$f.sort()", "$v = $f.pop()", "$f.append($k)", "$f = $f + [$k]"],
    ),
    Question(
        ["def $f(items):\n    return sorted(items)", "def $f(items):\n    items.sort()\n    return items"],
        ["def $f(items):\n    return items.sort()", "def $f(items):\n    items.clear()\n    return items", "def $f(items, seen=[]):\n    seen += items\n    return sorted(seen)"],
        ["$f([2, 1])", "$f(data)", "$f([$k, $k, 0])"],
        ["data = [9, $k, 0]\n$v = $f(data)"],
    ),
    Question(
        ["class $f:\n    def __init__(self):\n        self.items = []\n    def add(self, a):\n        self.items.append(a)\n        return len(self.items)", "import dataclasses\n@dataclasses.dataclass\nclass $f:\n    items: list = dataclasses.field(default_factory=list)\n    def add(self, a):\n        self.items += [a]\n        return len(self.items)"],
        ["class $f:\n    items = []\n    def add(self, a):\n        self.items.append(a)\n        return len(self.items)", "class $f:\n    pass"],
        ["$f().add(1)", "$f().items", "bag.add($k)", "bag.items", "isinstance(bag, $f)"],
        ["bag = $f()", "bag = $f()\n$v = bag.add($k)"],
    ),
    Question(
        ["def $f(stop):\n    yield from range(stop)", "def $f(stop):\n    return iter(range(stop))"],
        ["def $f(stop):\n    return list(range(stop))", "def $f(stop):\n    yield from range(1, stop)", "once = iter(range(9))\ndef $f(stop):\n    return itertools.islice(once, stop)"],
        ["list($f(3))", "next($f($k))", "next(stream)"],
        ["stream = $f(9)", "$v = next(stream)"],
    ),
    Question(
        ["async def $f(a):\n    await asyncio.sleep(0)\n    return -a", "async def $f(a):\n    return -a\nawait $f(1)"],
        ["def $f(a):\n    return -a", "async def $f(a):\n    return a", "async def $f(a):\n    return -a\nawait $f()"],
        ["await $f($k)", "await asyncio.gather($f(1), $f(2))"],
    ),
    Question(
        ["def $f(a):\n    with open('$nb-$f.json', 'w') as file:\n        json.dump(a, file)"],
        ["def $f(a):\n    with open('$nb-$f.json', 'a') as file:\n        json.dump(a, file)", "def $f(a):\n    global kept\n    kept = open('$nb-$f.json', 'w')\n    json.dump(a, kept)", "def $f(a):\n    pass"],
        ["($f($k), open('$nb-$f.json').read())", "open('$nb-$f.json').read()"],
        ["$f([$k])"],
    ),
    Question(
        ["$f = sum(map(int, open('data/numbers.txt')))", "lines = !cat data/numbers.txt\n$f = sum(map(int, lines))", "from mine import read\n$f = sum(read())"],
        ["$f = len(open('data/numbers.txt').read())", "$f = sum(map(int, open('numbers.txt')))"],
        ["$f", "$f % $k"],
        ["$f += 1"],
    ),
    Question(
        ["%%writefile $nb_$f.py\ndef half(a):\n    return a / 2"],
        ["%%writefile $nb_$f.py\ndef half(a):\n    return a // 2", "%%writefile $nb_$f.py\ndef half(a:", "def half(a):\n    return a / 2"],
        ["__import__('$nb_$f').half(3)", "half($k)"],
        ["from $nb_$f import half", "%run $nb_$f.py"],
    ),
    Question(
        ["def $f(a):\n    if a < 0:\n        raise ValueError(a)\n    return a", "def $f(a):\n    math.sqrt(a)\n    return a"],
        ["def $f(a):\n    return a", "def $f(a):\n    assert a >= 0\n    return a", "def $f(a):\n    raise KeyboardInterrupt"],
        ["$f($k)"],
        ["try:\n    $f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('no error')", "import unittest\nwith unittest.TestCase().assertRaises(ValueError):\n    $f(-$k)"],
    ),
    Question(
        ["def $f(a):\n    return a * total", "def $f(a, scale=total):\n    return a * scale", "def $f(a):\n    return a * globals()['total']"],
        ["def $f(a):\n    return a * 3", "def $f(a):\n    total += 1\n    return a"],
        ["$f(2)", "$f($k)"],
        ["total = $k", "from unittest import mock\nwith mock.patch('__main__.total', 5):\n    $v = $f(1)"],
    ),
    Question(
        ["def $f(a):\n    print('got', a)", "def $f(a):\n    sys.stdout.write(f'got {a}\\n')"],
        ["def $f(a):\n    return f'got {a}'", "def $f(a):\n    display(f'got {a}')"],
        ["$f($k)", "printed.getvalue()"],
        ["import contextlib\nwith contextlib.redirect_stdout(io.StringIO()) as printed:\n    $f($k)"],
    ),
]  # fmt: skip

OWN_FILES = {
    "mine.py": "def read():\n    return [int(line) for line in open('data/numbers.txt')]\nprint('mine is loaded')\n",
    "notes/todo.txt": "nothing\n",
}
# Whole cells, which teachers and students write alike.
DISPLAYS = [
    "$k + 1",
    "$k + 1;",
    "'text'  # a comment;",
    "print('a', end='')\ndisplay($k, [$k])\nprint('b')\n$k",
    "from IPython.display import Markdown, HTML, clear_output\ndisplay(Markdown('*$k*'))\nHTML('<b>$k</b>')",
    "from IPython.display import clear_output\nprint('gone')\nclear_output()\nprint('kept')",
    "from IPython.display import clear_output\nfor i in range(3):\n    clear_output(wait=True)\n    print(i)",
    "shown = display('first', display_id=True)\nshown.update('second')",
    "shown = display('first', display_id=True)\nshown.update($k)",
    "{i: list(range(i * 9)) for i in range(4)}",
    "print('é ✓ \\t tab')",
    "!echo hello $k",
    "!echo {1 + $k}; exit 3",
    "%%bash\necho from bash",
    "%%capture caught\nprint('caught')\n$k",
    "caught.show()",
    "%%time\n$v = $k\n$v",
    "%time $k * 2",
    "%%writefile $nb-notes.txt\nline $k",
    "%env OTHER=$k",
    "%load_ext autoreload\n%autoreload 2",
    "%who_ls list",
    "_",
    "print(_i)",
    "len(In), sorted(Out)",
    "__name__",
    "# only a comment",
    "",
    "   $v = $k\n   print($v)",
    ">>> print($k)",
    "import pickle\nclass Point:\n    pass\ntype(pickle.loads(pickle.dumps(Point())))",
    "import inspect\ndef sample():\n    return $k\nprint(inspect.getsource(sample))",
    "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(abs, -$k).result()",
    "import subprocess\nsubprocess.run(['echo', '$k'], capture_output=True).stdout",
    "from __future__ import annotations\ndef typed(a: Missing): pass",
    "os.environ.get('NBGRADER_EXECUTION')",
    "%%html\n<i>$k</i>",
    "!!echo $k",
    "%ls -1 kit/*.py",
    "%cat data/numbers.txt",
    "%alias greet echo hi\n%greet $k",
    "timing = %timeit -q -o -n1 -r1 $k",
    "%history -l 1",
    "help(abs)",
    "%%capture\n%autosave 60\n$v = $k",
    "%cd -q kit\n%cd -q ..",
    "class Rich:\n    def _repr_html_(self):\n        return '<b>$k</b>'\n    def __repr__(self):\n        return 'rich'\nRich()",
    "import threading\nworker = threading.Thread(target=data.append, args=[$k])\nworker.start()\nworker.join()",
    "import pprint\npprint.pprint({'a': [$k]}, width=5)",
    "for i in range(3):\n    print(i, end=' ', flush=True)",
    "if True:\n    $k",
    "import doctest\ndef doubled():\n    '>>> 2 * 2\\n4'\ndoctest.run_docstring_examples(doubled, {})",
]
PLOT = "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1))\nplt.plot([1, $k]);"
MISTAKES = [
    "1 / 0",
    "print('before')\nundefined_name\nprint('after')",
    "def broken(:\n    pass",
    "if True:\nprint($k)",
    "print('unclosed",
    "return $k",
    "import sys\nsys.exit($k)",
    "raise SystemExit",
    "raise KeyboardInterrupt",
    "assert $v == 'never'",
    "raise ExceptionGroup('many', [ValueError($k)])",
    "class Oops(Exception):\n    pass\nraise Oops from KeyError($k)",
    "%nomagic",
    "%%nomagic\n$v = $k",
    "%run absent.py",
    "%%capture\n1 / 0",
    "%%time\n1 / 0",
    "%%bash\nexit 1",
    "input('name?')",
    "await asyncio.sleep(0)\n[][0]",
    "asyncio.run(asyncio.sleep(0))",
    "print('noise', file=sys.stderr)",
    "warnings.warn('noise')",
    "import mine\nmine.read()[:2]",
    "%run mine.py",
    "open('notes/todo.txt').read()",
    "del $f",
    "$f = $k",
    "_ = $k",
    "sum = $k",
    "%reset -f",
    "%reset_selective -f ^$v",
    "%xmode Minimal",
    "len?",
    "os.chdir('data')",
    "os.remove('data/numbers.txt')",
    "print = $k",
    "from math import *",
    "import absent_package",
    "class Shy:\n    def __repr__(self):\n        raise ValueError\nShy()",
    "breakpoint()\n$v = $k",
    "%cd -q data",
    "logging.basicConfig(stream=sys.stdout, level=logging.INFO, force=True)\nlogging.info('hello')",
    "task = asyncio.ensure_future(asyncio.sleep(999))",
    "%config InteractiveShell.ast_node_interactivity = 'last'",
    "%%writefile tools.py\nLIMIT = $k",
    "await asyncio.sleep(0)\nsys.exit()",
    "raise StopIteration",
    "raise asyncio.CancelledError",
    "from IPython.core.interactiveshell import InteractiveShell\nInteractiveShell.ast_node_interactivity = 'all'\n1\n2",
]
# Ways to say that `$got` should be `$want`, and ways for a test cell to end.
COMPARISONS = [
    *["assert $got == $want"] * 6,
    "assert (\n    $got\n    == $want\n), 'differs'",
    "got = $got\nassert got == $want, got",
    "if $got != $want:\n    raise ValueError('differs')",
    "if $got != $want:\n    print('differs', file=sys.stderr)",
    "same($got, $want)",
    "verify($got, $want)",
    "import tools\ntools.same($got, $want)",
    "import unittest\nunittest.TestCase().assertEqual($got, $want)",
]
ENDINGS = [
    "$points * ($got == $want)",
    "$points if $got == $want else 0.5",
    "score = 0.25\nif $got == $want:\n    score = $points\nscore",
    "$got == $want",
    "$points if $got == $want else -1",
    "$points * ($got == $want);",
    "display(int($got == $want))",
    "print('passed:', $got == $want)",
    "'done', $got == $want",
]
