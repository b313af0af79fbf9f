"""The ways in which an author may state a distribution, behind one interface."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np

Simulation = Callable[[int, np.random.Generator], Any]

SIMULATED_DRAWS = 50_000
PILOT_DRAWS = 2_000
_TAILS = np.array([0, 0.002, 0.01, 0.025])
_LEVELS = np.concatenate([_TAILS, np.linspace(0.05, 0.95, 19), 1 - _TAILS])


@dataclass(frozen=True, eq=False)
class Intervals:
    """A partition of the real line. Each cell includes its upper edge."""

    edges: np.ndarray

    @classmethod
    def around(cls, pilot: np.ndarray) -> "Intervals":
        edges = np.unique(np.quantile(pilot, _LEVELS, method="nearest"))
        # Just above each value, so that 0.1 + 0.2 and 0.3 fall in the same cell.
        return cls(edges + 1e-12 * (np.abs(edges) + np.median(np.abs(edges))))

    def counts(self, draws: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(np.sort(draws), self.edges, "right"), prepend=0, append=len(draws))


@dataclass(frozen=True, eq=False)
class Labels:
    """A cell for each label, and a last one for any other."""

    labels: tuple[Any, ...]

    def counts(self, draws: np.ndarray) -> np.ndarray:
        cells = {label: cell for cell, label in enumerate(self.labels)}
        return np.bincount([cells.get(draw, len(cells)) for draw in draws], minlength=len(cells) + 1)


class Reference:
    """A distribution, with the partition on which draws are compared with it."""

    cells: Any  # Intervals or Labels
    draws: np.ndarray  # some from it, unless it is of labels
    weight: float = inf  # how many draws its probabilities rest on

    def shares(self, cells: Any) -> np.ndarray:
        """The probability of each cell."""
        raise NotImplementedError

    def allows(self, draws: np.ndarray) -> bool:
        return True


class Exact(Reference):
    """A SciPy distribution: frozen, as `stats.norm(0, 1)`, or a random variable, as `stats.Normal()`."""

    def __init__(self, distribution: Any) -> None:
        self.distribution = distribution
        rng = np.random.default_rng(0)  # it only places the cells, and any cells give a valid test
        if hasattr(distribution, "rvs"):
            pilot = distribution.rvs(size=PILOT_DRAWS, random_state=rng)
        else:
            pilot = distribution.sample(PILOT_DRAWS, rng=rng)
        if np.ndim(pilot) != 1:
            raise TypeError("state a vector's distribution as a multivariate one, or as a simulation")
        self.draws = pilot
        self.cells = Intervals.around(np.asarray(pilot, float))
        self.discrete = hasattr(distribution, "pmf") and distribution.pmf(pilot[0]) > 0
        self.low, self.high = distribution.support()
        self.known: dict[Intervals, np.ndarray] = {}

    def shares(self, cells: Intervals) -> np.ndarray:
        if cells in self.known:
            return self.known[cells]
        shares = np.diff(self.distribution.cdf(cells.edges), prepend=0, append=1).clip(0)
        if cells is self.cells:
            self.known[cells] = shares
        return shares

    def allows(self, draws: np.ndarray) -> bool:
        if not self.low - 1e-9 <= draws.min() <= draws.max() <= self.high + 1e-9:
            return False
        if not self.discrete:
            return True
        values = np.unique(draws)
        unmatched = values[self.distribution.pmf(values) == 0]
        return not len(unmatched) or bool(np.all(self.distribution.pmf(unmatched.round(9)) > 0))


class Categorical(Reference):
    def __init__(self, probabilities: Mapping[Any, float]) -> None:
        if min(probabilities.values()) < 0 or not np.isclose(sum(probabilities.values()), 1):
            raise ValueError("the probabilities of the labels must add up to 1")
        self.probabilities = probabilities
        self.cells = Labels(tuple(label for label, share in probabilities.items() if share > 0))

    def shares(self, cells: Labels) -> np.ndarray:
        others = sum(share for label, share in self.probabilities.items() if label not in cells.labels)
        return np.array([*(self.probabilities.get(label, 0) for label in cells.labels), others])

    def allows(self, draws: np.ndarray) -> bool:
        return set(draws) <= set(self.cells.labels)


class Simulated(Reference):
    """Independent draws, in random order. The first few place the cells, and the rest fill them."""

    def __init__(self, draws: np.ndarray) -> None:
        pilot, self.draws = np.split(draws, [pilot_size(len(draws))])
        numeric = pilot.dtype.kind == "f"
        self.cells = Intervals.around(pilot) if numeric else Labels(tuple(dict.fromkeys(pilot.tolist())))
        self.weight = len(self.draws)

    def shares(self, cells: Any) -> np.ndarray:
        return cells.counts(self.draws) / len(self.draws)


def pilot_size(draws: int) -> int:
    return min(PILOT_DRAWS, draws // 10)


def resampled_from(draws: np.ndarray) -> float:
    """How many values `draws` were picked from, if they repeat as only a resample does. Else infinity.

    A grid has even steps, and any other discrete distribution has little weight in its outermost values.
    """
    values, counts = np.unique(draws, return_counts=True)
    if not 100 <= len(values) <= 0.9 * len(draws):
        return inf
    steps = np.diff(values)
    steps = steps[steps > 1e-9 * (values[-1] - values[0])]
    is_grid = np.allclose(steps / steps.min(), (steps / steps.min()).round(), rtol=0, atol=1e-3)
    outer = len(values) // 40
    is_flat = counts[:outer].sum() + counts[-outer:].sum() >= 0.02 * len(draws)
    repeats = (counts * (counts - 1.0)).sum() / len(draws) ** 2
    return 1 / repeats if is_flat and not is_grid else inf


def simulate(simulation: Simulation, size: int, rng: np.random.Generator) -> np.ndarray:
    draws = np.squeeze(simulation(size, rng))
    if draws.shape != (size,):
        raise TypeError("a reference simulation takes (size, rng) and returns `size` numbers or labels")
    return draws.astype(float) if draws.dtype.kind in "biuf" else draws


def is_scipy(stated: Any) -> bool:
    return hasattr(stated, "cdf") and hasattr(stated, "support")


# A distribution that is built outside its check is prepared once for the whole class.
exact = lru_cache(maxsize=256)(Exact)
