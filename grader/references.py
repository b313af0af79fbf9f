"""Exact posteriors, by quadrature, for `expect.posterior` to compare a fit with."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.interpolate import PchipInterpolator

_NODES = 90  # on each axis
_PASSES = 8  # each moves the nodes from where the prior is towards where the posterior is
_FINE = 2000  # bins of a tabulated marginal
_STANDARD_NORMAL = stats.norm()


class HierarchicalNormal(Mapping[Any, Any]):
    """The posterior of theta_j ~ Normal(mu, spread(tau)) and y_j ~ Normal(theta_j, sigma_j).

    `mu` and `tau` are the priors, as SciPy distributions. As a mapping it gives the marginals of "mu",
    "tau" and "theta", and of `shrinkage`. Nothing is computed before it is needed.
    """

    def __init__(
        self, y: Any, sigma: Any, mu: Any, tau: Any, spread: Callable[[np.ndarray], np.ndarray] = np.abs
    ) -> None:
        self.y, self.sigma = np.asarray(y, float), np.asarray(sigma, float)
        self.priors, self.spread = (mu, tau), spread

    def __iter__(self) -> Iterator[Any]:
        return iter(("mu", "tau", "theta", self.shrinkage))

    def __len__(self) -> int:
        return 4

    def __getitem__(self, key: Any) -> Any:
        if key == self.shrinkage:
            return _STANDARD_NORMAL
        if key == "theta":
            return self._effects
        return self._hyperparameters[key]

    def shrinkage(self, mu: np.ndarray, tau: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """Each theta_j, standardised given mu, tau and y. It is standard normal whatever the priors."""
        mean, sd = self._conditional(mu, tau)
        return np.divide(theta - mean, sd, out=np.zeros_like(mean), where=sd != 0)

    @property
    def under_any_priors(self) -> dict[Any, Any]:
        """What holds of a fit whose only fault is in the priors of `mu` and `tau`."""
        return {self.shrinkage: _STANDARD_NORMAL}

    def average(self, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> float:
        """The posterior mean of a smooth function of (mu, tau)."""
        _, nodes, weights = self._grid
        return float((weights * function(*nodes)).sum())

    def _conditional(self, mu: np.ndarray, tau: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and sd of each theta_j given mu, tau and y, along a new last axis."""
        variance = self.spread(tau)[..., None] ** 2
        trust = variance / (variance + self.sigma**2)
        return trust * self.y + (1 - trust) * mu[..., None], np.sqrt(trust) * self.sigma

    @cached_property
    def _grid(self) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
        """The cell edges of mu and of tau, the cells' (mu, tau), and their posterior probabilities."""
        edges = [prior.ppf(special.ndtr(np.linspace(-6, 6, _NODES + 1))) for prior in self.priors]
        for _ in range(_PASSES):
            _, weights = self._weigh(edges)
            edges = [_follow(each, weights.sum(axis=1 - axis)) for axis, each in enumerate(edges)]
        return edges, *self._weigh(edges)

    def _weigh(self, edges: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
        middles = [(each[1:] + each[:-1]) / 2 for each in edges]
        mu, tau = np.meshgrid(*middles, indexing="ij")
        variance = self.spread(middles[1])[:, None] ** 2 + self.sigma**2  # theta integrates out
        log_likelihood = -0.5 * (
            np.log(variance).sum(axis=1) + (self.y - middles[0][:, None]) ** 2 @ (1 / variance.T)
        )
        log_priors = [
            prior.logpdf(middle) + np.log(np.diff(each))
            for prior, middle, each in zip(self.priors, middles, edges, strict=True)
        ]
        return [mu, tau], special.softmax(log_likelihood + np.add.outer(*log_priors))

    @cached_property
    def _hyperparameters(self) -> dict[str, Any]:
        edges, _, weights = self._grid
        return {
            name: _tabulated(edges[axis], np.append(0, weights.sum(axis=1 - axis).cumsum()), prior.support())
            for axis, (name, prior) in enumerate(zip(("mu", "tau"), self.priors, strict=True))
        }

    @cached_property
    def _effects(self) -> list[Any]:
        _, (mu, tau), weights = self._grid
        held = weights > 1e-9
        shares = weights[held] / weights[held].sum()
        marginals = []
        for means, sds in zip(*(each.T for each in self._conditional(mu[held], tau[held])), strict=True):
            centre = shares @ means
            scale = np.sqrt(shares @ (sds**2 + (means - centre) ** 2))
            points = centre + scale * np.sinh(np.linspace(-3, 3, 41))
            cdf = special.ndtr((points[:, None] - means) / sds) @ shares
            marginals.append(_tabulated(points, cdf, (-np.inf, np.inf)))
        return marginals


def complete_pooling(y: Any, sigma: Any, low: float = -np.inf, high: float = np.inf) -> dict[Any, Any]:
    """The posterior if every theta_j is the one `mu`, under a flat prior from `low` to `high`."""
    precision = np.asarray(sigma, float) ** -2
    shared = _cut_normal(np.average(y, weights=precision), precision.sum() ** -0.5, low, high)
    return {_differences: stats.randint(0, 1), "mu": shared, "theta": [shared] * len(y)}


def no_pooling(y: Any, sigma: Any, low: float = -np.inf, high: float = np.inf) -> dict[Any, Any]:
    """The posterior if each theta_j has its own flat prior from `low` to `high`."""
    return {"theta": [_cut_normal(mean, sd, low, high) for mean, sd in zip(y, sigma, strict=True)]}


def _cut_normal(mean: float, sd: float, low: float, high: float) -> Any:
    return stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)


def _differences(theta: np.ndarray) -> np.ndarray:
    return np.ptp(theta, axis=-1)


class _Tabulated(stats.rv_histogram):
    """A histogram that knows the true support, which may reach beyond its last bin."""

    limits: tuple[float, float]

    def support(self) -> tuple[float, float]:
        return self.limits


def _tabulated(points: np.ndarray, cdf: np.ndarray, support: tuple[float, float]) -> Any:
    # The outermost cells can be vast, and hold next to nothing.
    first, last = np.searchsorted(cdf, [1e-7, 1 - 1e-7]).clip(1, len(points) - 1)
    fine = np.interp(np.linspace(first - 1, last, _FINE + 1), np.arange(len(points)), points)
    marginal = _Tabulated((np.diff(PchipInterpolator(points, cdf)(fine)).clip(0), fine), density=False)
    marginal.limits = support
    return marginal


def _follow(edges: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """New edges, as dense as the cube root of the posterior: close in its bulk, and still in its tails."""
    widths = np.diff(edges)
    effort = np.append(0, (np.cbrt(shares / widths) * widths).cumsum())
    effort = effort / effort[-1] + np.linspace(0, 1, len(edges))  # half of the nodes stay as they were
    return np.interp(np.linspace(0, effort[-1], len(edges)), effort, edges)
