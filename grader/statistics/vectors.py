"""Whether draws of a vector follow a distribution: each of many views of them, one number each, must."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from grader.statistics.frequencies import follows, size_to_expose
from grader.statistics.references import Intervals, Simulated, pilot_size

Entries = tuple[int, ...]  # those of the vector that a view involves

_MOST_PAIRS = 30
_MOST_AXES = 12


class Pairs:
    """Views that show how entries depend on each other, whatever their own distributions are."""

    def __init__(self, pilot: np.ndarray) -> None:
        """`pilot` has a row for each draw."""
        self.edges = [Intervals.around(column).edges for column in pilot.T]
        self.centres = np.zeros(len(self.edges))
        self.centres = self.ranks(pilot).mean(axis=0)
        with np.errstate(all="ignore"):
            linked = np.nan_to_num(np.abs(np.atleast_2d(np.corrcoef(self.ranks(pilot).T))))
        # In coarse steps, so that the pilot's noise does not choose.
        pairs = combinations(range(len(self.edges)), 2)
        self.chosen = sorted(pairs, key=lambda pair: (-(linked[pair] // 0.25), pair[1] - pair[0]))[
            :_MOST_PAIRS
        ]

    def ranks(self, draws: np.ndarray) -> np.ndarray:
        cells = [np.searchsorted(edges, draws[..., entry]) for entry, edges in enumerate(self.edges)]
        return np.stack(cells, axis=-1) - self.centres.round()

    def views(self, draws: np.ndarray) -> Iterator[tuple[Entries, np.ndarray]]:
        ranks = self.ranks(draws)
        for pair in self.chosen:
            first, second = ranks[..., pair[0]], ranks[..., pair[1]]
            yield from ((pair, view) for view in (first + second, first - second, np.abs(first * second)))


class Joint:
    """A vector's distribution, from independent draws in random order."""

    def __init__(self, draws: np.ndarray) -> None:
        self.draws = draws
        # The same rows place each view's cells, so the rest stay independent of all that is chosen here.
        pilot = draws[: pilot_size(len(draws))].clip(-1e100, 1e100)
        self.pairs = Pairs(pilot)
        self.centre = np.median(pilot, axis=0)
        spread = np.abs(pilot - self.centre).mean(axis=0)
        self.scale = np.where(spread > 1e-12 * np.abs(self.centre), spread, np.abs(self.centre) + 1)
        standard = self._standardised(pilot)
        self.mean = standard.mean(axis=0)
        variances, self.axes = np.linalg.eigh(np.atleast_2d(np.cov(standard.T)))
        self.precisions = np.divide(1, variances, out=np.zeros_like(variances), where=variances > 1e-8)
        self.references = [(entries, Simulated(view)) for entries, view in self._views(draws)]

    def _standardised(self, draws: np.ndarray) -> np.ndarray:
        return ((draws - self.centre) / self.scale).clip(-1e6, 1e6)

    def _views(self, draws: np.ndarray) -> Iterator[tuple[Entries, np.ndarray]]:
        everything = tuple(range(draws.shape[1]))
        distances = np.abs(self.pairs.ranks(draws))
        for entry in everything:
            yield (entry,), draws[:, entry]
            yield (entry,), distances[:, entry]
        if len(everything) > 1:
            yield from self.pairs.views(draws)
            # Rounded, since along a constraint such as "they add up to 1" there is only rounding error.
            along = ((self._standardised(draws) - self.mean) @ self.axes).round(4)
            ends = [*everything[: _MOST_AXES // 2], *everything[-_MOST_AXES // 2 :]]
            yield from ((everything, along[:, axis]) for axis in sorted(set(ends)))
            yield everything, (along**2 @ self.precisions).round(4)

    def difference(self, draws: np.ndarray, rate: float) -> Entries:
        """The entries of the first view that differs. Empty for all but `rate` of the right samples."""
        for (entries, reference), (_, view) in zip(self.references, self._views(draws), strict=True):
            if not follows(view, reference, rate / len(self.references)):
                return entries
        return ()

    def size_to_expose(self, rival: np.ndarray, rate: float) -> int | None:
        sizes = (
            size_to_expose(reference, Simulated(view), rate / len(self.references))
            for (_, reference), (_, view) in zip(self.references, self._views(rival), strict=True)
        )
        return min(filter(None, sizes), default=None)
