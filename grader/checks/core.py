"""The `@check` decorator, and how a check's expectations become one verdict."""

import ast
import inspect
import linecache
import traceback
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from grader.model.verdicts import PASSED, AnswerFailed, Outcome, Verdict
from grader.values.calls import CallClient, CallServer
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

    @property
    def may_quote_answer(self) -> bool:
        """Once the answer has seen a hidden input, it could spell that in a type's name or a count."""
        return not (self.client and self.client.has_called)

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
_collected: ContextVar[Callable[[Check], None] | None] = ContextVar("collected", default=None)


def current() -> CheckRun:
    try:
        return _run.get()
    except LookupError:
        raise RuntimeError("`expect` works only inside a function decorated with @check") from None


def parameters_of(function: Check) -> list[str]:
    """The notebook's variables that a check takes."""
    return [
        each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty
    ]


def note_assert() -> None:
    if run := _run.get(None):
        run.has_asserted = True


def run_check(function: Check, send: Ask, settings: CheckSettings) -> Verdict:
    """Run one check against the notebook that `send` reaches."""
    run = CheckRun(settings, np.random.SeedSequence([settings.seed, zlib.crc32(function.__name__.encode())]))
    token = _run.set(run)
    try:
        client = run.client = CallClient(send, run.rng())
        answers = {name: client.read(name) for name in parameters_of(function)}
        if len(answers) == 1:
            ((name, answer),) = answers.items()
            run.subject = f"The result of `{name}`" if callable(answer) else f"`{name}`"
        if function(**answers) is not None:
            raise TypeError("a check returns nothing: state what must hold with `expect` or `assert`")
    except AnswerFailed as failure:
        return Verdict(Outcome.FAILED, message=str(failure), detail=failure.detail)
    except AssertionError as error:
        run.record(_assert_message(error))
    except Exception:
        # After a failed expectation, the rest of the check may well trip over the same bad value.
        if run.verdict() == PASSED:
            return Verdict(Outcome.GRADER_ERROR, detail=traceback.format_exc(limit=-4))
        return Verdict(Outcome.FAILED, message=run.verdict().message)
    finally:
        _run.reset(token)
    if settings.counts_asserts and not (run.findings or run.has_asserted):
        message = f"{run.subject} gave nothing to check. Is it empty?"
        return Verdict(Outcome.FAILED, message=message, detail="The check reached no expectation or assert.")
    return run.verdict()


def _assert_message(error: AssertionError) -> str:
    """The author's own words. A library's, such as numpy.testing's, would show the expected value."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_assert = False
    with suppress(SyntaxError):
        tree = ast.parse("".join(linecache.getlines(frame.filename)))
        spans = (
            range(node.lineno, (node.end_lineno or 0) + 1)
            for node in ast.walk(tree)
            if isinstance(node, ast.Assert)
        )
        is_assert = any(frame.lineno in span for span in spans)
    return (is_assert and str(error)) or "The answer is not what this check expects."


def run_live(function: Check, namespace: dict[str, Any], settings: CheckSettings | None = None) -> Verdict:
    """Run one check against variables of this process."""
    # nbgrader's own executor would take a warning from a right answer for a failure.
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        return run_check(function, CallServer(namespace).answer, settings or CheckSettings())


def check(function: Check) -> Check:
    """Mark a hidden check, whose parameters name notebook variables.

    In a notebook it runs at once and raises if it fails. The judge collects it instead.
    """
    if collect := _collected.get():
        collect(function)
        return function
    verdict = run_live(function, function.__globals__)
    if verdict.outcome is Outcome.GRADER_ERROR:
        raise RuntimeError(f"The check {function.__name__} is broken:\n{verdict.detail}")
    if verdict.outcome is not Outcome.PASSED:
        raise AssertionError(f"{verdict.explanation}\n{verdict.detail}".strip())
    return function


@contextmanager
def collecting(prepare: Callable[[Check], Check] = lambda function: function) -> Iterator[list[Check]]:
    """Within this block, `@check` lists its function and does not run it."""
    checks: list[Check] = []
    token = _collected.set(lambda function: checks.append(prepare(function)))
    try:
        yield checks
    finally:
        _collected.reset(token)
