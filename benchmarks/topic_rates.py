"""Run the topics lab's sample answers under new seeds, and judge each run with the lab's own check.

    python -m benchmarks.topic_rates ANSWER --runs 100

The right answers share the runs between them, and so do the samples of each named mistake.
"""

import re
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from io import StringIO
from itertools import cycle, islice
from typing import Any

import typer

from grader.authoring.questions import Question, questions
from grader.authoring.samples import Kind, Sample
from grader.checks.running import run_live
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.judge import Judge
from grader.model.lab import Role
from grader.model.verdicts import PASSED, Outcome, worst
from grader.runner import seeding
from grader.util.terminal import progress

_GIVEN = ("setup", "raw_texts", "tokenizer_and_stop_words", "prepared_books", "dictionary_and_corpus")


def given_names(question: Question) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for cell in question.notebook.cells:
        if cell.role is Role.LOCKED and cell.grade_id in _GIVEN:
            exec(re.sub(r"(?m)^%.*", "", cell.source), names)
    return names


def main(answer: str, runs: int = 100) -> None:
    course = Course.open()
    lab = load_lab(course, "topics")
    question = next(each for each in questions(course, lab) if each.name == answer)
    judge = Judge(lab, course.limits(lab.name), course.settings.false_failure_rate)
    sys.path.insert(0, str(lab.folder))
    with redirect_stdout(StringIO()):
        given = given_names(question)
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in [Sample(Kind.RIGHT, "the key", question.answer.solution), *question.samples]:
        if sample.kind in (Kind.RIGHT, Kind.MISTAKE):
            groups[sample.mistake].append(sample)
    seeding.install()
    print("| Answer | Runs | Failed | Named |\n|---|---|---|---|")
    for mistake, samples in groups.items():
        failed = named = 0
        for seed, sample in enumerate(progress(islice(cycle(samples), runs), mistake or "right", runs)):
            seeding.seed(seed)
            names = dict(given)
            # An answer's own seed would make every fit the same one.
            exec(re.sub(r"random_state=\d+", "random_state=None", sample.source), names)
            checks = [check for test in question.tests for check in judge.checks[test]]
            verdict = worst([run_live(check, names, judge.settings(seed)) for check in checks])
            assert verdict.outcome is not Outcome.GRADER_ERROR, verdict.detail
            failed += verdict != PASSED
            named += bool(mistake) and verdict.mistake == mistake
        label = mistake or f"right, by {len(samples)} methods"
        print(f"| {label} | {runs} | {failed} | {named if mistake else ''} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
