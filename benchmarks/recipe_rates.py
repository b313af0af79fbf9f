"""How often each recipe of docs/authoring.md fails a right answer, and catches a wrong one."""

import argparse
import logging
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.recipes import SETUP, write_course
from grader.authoring.questions import Question, questions
from grader.authoring.samples import Kind, Sample
from grader.checks.running import run_live
from grader.course import Course, load_lab
from grader.engine.judge import Judge
from grader.model.verdicts import PASSED, Outcome
from grader.statistics.rates import Rate
from grader.values.calls import CallServer


def answered(source: str, seed: int) -> dict[str, object]:
    namespace: dict[str, object] = {"__name__": "__main__"}
    np.random.seed(seed)
    exec(SETUP + source.replace("progressbar=", f"random_seed={seed}, progressbar="), namespace)
    return namespace


def measure(judge: Judge, question: Question, seeds: range, wrong_seeds: int) -> list[str]:
    """Under each seed the key runs anew. The right answers take turns, and so do the wrong ones."""
    (test,) = question.tests
    (check,) = judge.checks[test]
    rights, wrongs = question.of_kind(Kind.RIGHT), question.of_kind(Kind.WRONG, Kind.MISTAKE)
    counts: Counter[str] = Counter()
    started = time.monotonic()
    for number, seed in enumerate(seeds):
        settings = judge.settings(seed, key=CallServer(answered(question.answer.solution, 2 * seed)).answer)
        tried: list[Sample] = [
            rights[seed % len(rights)],
            *[wrongs[seed % len(wrongs)]] * (number < wrong_seeds),
        ]
        for sample in tried:
            verdict = run_live(check, answered(sample.source, 2 * seed + 1), settings)
            if sample.kind is Kind.RIGHT:
                events = {"right": True, "failed": verdict != PASSED}
            else:
                events = {"wrong": True, "missed": verdict.outcome is not Outcome.FAILED}
                if sample.mistake:
                    events |= {"mistakes": True, "misnamed": verdict.mistake != sample.mistake}
            counts.update(name for name, happened in events.items() if happened)
            if any(map(events.get, ("failed", "missed", "misnamed"))):
                print(f"{question.name}, seed {seed}, {sample.label}: {verdict}", flush=True)
    return [
        f"`{question.name}`",
        str(Rate(counts["failed"], counts["right"])),
        str(Rate(counts["wrong"] - counts["missed"], counts["wrong"])),
        str(Rate(counts["mistakes"] - counts["misnamed"], counts["mistakes"])),
        f"{time.monotonic() - started:.0f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the answers to measure, if not all")
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument(
        "--wrong-seeds", type=int, default=1000, help="how many of them also try a wrong answer"
    )
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        write_course(Path(folder))
        course = Course.open(Path(folder))
        lab = load_lab(course, "recipes")
        judge = Judge(lab, course.limits(lab.name), course.settings.false_failure_rate)
        chosen = [each for each in questions(course, lab) if each.name in (options.names or [each.name])]
        rows = [measure(judge, each, range(options.seeds), options.wrong_seeds) for each in chosen]
    print_table(["Recipe", "Right answers failed", "Wrong answers caught", "Mistakes named", "Time"], rows)


if __name__ == "__main__":
    main()
