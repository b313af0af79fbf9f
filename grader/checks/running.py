"""The `@check` decorator, and running a check against a notebook."""

import ast
import linecache
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from dataclasses import replace
from io import StringIO
from typing import Any

import numpy as np

from grader.checks import forms
from grader.checks.core import Check, CheckRun, CheckSettings, parameters_of, under_way
from grader.checks.stored_key import live_key
from grader.model.verdicts import PASSED, AnswerFailed, BadCheck, Outcome, Verdict
from grader.values.calls import CallClient, CallServer
from grader.values.messages import Ask

_collected: ContextVar[Callable[[Check], None] | None] = ContextVar("collected", default=None)


def run_check(function: Check, send: Ask, settings: CheckSettings) -> Verdict:
    """Run one check against the notebook that `send` reaches.

    If it raises there but not on the key, an answer of another type or shape is the cause, and is told so.
    """
    first = _Attempt(function, send, settings)
    verdict = first.decide()
    if not (first.has_raised and settings.key):
        return verdict
    control = _Attempt(function, settings.key, settings, is_key=True)
    if control.decide() != PASSED:
        return verdict
    with under_way(first.run):
        return _explained(first, control, verdict)


def _explained(first: "_Attempt", control: "_Attempt", verdict: Verdict) -> Verdict:
    last = first
    if conversions := forms.conversions(first.client.received, control.client.received):
        last = _Attempt(first.function, first.client.send, first.run.settings)
        last.client.conversions, last.client.calls = conversions, first.client.calls
        verdict = last.decide()
    if last.has_raised and (problem := forms.difference(last.client.received, control.client.received)):
        return Verdict(Outcome.FAILED, message=problem, detail=verdict.detail)
    return verdict


class _Attempt:
    def __init__(self, function: Check, send: Ask, settings: CheckSettings, is_key: bool = False) -> None:
        self.function, self.has_raised = function, False
        seeds = [settings.seed, zlib.crc32(function.__name__.encode())]
        self.run = CheckRun(settings, np.random.SeedSequence(seeds))
        self.client = self.run.client = CallClient(send, self.run.rng(), is_key)
        if settings.key:
            self.run.key = CallClient(settings.key, np.random.default_rng([*seeds, 1]), is_key=True)

    def decide(self) -> Verdict:
        with under_way(self.run):
            return self._decide(self.run)

    def _decide(self, run: CheckRun) -> Verdict:
        try:
            self._call()
        except AnswerFailed as failure:
            return Verdict(Outcome.FAILED, message=str(failure), detail=failure.detail)
        except BadCheck as refusal:
            return Verdict(Outcome.GRADER_ERROR, detail=str(refusal))
        except AssertionError as error:
            run.record(_assert_message(error))
        except Exception:
            # After a failed expectation, the rest of the check may well trip over the same bad value.
            if run.verdict() != PASSED:
                return Verdict(Outcome.FAILED, message=run.verdict().message)
            # What goes wrong while a request is under way is the machine's doing, and not the answer's.
            self.has_raised = not any(each and each.is_waiting for each in (run.client, run.key))
            return Verdict(Outcome.GRADER_ERROR, detail=traceback.format_exc(limit=-4))
        if run.settings.counts_asserts and not (run.findings or run.has_asserted):
            message = f"{run.subject} gave nothing to check. Is it empty?"
            return Verdict(
                Outcome.FAILED, message=message, detail="The check reached no expectation or assert."
            )
        return run.verdict()

    def _call(self) -> None:
        answers = {name: self.client.read(name) for name in parameters_of(self.function)}
        if len(answers) == 1:
            ((name, answer),) = answers.items()
            self.run.subject = f"The result of `{name}`" if callable(answer) else f"`{name}`"
        if self.function(**answers) is not None:
            raise BadCheck("A check returns nothing: state what must hold with `expect` or `assert`.")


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
        settings = settings or CheckSettings()
        key = settings.key or live_key(function.__name__, namespace)
        return run_check(function, CallServer(namespace).answer, replace(settings, key=key))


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
