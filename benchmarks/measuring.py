"""Time whole commands, start-up included, and watch their memory."""

import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_LOOK_EVERY = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    own_mb: float  # the command's own process, at its peak
    all_mb: float  # with all that it started, counting shared pages once


def run(folder: Path, program: str, *arguments: object) -> Cost:
    """`program` is a Python module. Any exit code but 0 ends the benchmark."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", program, *map(str, arguments)]
    own = together = 0
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log, env=os.environ | {"PATH": path})
        with open(os.pidfd_open(process.pid)) as ended:
            while not _becomes_readable(ended):
                with suppress(psutil.Error):
                    own = max(own, process.memory_info().rss)
                    if program == "grader":  # measuring the peers' memory too would only slow them
                        family = [process, *process.children(recursive=True)]
                        together = max(together, sum(each.memory_full_info().pss for each in family))
        seconds = time.perf_counter() - started
        if process.wait():
            log.seek(0)
            raise subprocess.SubprocessError(f"{' '.join(command)} failed:\n{log.read().decode()[-3000:]}")
    return Cost(seconds, own / 2**20, together / 2**20)


def _becomes_readable(file: object) -> bool:
    return bool(select.select([file], [], [], _LOOK_EVERY)[0])


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
