"""Whether independent draws follow a distribution, at a false-failure rate that holds at every size.

The events are each cell of a partition and each run of cells from the first. An event of probability
p that takes a share q of n draws has P(n KL(q, p) > t) <= 2 exp(-t), by Chernoff's bound, and a union
bound covers all the events. Against a simulated reference, p is the event's share of both samples
together: each is then a random subset of the two, for which Hoeffding showed the same bound. The sum of
their two exponents serves too, at the price of conditioning two binomials on their total of N p, which
has a probability of at least 1 / sqrt(8 N p (1 - p)).
"""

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


def size_to_expose(reference: Reference, rival: Reference, rate: float) -> int | None:
    """How many of `rival`'s draws are sure to fail. None if no size will do."""
    if type(rival.cells) is not type(reference.cells):
        return SIZES[0]
    is_exact = isinstance(reference, Exact) and isinstance(rival, Exact)
    return (_remembered if is_exact else _size_against)(reference, rival, rate)


def _size_against(reference: Reference, rival: Reference, rate: float) -> int | None:
    right, wrong = (
        _events(reference.shares(reference.cells)),
        _events(rival.shares(reference.cells)).clip(0, 1),
    )
    for size in SIZES:
        stray = _LUCK * np.sqrt(wrong * (1 - wrong) / size)
        if _rejects(wrong + np.clip(right - wrong, -stray, stray), size, right, reference.weight, rate):
            return size
    return None


_remembered = lru_cache(maxsize=1024)(_size_against)


def _events(cells: np.ndarray) -> np.ndarray:
    return np.concatenate([cells, np.cumsum(cells)[1:-1]])


def _rejects(seen: np.ndarray, size: int, expected: np.ndarray, weight: float, rate: float) -> bool:
    pooled = expected + (seen - expected) * size / (size + weight)
    evidence = size * _divergence(seen, pooled)
    if np.isfinite(weight):
        other = weight * _divergence(expected, pooled)
        price = np.log(np.maximum(8 * (size + weight) * pooled * (1 - pooled), 1)) / 2
        evidence = np.max([evidence, other, evidence + other - price], axis=0)
    return bool(evidence.max() > np.log(2 * len(seen) / rate))


def _divergence(q: np.ndarray, p: np.ndarray) -> np.ndarray:
    q, p = q.clip(1e-15, 1 - 1e-15), p.clip(1e-15, 1 - 1e-15)
    return q * np.log(q / p) + (1 - q) * np.log((1 - q) / (1 - p))
