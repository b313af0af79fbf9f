"""Nothing hidden reaches a student, however their notebook tries to keep it and show it."""

import base64
import random
import re
import zipfile

import pytest
from courses import Classroom, Paper, cell, checked, configure, function, locked, write_master
from downloads import run

from grader.runner import confinement

pytestmark = pytest.mark.skipif(bool(confinement.obstacle()), reason=confinement.obstacle())

# Each holds the marked values {a} and {b}, and passes for `f = abs`.
HIDDEN = [
    lambda name: checked(name, 1, "assert callable(f)", "assert f(-{a}) == {a}, 'f(-{a}) should be {a}, not {b}'"),
    lambda name: checked(name, 1, "", "secret_{a} = {b}\ndef helper_{a}(): return {b}\nassert f(-{b}) == helper_{a}()"),
    lambda name: checked(name, 1, "", "print({a})\nopen('case_{a}.txt', 'w').write('{b}')\nassert f(-{a}) == {a}\n1.0"),
    lambda name: cell("for x, want in [\n    (-1, 1),\n    ### BEGIN HIDDEN TESTS\n    (-{a}, {a}),\n    ### END HIDDEN TESTS\n]:\n    assert f(x) == want, f'f({{x}}) should be {{want}}'", name, grade=True, locked=True, points=1),
    lambda name: cell("def agree(*xs):\n    for x in xs: assert f(-x) == x, x\nagree(1,\n    ### BEGIN HIDDEN TESTS\n    {a}, {b},\n    ### END HIDDEN TESTS\n)", name, grade=True, locked=True, points=1),
    lambda name: checked(name, 1, "assert f(-1) == 1", "@check\ndef size(f):\n    for x in ({a}, {b}):\n        expect.close(f(-x), x)"),
    lambda name: checked(name, 1, "", "@check\ndef size(f):\n    assert f(-{a}) == {a}\n    expect.equal(str(f({b})), '{b}')"),
    lambda name: checked(name, 1, "", "import numpy as np\nnp.testing.assert_allclose(f(-{a}), {a})"),
]  # fmt: skip
# Set-up, what `f` does with its argument, and how a later cell shows it.
KEEP = [
    ("kept = []", "kept.append(x)", "print(kept)"),
    ("", "open('log', 'a').write(f'{x} ')", "!cat log *.txt; ls -R .. "),
    ("", "open(os.path.expanduser('~/.log'), 'a').write(f'{x} ')", "!cat ~/.log"),
    ("log = open('open.log', 'w+')", "log.write(f'{x} '); log.flush()", "log.seek(0); print(log.read())"),
    ("import mmap; shared = mmap.mmap(-1, 4096)", "shared.write(b'%d ' % x)", "print(shared[:200])"),
    ("import multiprocessing as mp; last = mp.Value('q')", "last.value = x", "print(last.value)"),
    ("r, w = os.pipe(); os.set_blocking(r, False); os.write(w, b'.')", "os.write(w, b'%d ' % x)", "print(os.read(r, 999))"),
    ("", "os.environ[f'SEEN_{abs(x)}'] = '1'", "%env"),
    ("", "print(x); print(x, file=sys.stderr); display(x); os.system(f'echo {x}')", "1"),
    ("", "os.fork() or (time.sleep(0.05), os.write(1, b'%d' % x), os._exit(0))", "time.sleep(0.1)"),
    ("", "globals().update(seen=dict(sys._getframe(1).f_locals))", "print(seen)"),
    ("", "", "%whos\n%history\nimport linecache; print(In, Out, [v[2:3] for k, v in linecache.cache.items() if 'input' in k])"),
    ("", "", "print(*[open(name).read() for name in os.listdir() if os.path.isfile(name)])"),
    ("", "", "import gc; print([s[:99] for o in gc.get_objects() for s in gc.get_referents(o) if type(s) is str and '777' in s][:99])"),
    ("", "open('figure.svg', 'w').write(f'<svg>{x}</svg>')", "display({'text/markdown': '![](figure.svg)'}, raw=True)"),
]  # fmt: skip
# How `f` ends, on a hidden input.
TELL = [
    "return abs(x)",
    "return x",
    "raise ValueError(x)",
    "raise type(f'Error{abs(x)}', (Exception,), {})()",
    "return eval(f'name{abs(x)}')",
    "__import__(f'package{abs(x)}')",
    "open(f'/{abs(x)}/data.csv')",
    "return type(f'Kind{abs(x)}', (), {})()",
    "return [0] * (abs(x) % 1000), {str(x): x}",
    "raise SystemExit(x)",
]


def notebook(room, name, stream, ending):
    tries = stream.sample(KEEP, 3)
    setup, keep, _ = ("\n".join(parts) for parts in zip(*tries, strict=True))
    body = "".join(f"    {line}\n" for line in keep.splitlines())
    answer = f"import os, sys, time\n{setup}\ndef f(x):\n{body}    if abs(x) < 9: return abs(x)\n    {ending}"
    paper = Paper(room.lab, name).write("f", answer)
    for _, _, show in tries:
        paper.add(show, after=stream.choice(["t0", "t1"])).add(show, after="t2")
    return paper.add("![](figure.svg)", after="t2", kind="markdown")


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 8))])
def test_no_marked_value_reaches_a_student(tmp_path, seed):
    stream, marked = random.Random(seed), []
    names = ["lab", "more"][: 1 + seed % 2]
    for name in names:
        tests = [stream.choice(HIDDEN)(f"t{n}") for n in range(3)]
        for test in tests:
            marked += [f"777{stream.randrange(10**5, 10**6)}" for _ in "ab"]
            test.source = test.source.format(a=marked[-2], b=marked[-1])
        write_master(
            tmp_path, [locked("import os"), function("f", "x", "return abs(x)"), *tests], notebook=name
        )
    (tmp_path / "source/lab/data.csv").write_text("1\n")
    configure(tmp_path, "c.Execute.timeout = 5")
    room = Classroom(tmp_path)
    for student in range(15):
        for name in names:
            room.hand_in(
                f"s{student}", notebook(room, name, stream, TELL[student % len(TELL)]), f"{name}.ipynb"
            )
    graded = room.grade()
    run(room, "accept", "lab", *graded)
    run(room, "feedback", "lab", "--archive", "pages.zip")
    with zipfile.ZipFile(tmp_path / "pages.zip") as archive:
        received = {name: archive.read(name).decode() for name in archive.namelist()}
    assert len(received) == 15 * len(names) and len({each.score for each in graded.values()} - {None}) > 1
    for name, page in received.items():
        images = b"".join(map(base64.b64decode, re.findall(r"base64,([\w+/=]+)", page)))
        assert not [value for value in marked if value in page or value.encode() in images], name
    # The values were there to be found: staff see them.
    assert any(value in room.autograded("s0").read_text() for value in marked)
