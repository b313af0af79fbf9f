"""Compiled code is read from the shared cache, and written only to the submission's own."""

import os
import subprocess
import sys

import pytest

from grader.runner import samplers

# As confinement would, but here the cause is in the traceback.
BECOME_A_SUBMISSION = """
def refuse_shared_writes(event, arguments):
    writing = event in ("os.mkdir", "tempfile.mkstemp") or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writing and str(arguments[0]).startswith(os.path.abspath("shared")):
        raise RuntimeError(f"wrote {arguments[0]}")

sys.addaudithook(refuse_shared_writes)
samplers.make_private(Path("scratch").absolute())
"""
NUMBA = """
import numba

@numba.njit(cache=True)
def double(x):
    return 2 * x
"""
PYTENSOR = """
import pytensor
from pytensor.graph.basic import Apply
from pytensor.link.c.op import COp
from pytensor.scalar import float64

class Add(COp):
    __props__ = ("amount", "label")  # the label changes the key, and not the code

    def __init__(self, amount, label):
        self.amount, self.label = amount, label

    def make_node(self, x):
        return Apply(self, [x], [x.type()])

    def perform(self, *_):
        raise NotImplementedError

    def c_code(self, node, name, inputs, outputs, sub):
        return f"{outputs[0]} = {inputs[0]} + {self.amount};"

    def c_code_cache_version(self):
        return (1,)

def add(amount, label=""):
    x = float64()
    return pytensor.function([x], Add(amount, label)(x), mode=pytensor.compile.Mode("c", None))(1.0)
"""


def run(folder, *parts):
    opening = "import os, sys\nfrom pathlib import Path\nfrom grader.runner import samplers\nimport model"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join([opening, *parts])],
        cwd=folder,
        env=os.environ | samplers.environment(folder / "shared"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def compiled(folder, pattern):
    return len(list((folder / "scratch").rglob(pattern)))


def test_numba_reads_the_shared_cache_and_writes_its_own(tmp_path):
    (tmp_path / "model.py").write_text(NUMBA)
    run(tmp_path, "model.double(1)")
    use = "print(model.double(1), model.double(0.25), sum(model.double.stats.cache_hits.values()))"
    assert run(tmp_path, BECOME_A_SUBMISSION, use) == ["2", "0.5", "1"]
    assert compiled(tmp_path, "*.nbc") == 1
    assert run(tmp_path, BECOME_A_SUBMISSION, use) == ["2", "0.5", "2"]


@pytest.mark.slow
def test_pytensor_reads_the_shared_cache_and_writes_its_own(tmp_path):
    (tmp_path / "model.py").write_text(PYTENSOR)
    run(tmp_path, "model.add(1)")
    use = "print(model.add(1), model.add(1, 'known code under a new key'), model.add(2))"
    assert run(tmp_path, "samplers.warm_up(['pytensor'])", BECOME_A_SUBMISSION, use) == ["2.0", "2.0", "3.0"]
    assert compiled(tmp_path, "m*.so") == 1
