"""Refit the schools lab's sample answers under new seeds, and judge each fit with the lab's own check.

    python -m benchmarks.mcmc_rates --fits 100 [--only WORDS] [--without WORDS] [--log FILE]

With --log, each fit is appended to that file, and a later run goes on from it.
"""

import json
import logging
import re
import zlib
from collections import defaultdict
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import typer
from scipy import stats

from grader.authoring.samples import Kind, Sample, read_samples
from grader.checks.fits import Draws
from grader.checks.posteriors import Exact
from grader.checks.running import run_live
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.judge import Judge
from grader.model.lab import Notebook
from grader.model.verdicts import PASSED
from grader.references import HierarchicalNormal
from grader.runner import seeding
from grader.statistics.rates import Rate
from grader.util.terminal import progress

ROOT = Path(__file__).resolve().parents[1]


def answers(notebook: Notebook) -> list[Sample]:
    """The key, the samples, and the lab's JAGS listing, with no seed of their own."""
    found = [Sample(Kind.RIGHT, "the key", notebook.cell("idata").solution)]
    for sample in read_samples(ROOT / "samples/schools/idata.py"):
        if sample.source == "idata = centred":
            refit = f"{notebook.cell('centred_fit').solution}\n{sample.source}"
            found.append(Sample(sample.kind, sample.label, refit))
        elif sample.kind is not Kind.EQUIVALENT:
            found.append(sample)
    if find_spec("pyjags"):
        listing = notebook.cell("jags_text").solution.split("```")[1].removeprefix("python")
        seeded = listing.replace("chains=4", "chains=4, seed=np.random.randint(2**31)")
        found.append(Sample(Kind.RIGHT, "JAGS", seeded.replace("2500", "20000") + "idata = samples"))
    return [Sample(each.kind, each.label, re.sub(r"random_seed=\d+,", "", each.source)) for each in found]


def standard_errors(fit: Any, exact: HierarchicalNormal) -> list[float]:
    """Every error that the check measures. They are standard normal if its error estimates are right."""
    variables = Draws.of(fit, {"mu": 1, "tau": 1, "theta": 8}).flat(["mu", "tau", "theta"])
    quantities = Exact(exact, np.random.default_rng(0)).quantities(variables)
    return [round(float(error), 3) for each in quantities for error in each.expected.errors(each.draws)[0]]


def measure(fits: int, only: str, without: str, log: Path) -> list[dict[str, Any]]:
    course = Course.open(ROOT)
    lab = load_lab(course, "schools")
    (notebook,) = lab.notebooks
    judge = Judge(lab, course.limits(lab.name), course.settings.false_failure_rate)
    (check,) = judge.checks[notebook.cell("idata_check")]
    given: dict[str, Any] = {}
    with chdir(lab.folder):
        for grade_id in ("setup", "data"):
            exec(notebook.cell(grade_id).solution.replace("%matplotlib inline", ""), given)
    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    exact = HierarchicalNormal(given["y"], given["sigma"], stats.uniform(-20, 40), stats.uniform(0, 10))
    seeding.install()
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(row["label"], row["seed"]) for row in rows}
    chosen = [
        sample
        for sample in answers(notebook)
        if re.search(only, f"{sample.label}\n{sample.source}") and not (without and without in sample.source)
    ]
    todo = [(sample, seed) for seed in range(fits) for sample in chosen if (sample.label, seed) not in done]
    for sample, seed in progress(todo, "Fitting"):
        seeding.seed(zlib.crc32(f"{sample.label} {seed}".encode()))
        namespace = dict(given)
        exec(sample.source, namespace)
        verdict = run_live(check, namespace, judge.settings(seed))
        row = {"kind": sample.kind, "label": sample.label, "seed": seed, "failed": verdict != PASSED}
        row |= {"named": verdict.mistake == sample.mistake, "said": verdict.mistake, "why": verdict.message}
        row["errors"] = standard_errors(namespace["idata"], exact) if sample.kind is Kind.RIGHT else []
        rows.append(row)
        with log.open("a") as file:
            print(json.dumps(row), file=file)
    return rows


def show(rows: list[dict[str, Any]]) -> None:
    groups = defaultdict(list)
    for row in rows:
        groups[row["kind"], row["label"]].append(row)
    print(
        "| Answer | Failed | Rightly named | SD of errors | Beyond 3 | Largest |\n|---|---|---|---|---|---|"
    )
    for (kind, label), group in groups.items():
        errors = np.abs([error for row in group for error in row["errors"]])
        cells = [f"{kind}: {label}", Rate(sum(row["failed"] for row in group), len(group))]
        cells.append(sum(row["named"] for row in group) if kind == Kind.MISTAKE else "")
        if errors.size:
            cells += [
                f"{np.sqrt(np.mean(errors**2)):.2f}",
                f"{np.mean(errors > 3):.2%}",
                f"{errors.max():.1f}",
            ]
        print("|", " | ".join(map(str, [*cells, "", "", ""][:6])), "|")


def main(
    fits: Annotated[int, typer.Option(help="Fits of each answer.")] = 100,
    only: Annotated[str, typer.Option(help="A pattern that the answer's label or code must hold.")] = "",
    without: Annotated[str, typer.Option(help="Text that the answer's code must not hold.")] = "",
    log: Path | None = None,
) -> None:
    with TemporaryDirectory() as folder:
        show(measure(fits, only, without, log or Path(folder, "log")))


if __name__ == "__main__":
    typer.run(main)
