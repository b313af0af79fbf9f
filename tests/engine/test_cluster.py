"""Grading on a real Dask cluster on loopback."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from courses import Classroom, Paper, gradebook_rows, notes, run_grader, wait_until

from grader.grading import batch

pytest.importorskip("distributed")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_gradebook_of_a_local_run(plain, tmp_path, monkeypatch):
    (plain.folder / "source/lab/two.txt").write_text("2")
    for number in range(12):
        body = f"import time, mine; time.sleep(0.3)\ndef square(x): return x ** int(open('two.txt').read()) + {number % 2}"
        plain.hand_in(f"s{number}", Paper(plain.lab).write("square", body))
        plain.hand_in(f"s{number}", b"", "mine.py")
    plain.hand_in(
        "spy", Paper(plain.lab).write("square", f"open('{plain.folder}/source/lab/lab.ipynb')\nsquare = abs")
    )
    plain.hand_in("damaged", b"PDF", "essay.pdf")
    local = Classroom(shutil.copytree(plain.folder, tmp_path / "local"))
    local.grade()
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    with ExitStack() as stack:

        def start(program, *options):
            command = [
                sys.executable,
                "-m",
                f"distributed.cli.dask_{program}",
                "--host",
                "127.0.0.1",
                "--no-dashboard",
            ]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json", *options]
            process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        announcement = elsewhere / "scheduler.json"
        address = json.loads(wait_until(lambda: announcement.exists() and announcement.read_text()))[
            "address"
        ]
        with sys.modules["distributed"].Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        write, written = batch._Batch.write_files, []

        def kill_a_worker_midway(self, result):
            written.append(result.student)
            if len(written) == 5:
                workers[0].kill()
            write(self, result)

        monkeypatch.setattr(batch._Batch, "write_files", kill_a_worker_midway)
        results = plain.grade(scheduler=address)
        assert workers[0].poll() is not None and len(written) == 14
    assert gradebook_rows(plain.folder) == gradebook_rows(local.folder)
    assert {results[f"s{number}"].score for number in range(12)} == {6, 7} and "denied" in notes(
        results["spy"]
    )


def test_a_bad_address_gets_a_message(plain):
    plain.hand_in("a", Paper(plain.lab))
    done = run_grader(plain.folder, "grade", "lab", "--scheduler", "nonsense://127.0.0.1:1")
    assert done.returncode == 2 and "no Dask scheduler" in done.stderr and "Traceback" not in done.stderr
