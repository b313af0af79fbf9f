"""One run of a check, and how its expectations become one verdict."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from grader.model.verdicts import PASSED, Outcome, Verdict
from grader.values.calls import CallClient
from grader.values.messages import Ask

Check = Callable[..., object]
Fit = bool | Callable[[], bool]  # a function, where finding out is costly


@dataclass(frozen=True)
class Mistake:
    """A known wrong answer. `credit` is the share of the cell's points that it earns."""

    name: str
    hint: str
    credit: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.credit < 1:
            raise ValueError(f"the credit of {self.name!r} is a share of the points: from 0 to below 1")


@dataclass(frozen=True)
class CheckSettings:
    """What a check runs under. The defaults are those of a live notebook."""

    seed: int = 0
    budget: float = 1e-4 / 20  # this check's chance of failing a right answer
    folder: Path = Path()
    counts_asserts: bool = False  # the judge has the check call `note_assert`
    key: Ask | None = None  # reaches the answer key, as it is at the check's cell


@dataclass(frozen=True)
class Finding:
    """One expectation's result, and whether the answer fits each mistake that it was tried against."""

    problem: str
    fits: Mapping[Mistake, Fit]

    def allows(self, mistake: Mistake) -> bool:
        fit = self.fits.get(mistake, True)
        return fit() if callable(fit) else fit


@dataclass
class CheckRun:
    """One run of one check. Expectations reach it through `current()`."""

    settings: CheckSettings
    streams: np.random.SeedSequence
    findings: list[Finding] = field(default_factory=list)
    random_tests: int = 0
    subject: str = "The answer"  # how messages begin
    has_asserted: bool = False
    client: CallClient | None = None
    key: CallClient | None = None

    @property
    def may_quote_answer(self) -> bool:
        """Once the answer has seen a hidden input, it could spell that in a type's name or a count."""
        return not (self.client and self.client.calls)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.streams.spawn(1)[0])

    def spend(self) -> float:
        """The false-failure rate of the next random test. 1/2 + 1/6 + 1/12 + ... never reaches 1."""
        self.random_tests += 1
        return self.settings.budget / (self.random_tests * (self.random_tests + 1))

    def record(self, problem: str = "", fits: Mapping[Mistake, Fit] | None = None) -> None:
        """Note a result (no `problem` means that it held) and go on.

        Going on lets a mistake be named from all the inputs, and keeps the calls to the student's
        code the same when an expectation changes, so that a regrade can reuse them.
        """
        self.findings.append(Finding(problem, fits or {}))

    def verdict(self) -> Verdict:
        failures = [finding for finding in self.findings if finding.problem]
        if not failures:
            return PASSED
        for mistake in dict.fromkeys(mistake for failure in failures for mistake in failure.fits):
            if all(finding.allows(mistake) for finding in self.findings):
                return Verdict(
                    Outcome.FAILED, mistake.credit, failures[0].problem, mistake.name, mistake.hint
                )
        return Verdict(Outcome.FAILED, message=failures[0].problem)


_run: ContextVar[CheckRun] = ContextVar("run")


def current() -> CheckRun:
    try:
        return _run.get()
    except LookupError:
        raise RuntimeError("`expect` works only inside a function decorated with @check") from None


@contextmanager
def under_way(run: CheckRun) -> Iterator[None]:
    token = _run.set(run)
    try:
        yield
    finally:
        _run.reset(token)


def parameters_of(function: Check) -> list[str]:
    """The notebook's variables that a check takes."""
    return [
        each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty
    ]


def note_assert() -> None:
    if run := _run.get(None):
        run.has_asserted = True
