"""What seed equality and a 5% tolerance make of the posterior lab's sample answers.

    python -m benchmarks.rules_of_thumb [--seeds 1000]

Each sampler is called as a hand-written test would call it: on the lab's own numbers, for 500 draws.
"""

import random
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import typer
from scipy import stats

from grader.authoring.questions import questions
from grader.authoring.samples import Kind
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.util.terminal import progress

SIZE = 500
RULES = ("same draws as the key", "mean within 5%", "mean and sd within 5%")
# The posteriors of the lab's coin and of its 50 measurements, with their exact predictives.
CASES = {
    "beta_binomial_predictive": ((2.5, 8.5, 10), stats.betabinom(10, 2.5, 8.5)),
    "normal_predictive": ((7 / 3, 1 / 12, 5), stats.norm(7 / 3, (5 + 1 / 12) ** 0.5)),
}


def sampler(name: str, source: str) -> Callable[[int], np.ndarray]:
    namespace: dict[str, Any] = {"np": np, "stats": stats}
    exec(source, namespace)

    def draw(seed: int) -> np.ndarray:
        random.seed(seed)
        np.random.seed(seed)
        return np.ravel(namespace[name](*CASES[name][0], SIZE, np.random.default_rng(seed)))

    return draw


def failures(draws: np.ndarray, key: np.ndarray, mean: float, sd: float) -> list[bool]:
    same = draws.shape == key.shape and np.allclose(draws, key)
    centred, spread = abs(draws.mean() / mean - 1) <= 0.05, abs(draws.std() / sd - 1) <= 0.05
    return [not same, not centred, not (centred and spread)]


def main(seeds: Annotated[int, typer.Option(min=1)] = 1000) -> None:
    course = Course.open()
    for question in questions(course, load_lab(course, "posterior")):
        if question.name not in CASES:
            continue
        exact = CASES[question.name][1]
        mean, sd = exact.mean(), exact.std()
        keys = list(map(sampler(question.name, question.answer.solution), range(seeds)))
        answers = {"the key": question.answer.solution} | {
            f"{sample.kind}: {sample.label}": sample.source
            for sample in question.of_kind(Kind.RIGHT, Kind.MISTAKE, Kind.WRONG)
        }
        lines = [f"| `{question.name}`, share that fails | {' | '.join(RULES)} |", "|---|--:|--:|--:|"]
        for title, source in progress(answers.items(), question.name, len(answers)):
            draw = sampler(question.name, source)
            shares = np.mean([failures(draw(seed), key, mean, sd) for seed, key in enumerate(keys)], axis=0)
            lines.append(f"| {title} | {' | '.join(f'{share:.1%}' for share in shares)} |")
        print(*lines, "", sep="\n")


if __name__ == "__main__":
    typer.run(main)
