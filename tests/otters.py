"""Run otter's own commands, as a user does."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def otter(folder, *arguments):
    command = [sys.executable, "-m", "otter", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def otter_run(autograder, notebook: bytes):
    """What Gradescope would be told."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "work.ipynb").write_bytes(notebook)
        done = otter(folder, "run", "--autograder", autograder, "work.ipynb")
        assert done.returncode == 0, done.stderr
        return json.loads(Path(folder, "results.json").read_text())


def scores(results):
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}
