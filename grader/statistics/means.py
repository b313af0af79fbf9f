"""How far the mean of independent draws may stray from its expectation."""

from dataclasses import dataclass
from math import inf, isfinite, log, sqrt
from typing import Any

import numpy as np

from grader.statistics.references import is_scipy, simulate

_SIMULATED_DRAWS = 400_000


@dataclass(frozen=True)
class Band:
    centre: float
    radius: float

    def holds(self, value: float) -> bool:
        return abs(value - self.centre) <= self.radius + 1e-9 * abs(self.centre)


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
