"""Diagnostics of Markov chains, on arrays whose last two axes are (chain, draw).

R-hat and the effective sample size are the rank-normalised ones that ArviZ reports.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from grader.statistics.references import resampled_from

_HARMONICS = np.pi * np.arange(1, 4)[:, None]
# More draws buy no tighter test, so that a fine grid or a reference's rounding is not held against a fit.
_MOST_EFFECTIVE_DRAWS = 20_000
_STRETCH = 8
_CHAINS_COMPARED = 64


def split(draws: np.ndarray) -> np.ndarray:
    """Each half of a chain as a chain of its own, so that a drift shows as disagreement."""
    half = draws.shape[-1] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2)


def convergence(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat and the bulk effective sample size."""
    halves = split(draws)
    bulk = _normal_scores(halves)
    tails = _normal_scores(np.abs(halves - np.median(halves, axis=(-2, -1), keepdims=True)))
    return np.fmax(_r_hat(bulk), _r_hat(tails)), effective_size(bulk)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    ranks = rankdata(draws.reshape(*draws.shape[:-2], -1), axis=-1)
    return special.ndtri((ranks - 3 / 8) / (ranks.shape[-1] + 1 / 4)).reshape(draws.shape)


@np.errstate(all="ignore")
def _r_hat(draws: np.ndarray) -> np.ndarray:
    within = draws.var(axis=-1, ddof=1).mean(axis=-1)
    return np.sqrt(1 - 1 / draws.shape[-1] + draws.mean(axis=-1).var(axis=-1, ddof=1) / within)


@np.errstate(all="ignore")
def effective_size(draws: np.ndarray) -> np.ndarray:
    """By Geyer's initial monotone sequence, of two chains or more. NaN where nothing varies."""
    chains, length = draws.shape[-2:]
    means = draws.mean(axis=-1, keepdims=True)
    padded = fft.next_fast_len(2 * length, real=True)
    power = (np.abs(fft.rfft(draws - means, padded)) ** 2).mean(axis=-2)
    covariance = fft.irfft(power, padded)[..., : (length - 1) // 2 * 2] / length
    within = covariance[..., :1]
    rho = 1 - (within * length / (length - 1) - covariance) / (within + means.var(axis=-2, ddof=1))
    rho[..., 0] = 1
    pairs = rho[..., ::2] + rho[..., 1::2]
    kept = np.logical_and.accumulate(pairs[..., :-1] > 0, axis=-1)
    last = np.take_along_axis(rho, 2 * kept.sum(axis=-1, keepdims=True), axis=-1)[..., 0]
    total = np.minimum.accumulate(pairs[..., :-1], axis=-1).sum(axis=-1, where=kept)
    return chains * length / np.maximum(2 * total - 1 + last.clip(0), 1 / np.log10(chains * length))


def copied(draws: np.ndarray) -> bool:
    """Whether chains, of shape (chain, draw), move in step or go through the same stretches of values."""
    steps = np.sign(np.diff(draws[:_CHAINS_COMPARED]))
    alike = steps @ steps.T
    moves = np.maximum.outer(np.diag(alike), np.diag(alike))
    if np.triu((np.abs(alike) > 0.9 * moves) & (moves >= 80), 1).any():
        return True
    # A rejected proposal repeats a value, and a quantity with few values repeats stretches, honestly.
    visited = draws.ravel()[np.diff(draws.ravel(), prepend=inf) != 0]
    if len(np.unique(visited)) < 100 or (visited == visited.round()).all():
        return False
    stretches = np.sort(sliding_window_view(visited, _STRETCH)) * np.sqrt(np.arange(_STRETCH) + np.pi)
    return len(np.unique(stretches.sum(axis=1))) < 0.9 * len(stretches)


@dataclass(frozen=True, eq=False)
class Marginal:
    """One quantity's distribution, as sorted and equally likely values."""

    values: np.ndarray
    low: float = -inf
    high: float = inf
    weight: Any = inf  # how many effective draws the values rest on, for each of the three `errors`

    @classmethod
    def of_chains(cls, draws: np.ndarray) -> "Marginal":
        """From (chain, draw), whose own Monte Carlo error then enters each comparison."""
        values = np.sort(draws, axis=None)
        size = np.fmin(
            effective_size(split(cls(values)._scores(draws.ravel()).reshape(-1, *draws.shape))), draws.size
        )
        # The order of a resample hides how its source was correlated, so assume that it was.
        is_shuffled = size.min() > draws.size / 2
        return cls(values, weight=np.minimum(size, resampled_from(values) / 4) if is_shuffled else size)

    def allows(self, draws: np.ndarray) -> bool:
        slack = 1e-6 * (self.values[-1] - self.values[0])
        return bool(self.low - slack <= draws.min() and draws.max() <= self.high + slack)

    def errors(self, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far off the location, spread and skew of (chain, draw) are, in Monte Carlo standard errors.

        Also gives the effective size behind each. The three are cosines of a draw's quantile: being
        bounded, their averages are close to normal however heavy the posterior's tails are.
        """
        (expected, spread), got = self._moments, self._scores(draws.ravel())
        size = effective_size(split(got.reshape(-1, *draws.shape)))
        size = np.fmin(size, min(draws.size, _MOST_EFFECTIVE_DRAWS))
        variance = np.maximum(spread, got.var(axis=1)) * (1 / size + 1 / self.weight)
        return (got.mean(axis=1) - expected) / np.sqrt(variance + 1e-18), np.minimum(size, self.weight)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        scores = self._scores(self.values)
        return scores.mean(axis=1), scores.var(axis=1)

    def _scores(self, draws: np.ndarray) -> np.ndarray:
        ranks = np.searchsorted(self.values, draws, "left") + np.searchsorted(self.values, draws, "right")
        return np.cos(_HARMONICS * ranks / (2 * len(self.values)))


def error_limit(effective: np.ndarray, rate: float) -> np.ndarray:
    """The size that any of the `Marginal.errors` of right draws exceeds at no more than `rate`.

    An effective size is itself an estimate, hence Student's t, and a chain that has yet to meet its
    slowest region overstates it, hence the margin. docs/rates.md has the calibration.
    """
    return -1.25 * special.stdtrit(np.maximum(effective / 20, 4), rate / (2 * len(_HARMONICS)))
