"""Grade every sample answer with our engine and with `otter run`, and compare the scores.

    python -m benchmarks.otter_scores LAB...

Notebook n holds the n-th sample of every answer, and binds each name again after the last check.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from grader.authoring.questions import Question, questions
from grader.authoring.samples import Kind
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.gradescope.build import build_zip
from grader.model.lab import Lab
from grader.submissions.notebooks import cell_node
from grader.submissions.submission import Submission
from grader.util.terminal import progress


def submissions(lab: Lab, asked: list[Question]) -> list[Submission]:
    samples = {each.name: each.of_kind(Kind.RIGHT, Kind.MISTAKE, Kind.WRONG) for each in asked}
    rebinding = cell_node("code", " = ".join([*samples, "None"]), None) | {"id": "rebinding"}
    made = []
    for n in range(max(map(len, samples.values()))):
        work = Submission.of(lab, str(n), {name: own[n % len(own)].source for name, own in samples.items()})
        notebook = json.loads(work.notebooks[lab.name])
        notebook["cells"].append(rebinding)
        work.notebooks[lab.name] = json.dumps(notebook).encode()
        made.append(work)
    return made


def otter_scores(autograder: Path, work: Submission, name: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        work.write(Path(folder))
        command = [sys.executable, "-m", "otter", "run", "--autograder", str(autograder), f"{name}.ipynb"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        tests = json.loads(Path(folder, "results.json").read_text())["tests"]
    return {test["name"]: test["score"] for test in tests if "score" in test}


def main(labs: list[str]) -> None:
    course, differences = Course.open(), 0
    for name in labs:
        lab = load_lab(course, name)
        points = {cell.grade_id: cell.points or 0 for _, cell in lab.graded()}
        with TemporaryDirectory() as folder, Engine(lab, Conditions.of(course, lab), jobs=1) as engine:
            autograder = Path(folder, "autograder.zip")
            build_zip(course, lab, autograder)
            for work in progress(submissions(lab, questions(course, lab)), name):
                verdicts = engine.grade(work, Options(figures=False)).verdicts
                ours = {cell: verdict.score(points[cell]) for (_, cell), verdict in verdicts.items()}
                theirs = otter_scores(autograder, work, name)
                differences += ours != theirs
                outcome = "the same" if ours == theirs else f"DIFFERENT: ours {ours}, otter's {theirs}"
                print(f"{name} {work.student}: {list(theirs.values())}, {outcome}", flush=True)
    raise typer.Exit(bool(differences))


if __name__ == "__main__":
    typer.run(main)
