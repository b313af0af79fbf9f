"""Whether independent draws follow a distribution, at a false-failure rate that holds at every size.

The events are each cell of a partition and each run of cells from the first. An event of probability
p that takes a share q of n draws has P(n KL(q, p) > t) <= 2 exp(-t), by Chernoff's bound, and a union
bound covers all the events. Against a simulated reference, p is the event's share of both samples
together: the draws are then a random subset of the two, for which Hoeffding showed the same bound.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from grader.statistics.references import Exact, Reference

SIZES = (5_000, 10_000, 20_000, 40_000, 80_000)
_LUCK = 4.0  # standard errors by which a mistake's draws may stray towards the right answer


def follows(draws: np.ndarray, reference: Reference, rate: float) -> bool:
    """False for at most `rate` of the samples that do come from `reference`."""
    if not reference.allows(draws):
        return False
    seen = _events(reference.cells.counts(draws)) / len(draws)
    return not _rejects(seen, len(draws), _events(reference.shares(reference.cells)), reference.weight, rate)


def size_needed(reference: Reference, rivals: Iterable[Reference], rate: float) -> int:
    """Enough draws to expose each rival. One that no size exposes is left to the check's other inputs."""
    sizes = [
        (_remembered if isinstance(reference, Exact) and isinstance(rival, Exact) else _size_against)(
            reference, rival, rate
        )
        for rival in rivals
        if type(rival.cells) is type(reference.cells)
    ]
    return max(sizes, default=SIZES[0])


def _size_against(reference: Reference, rival: Reference, rate: float) -> int:
    right, wrong = (
        _events(reference.shares(reference.cells)),
        _events(rival.shares(reference.cells)).clip(0, 1),
    )
    for size in SIZES:
        stray = _LUCK * np.sqrt(wrong * (1 - wrong) / size)
        if _rejects(wrong + np.clip(right - wrong, -stray, stray), size, right, reference.weight, rate):
            return size
    return SIZES[0]


_remembered = lru_cache(maxsize=1024)(_size_against)


def _events(cells: np.ndarray) -> np.ndarray:
    return np.concatenate([cells, np.cumsum(cells)[1:-1]])


def _rejects(seen: np.ndarray, size: int, expected: np.ndarray, weight: float, rate: float) -> bool:
    pooled = expected + (seen - expected) * size / (size + weight)
    q, p = seen.clip(1e-15, 1 - 1e-15), pooled.clip(1e-15, 1 - 1e-15)
    divergence = q * np.log(q / p) + (1 - q) * np.log((1 - q) / (1 - p))
    return bool(size * divergence.max() > np.log(2 * len(seen) / rate))
