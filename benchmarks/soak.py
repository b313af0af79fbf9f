"""Kill the grader at random moments, and compare what it ends with to an undisturbed run."""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.compare import scores_in
from benchmarks.measuring import run
from benchmarks.plain_course import make_plain_course


def outcome(course: Path) -> tuple[object, ...]:
    files = {path.relative_to(course): path.read_bytes() for path in course.glob("autograded/*/*/*")}
    shown = [
        subprocess.run(
            [sys.executable, "-m", "grader", command, "plain"], cwd=course, capture_output=True
        ).stdout
        for command in ("export", "history")
    ]
    return scores_in(course, lab="plain"), files, shown[0], len(shown[1].splitlines())


def survivors(scratch: Path) -> list[psutil.Process]:
    for _ in range(200):
        found = [
            each
            for each in psutil.process_iter(["cmdline"])
            if str(scratch) in " ".join(each.info["cmdline"] or ())
        ]
        if not found:
            break
        time.sleep(0.1)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    stream, kills, classes, midway = random.Random(options.seed), 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        make_plain_course(work / "fresh", 20)
        (work / "scratch").mkdir()
        calm = shutil.copytree(work / "fresh", work / "calm")
        duration = run(calm, "grader", "grade", "plain").seconds
        expected = outcome(calm)
        while kills < options.kills:
            classes += 1
            course = shutil.copytree(work / "fresh", work / f"class{classes}")
            while True:
                command = [sys.executable, "-m", "grader", "grade", "plain"]
                environment = os.environ | {"TMPDIR": str(work / "scratch")}
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                with subprocess.Popen(command, cwd=course, env=environment, **quiet) as grader:
                    try:
                        grader.wait(stream.uniform(0.1, 0.7) * duration if kills < options.kills else None)
                        break
                    except subprocess.TimeoutExpired:
                        grader.kill()
                kills += 1
                midway += 0 < len(list(course.glob("autograded/*"))) < 20
                if left := survivors(work / "scratch"):
                    sys.exit(f"After kill {kills}, these processes live on: {left}")
            if grader.returncode or outcome(course) != expected:
                sys.exit(f"After kill {kills}, the result differs from that of an undisturbed run.")
    print(f"{kills} kills of {classes} classes, {midway} with the class partly graded: all results equal.")


if __name__ == "__main__":
    main()
