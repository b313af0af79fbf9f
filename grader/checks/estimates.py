"""The expectation about Monte Carlo estimates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.checks.alignment import Labelled
from grader.checks.answers import Malformed, finite, numbers, reading, subject
from grader.checks.core import Mistake, current
from grader.checks.exact import that
from grader.model.verdicts import BadCheck
from grader.statistics.frequencies import SIZES
from grader.statistics.means import Averaged, Band, Replicated, mostly_within
from grader.statistics.references import is_scipy

Known = Averaged | Replicated

_RUNS, _TRIAL_RUNS = 100, 25  # of an estimator: the right one's, and those that only choose a size
_SHARP = 0.05  # of the true value: a band that is wider asks for more draws,
_SHARP_SIZE = 20_000  # up to this many
_ZERO = Band(0.0, 0.0)


def estimate(
    answer: Any,
    distribution: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    size: int | None = None,
    what: str = "",
) -> bool:
    """`answer` estimates what `distribution` does, and at least as well.

    `answer` is a function of (size, rng), or a number from the `size` draws that the exercise asked for.
    `distribution` is that of one term of an average, or an estimator: a function of (size, rng) that gives
    a number. Each mistake gives one of those, or the number that it would estimate.
    """
    if size is None and not callable(answer):
        with reading(what, mistakes):
            numbers(answer)
            raise BadCheck("Say with `size=` how many draws the exercise asked the estimate to rest on.")
        return False
    if not (callable(distribution) or is_scipy(distribution)):
        raise BadCheck(
            "The reference of `expect.estimate` is one value, whose own error is unknown. Ask for a function "
            "of (size, rng) and give the key's, or use `expect.close` with a tolerance."
        )
    run = current()
    rate, theirs, ours = run.spend(), run.rng(), run.rng()
    study = _Study(distribution, ours, rate, is_repeated=callable(answer))
    rivals = {mistake: study.know(stated, size or SIZES[0]) for mistake, stated in (mistakes or {}).items()}
    size = size or study.size_needed(list(rivals.values()))
    right = study.trusted(size)
    band = right.band(size, rate)

    def once() -> np.ndarray:
        got = study.read(answer(size, theirs) if callable(answer) else answer)
        if isinstance(right, Averaged) and not right.range[0] - 1e-9 <= got <= right.range[1] + 1e-9:
            raise Malformed("lies outside the range of what it estimates.")
        return got

    with reading(what, rivals):
        if isinstance(right, Replicated) and callable(answer):
            held, estimates = mostly_within(band, once, rate)
        else:
            held = band.holds(estimates := once()[None])
        typical = np.median(estimates, axis=0)
        # A mistake that is stated as a number may have a larger error than the key, within reason.
        radius = np.maximum(band.radius, np.minimum(np.ptp(estimates, axis=0), 0.1 * np.abs(typical)))
        return that(
            held,
            f"{subject(what)} is further from the true value than Monte Carlo error explains.",
            {each: study.band(rival, size, radius).holds(typical) for each, rival in rivals.items()},
        )
    return False


def _is_estimator(stated: Any, rng: np.random.Generator) -> Labelled | None:
    """One of its estimates. A simulation gives a term for each draw instead."""
    if not callable(stated):
        return None
    result = Labelled.of(stated(SIZES[0], rng))
    return None if SIZES[0] in result.values.shape else result


class _Study:
    """What is found out about the reference and the mistakes, before the answer is looked at."""

    def __init__(self, reference: Any, rng: np.random.Generator, rate: float, is_repeated: bool) -> None:
        self.reference, self.rate, self.is_repeated = reference, rate, is_repeated
        # Streams of their own, so that a changed mistake asks nothing new of the key.
        self.own_rng, self.rng = rng.spawn(2)
        self.example = _is_estimator(reference, self.own_rng)
        self.averaged = None if self.example else Averaged(reference, self.own_rng)

    def read(self, value: Any) -> np.ndarray:
        wanted = self.example or Labelled.of(0.0)
        got = finite(Labelled.of(value).arranged_like(wanted))
        if got.shape != wanted.values.shape:
            count = f"{wanted.values.size} numbers" if wanted.values.ndim else "a single number"
            raise Malformed(f"has the wrong shape: it should be {count}.")
        return got

    def _replicated(self, estimator: Any, size: int, runs: int, rng: np.random.Generator) -> Replicated:
        try:
            estimates = np.array([self.read(estimator(size, rng)) for _ in range(runs)])
        except Malformed as error:
            raise BadCheck(f"An estimate of the reference, or of a mistake, {error}") from None
        return Replicated(estimates, size, self.is_repeated)

    def know(self, stated: Any, size: int) -> Known | np.ndarray:
        if _is_estimator(stated, self.rng):
            return self._replicated(stated, size, _TRIAL_RUNS, self.rng)
        return Averaged(stated, self.rng) if callable(stated) or is_scipy(stated) else self.read(stated)

    def band(self, known: Known | np.ndarray, size: int, radius: Any) -> Band:
        return known.band(size, self.rate) if isinstance(known, Known) else Band(known, radius)

    def size_needed(self, rivals: list[Known | np.ndarray]) -> int:
        """A rival that no size exposes is left to the check's other inputs."""
        right = self.averaged or self._replicated(self.reference, SIZES[0], _TRIAL_RUNS, self.own_rng)
        bands = {size: right.band(size, self.rate) for size in SIZES}
        needs = [
            next((n for n, band in bands.items() if band.avoids(self.band(rival, n, band.radius))), SIZES[0])
            for rival in rivals
        ]
        if not right.may_be_zero(self.rate):
            needs.append(
                next((n for n, band in bands.items() if band.avoids(Band(0, band.radius))), SIZES[-1])
            )
        if self.example:
            sharp = (n for n, band in bands.items() if np.all(band.radius <= _SHARP * np.abs(band.centre)))
            needs.append(min(next(sharp, _SHARP_SIZE), _SHARP_SIZE))
        return max(needs, default=SIZES[0])

    def trusted(self, size: int) -> Known:
        """The reference at `size`, unless it cannot judge fairly there."""
        right = self.averaged or self._replicated(self.reference, size, _RUNS, self.own_rng)
        if not (right.may_be_zero(self.rate) or right.band(size, self.rate).avoids(_ZERO)):
            raise BadCheck(
                f"With {size:,} draws, this check cannot tell the expected value from zero. Ask for more "
                "draws or a better estimator, such as importance sampling, and give the key's here."
            )
        if isinstance(right, Replicated):
            if right.is_erratic:
                raise BadCheck(
                    "The reference's estimates are ruled by a rare huge one, so their error is unknown. "
                    "Use a proposal with heavier tails."
                )
            is_constant = (right.estimates == right.estimates[0]).all()
            if is_constant and not np.allclose(
                self.read(self.reference(size + size // 2, self.own_rng)), right.mean, rtol=1e-7, atol=0
            ):
                raise BadCheck("The reference sets its own seed, so its error is unknown. Have it use `rng`.")
        return right
