"""Expectations about independent random draws, and about their averages."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, finite, labels, numbers, reading, subject
from grader.checks.core import Mistake, current
from grader.checks.exact import that
from grader.statistics.frequencies import SIZES, follows, size_needed
from grader.statistics.means import Averaged, Band
from grader.statistics.references import Labels, Reference, reference


def draws(
    answer: Any,
    distribution: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    size: int | None = None,
    what: str = "",
) -> bool:
    """`answer` gives independent draws from `distribution`.

    `answer` is a function of (size, rng), or the draws themselves. `distribution`, like that of each
    mistake, is a SciPy distribution, a dict of probabilities by label, or a function of (size, rng).
    The check picks a size that exposes each mistake, unless the exercise has fixed `size`.
    """
    run = current()
    rate, theirs, ours = run.spend(), run.rng(), run.rng()
    right = reference(distribution, ours)
    rivals = {mistake: reference(stated, ours) for mistake, stated in (mistakes or {}).items()}
    size = size or size_needed(right, rivals.values(), rate)
    with reading(what, rivals):
        read = labels if isinstance(right.cells, Labels) else numbers
        got = _sample(read(answer(size, theirs) if callable(answer) else answer), size, callable(answer))
        held = follows(got, right, rate)
        problem = "" if held else f"{subject(what)} {_difference(got, right)}"
        # Which mistake fits is worked out only if the check fails.
        run.record(problem, {mistake: partial(_fits, got, rival, rate) for mistake, rival in rivals.items()})
        return held
    return False


def estimate(
    answer: Any,
    distribution: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    size: int | None = None,
    what: str = "",
) -> bool:
    """`answer` estimates the mean of `distribution` as well as the average of `size` draws would.

    `answer` is a function of (size, rng), or a number from the `size` draws that the exercise asked
    for. Each mistake gives its own distribution, or the number that it would estimate.
    """
    if size is None and not callable(answer):
        with reading(what, mistakes):
            numbers(answer)
            raise TypeError("say with `size=` how many draws the exercise asked the estimate to rest on")
        return False
    run = current()
    rate, theirs, ours = run.spend(), run.rng(), run.rng()
    right = Averaged(distribution, ours)
    rivals = {
        m: value if isinstance(value, Real) else Averaged(value, ours)
        for m, value in (mistakes or {}).items()
    }

    def band(averaged: Any, count: int) -> Band:
        if isinstance(averaged, Averaged):
            return averaged.band(count, rate)
        return Band(float(averaged), right.band(count, rate).radius)

    def exposes(count: int, rival: Any) -> bool:
        good, bad = band(right, count), band(rival, count)
        return abs(good.centre - bad.centre) > good.radius + bad.radius

    needs = (next((n for n in SIZES if exposes(n, rival)), SIZES[0]) for rival in rivals.values())
    size = size or max(needs, default=SIZES[0])
    with reading(what, rivals):
        got = finite(numbers(answer(size, theirs) if callable(answer) else answer))
        if got.ndim:
            raise Malformed("has the wrong shape: it should be a single number.")
        return that(
            band(right, size).holds(float(got)),
            f"{subject(what)} is further from the true value than Monte Carlo error explains.",
            {mistake: band(rival, size).holds(float(got)) for mistake, rival in rivals.items()},
        )
    return False


def _sample(got: np.ndarray, size: int, on_request: bool) -> np.ndarray:
    if got.ndim > 1:
        raise Malformed("has the wrong shape: it should be a flat sequence, with one value for each draw.")
    if got.size < size:
        wanted = "as many as were asked for" if on_request else f"at least {size:,}"
        raise Malformed(f"has too few draws: there should be {wanted}.")
    if got.size > size and on_request:
        raise Malformed("has too many draws: there should be as many as were asked for.")
    return np.atleast_1d(got if got.dtype == object else finite(got))


def _fits(got: np.ndarray, rival: Reference, rate: float) -> bool:
    return isinstance(rival.cells, Labels) == (got.dtype == object) and follows(got, rival, rate)


def _difference(got: np.ndarray, right: Reference) -> str:
    if not right.allows(got):
        return "holds values that this distribution can never give."
    if (got == got[0]).all():
        return "repeats one value, where each draw should be a new one."
    return "does not follow the right distribution."
