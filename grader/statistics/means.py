"""How far a Monte Carlo estimate may stray from what it estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite, log, sqrt
from typing import Any

import numpy as np
from scipy import special

from grader.statistics.references import is_scipy, simulate

_SIMULATED_DRAWS = 400_000
_MARGIN = 1.25  # on a standard error that is itself estimated
_STRAY = 3  # root-mean-square errors; by Chebyshev, at most one estimate in nine lies further out
_LEAD_TO_PASS = 3


@dataclass(frozen=True)
class Band:
    """Around a number, or around each entry of a vector."""

    centre: Any
    radius: Any

    def holds(self, value: Any) -> bool:
        return bool(np.all(np.abs(value - self.centre) <= self.radius + 1e-9 * np.abs(self.centre)))

    def avoids(self, other: "Band") -> bool:
        return bool(np.any(np.abs(self.centre - other.centre) > self.radius + other.radius))


class Averaged:
    """The quantity whose draws an estimate averages: a SciPy distribution, or a simulation of it."""

    def __init__(self, stated: Any, rng: np.random.Generator) -> None:
        self.distribution = stated if is_scipy(stated) else None
        if self.distribution is None:
            draws = simulate(stated, _SIMULATED_DRAWS, rng)
            self.mean, self.sd, self.range = draws.mean(), draws.std(), (draws.min(), draws.max())
        else:
            self.mean, self.range = float(stated.mean()), stated.support()
            self.sd = float(stated.std() if hasattr(stated, "std") else stated.standard_deviation())
        if not isfinite(self.sd):
            raise ValueError("a Monte Carlo estimate has no error bound unless the variance is finite")

    def may_be_zero(self, rate: float) -> bool:
        low, high = self.range
        own_error = (
            1e-9 * self.sd if self.distribution else self._bernstein(low, high, _SIMULATED_DRAWS, rate)
        )
        return bool(low < 0 < high and abs(self.mean) <= own_error)

    def band(self, size: int, rate: float) -> Band:
        """Holds the mean of `size` draws, except at `rate`. Exact for a SciPy distribution."""
        low, high = self.range
        if self.distribution is None:
            own_error = self._bernstein(low, high, _SIMULATED_DRAWS, rate / 2)
            return Band(self.mean, self._bernstein(low, high, size, rate / 2) + own_error)
        # Half of the rate pays for any draw beyond the far quantiles. Clipping there lowers the
        # variance, and by Cauchy-Schwarz moves the mean by at most sd * sqrt(2 * tail).
        tail = rate / (4 * size)
        old_style = hasattr(self.distribution, "ppf")
        if low == -inf:
            low = self.distribution.ppf(tail) if old_style else self.distribution.icdf(tail)
        if high == inf:
            high = self.distribution.isf(tail) if old_style else self.distribution.iccdf(tail)
        shift = self.sd * sqrt(2 * tail)
        return Band(self.mean, self._bernstein(low - shift, high + shift, size, rate / 2) + shift)

    def _bernstein(self, low: float, high: float, size: int, rate: float) -> float:
        level = log(2 / rate) / size
        lean = max(high - self.mean, self.mean - low) * level / 3
        return lean + sqrt(lean**2 + 2 * self.sd**2 * level)


class Replicated:
    """An estimator, known by what it gave in independent runs of `size` draws."""

    def __init__(self, estimates: np.ndarray, size: int, is_repeated: bool) -> None:
        """`is_repeated`: the answer can be run many times too, and is judged by `mostly_within`."""
        self.estimates, self.size, self.is_repeated = estimates, size, is_repeated
        self.mean, self.sd = estimates.mean(axis=0), estimates.std(axis=0, ddof=1)

    @property
    def is_erratic(self) -> bool:
        """One run makes up most of the spread, which is then no guide to the next."""
        squares = (self.estimates - self.mean) ** 2
        return bool(
            np.any((squares.max(axis=0) > 0.5 * squares.sum(axis=0)) & (self.sd > 1e-9 * abs(self.mean)))
        )

    def _quantile(self, rate: float) -> float:
        return -special.stdtrit(len(self.estimates) - 1, rate / (2 * self.mean.size))

    def may_be_zero(self, rate: float) -> bool:
        own_error = self._quantile(rate) * self.sd / sqrt(len(self.estimates))
        changes_sign = (self.estimates.min(axis=0) < 0) & (self.estimates.max(axis=0) > 0)
        return bool(np.all(changes_sign & (np.abs(self.mean) <= own_error)))

    def band(self, size: int, rate: float) -> Band:
        """For another size than its own, this is only a forecast."""
        quantile = self._quantile(rate / 2)
        stray = _STRAY * sqrt(self.mean.size) if self.is_repeated else quantile
        errors = _MARGIN * stray + quantile / sqrt(len(self.estimates))
        return Band(self.mean, errors * self.sd * sqrt(self.size / size) + 1e-6 * np.abs(self.mean))


def mostly_within(band: Band, estimate: Callable[[], np.ndarray], rate: float) -> tuple[bool, np.ndarray]:
    """Ask for estimates until those inside `band`, or those outside, have a clear lead. Returns them too.

    If at most one in nine is outside, those ever lead by k with a probability of at most 8 ** -k.
    """
    lead_to_fail = log(2 / rate) / log(_STRAY**2 - 1)
    lead, estimates = 0, []
    while -lead_to_fail < lead < _LEAD_TO_PASS:
        estimates.append(estimate())
        lead += 1 if band.holds(estimates[-1]) else -1
    return lead > 0, np.array(estimates)
