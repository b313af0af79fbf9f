"""Expectations about the draws of a Markov chain sampler."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import prod
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, finite, quoting, reading, subject, wrong_type
from grader.checks.core import Fit, Mistake, current
from grader.statistics import chains as diagnostics
from grader.statistics.chains import Marginal
from grader.statistics.references import SIMULATED_DRAWS, is_scipy, simulate
from grader.values import Draws

# By variable name, or by a function whose parameters name variables: a distribution, or one for each entry.
Posterior = Mapping[Any, Any]

UNCONVERGED = Mistake(
    "unconverged chains",
    "Look at the trace plots. Would a longer run, or another form of the same model, let the chains mix?",
)
COPIED = Mistake("copied chains", "Each chain needs its own run, with its own random numbers.")
CONSTANT = Mistake("constant chains", "Is every proposal rejected, or is the quantity fixed in the model?")

_SHORTEST_CHAIN = 20
_MANY_DIVERGENCES = 0.002  # as a share of the draws
_QUANTILES = (np.arange(2000) + 0.5) / 2000


@dataclass(frozen=True)
class _Standard:
    chains: int
    r_hat: float
    effective_draws: int


def converged(
    fit: Any,
    names: Iterable[str],
    *,
    chains: int = 4,
    r_hat: float = 1.05,
    effective_draws: int = 400,
    what: str = "",
) -> bool:
    """`fit` has `chains` distinct chains that have mixed, in every entry of the variables `names`.

    Noise passes this, and so does the wrong model: use `posterior` where a reference can be had.
    """
    with reading(what):
        variables = variables_of(fit, [names] if isinstance(names, str) else list(names))
        problem, mistake = _trouble(variables, _Standard(chains, r_hat, effective_draws))
        current().record(problem and f"{subject(what)} {problem}", {mistake: True} if mistake else {})
        return not problem
    return False


def posterior(
    fit: Any,
    reference: Posterior,
    mistakes: Mapping[Mistake, Posterior | Sequence[Posterior]] | None = None,
    *,
    chains: int = 4,
    r_hat: float = 1.05,
    effective_draws: int = 400,
    what: str = "",
) -> bool:
    """`fit` has `converged`, and its draws agree with `reference` within Monte Carlo error.

    Each mistake gives the posterior that it leads to, or a list of them. The first that fits is named.
    """
    run = current()
    rate, rng = run.spend(), run.rng()
    with reading(what, mistakes):
        draws = _draws(fit)
        names = list(dict.fromkeys(name for key in reference for name in _needs(key)))
        variables = variables_of(draws, [name for name in names if name in draws.variables] or names)
        for name, array in variables.items():
            if name in reference and not _has_entries(array, reference[name]):
                raise Malformed(f"has the wrong shape: `{name}` has too many or too few entries.")
        problem, cause = _trouble(variables, _Standard(chains, r_hat, effective_draws))
        fits: dict[Mistake, Fit] = {cause: True} if cause else {}
        if not problem:
            missing = [name for name in names if name not in variables]
            problem = _lacks(missing[0]) if missing else _disagreement(variables, reference, rate, rng)
            for mistake, stated in (mistakes or {}).items():
                fits[mistake] = partial(_explains, variables, stated, rate, rng)
            # A sampler that diverges misses part of the posterior, which can look like another model.
            if problem and draws.divergences > _MANY_DIVERGENCES * prod(_layout(variables)) and not missing:
                count = f"{draws.divergences:,}" if run.may_quote_answer else "many"
                problem += f" The sampler reported {count} divergences."
                fits = {UNCONVERGED: True}
        run.record(problem and f"{subject(what)} {problem}", fits)
        return not problem
    return False


def _draws(fit: Any) -> Draws:
    if isinstance(fit, dict):
        return Draws.of_arrays(fit)
    if not isinstance(fit, Draws):
        raise wrong_type(fit, "a sampler's result, with its chains kept apart")
    return fit


def variables_of(fit: Any, names: list[str]) -> dict[str, np.ndarray]:
    """Floats of shape (chain, draw), or (chain, draw, entry) for a vector or a flattened matrix."""
    draws, variables = _draws(fit), {}
    for name in names:
        if name not in draws.variables:
            raise Malformed(_lacks(name))
        array = finite(draws[name].astype(float))
        entries = prod(array.shape[2:])
        variables[name] = array.reshape(array.shape[:2] + ((entries,) if entries != 1 else ()))
    if len({array.shape[:2] for array in variables.values()}) > 1:
        raise Malformed("has the wrong shape: its variables differ in their numbers of chains or draws.")
    return variables


def _lacks(name: str) -> str:
    return f"holds no posterior draws, by chain, of a variable named `{name}`."


def _layout(variables: dict[str, np.ndarray]) -> tuple[int, ...]:
    return next(iter(variables.values())).shape[:2]


def _entries(array: np.ndarray) -> np.ndarray:
    """Of shape (entry, chain, draw)."""
    return np.moveaxis(array.reshape(*array.shape[:2], -1), -1, 0)


def _has_entries(array: np.ndarray, stated: Any) -> bool:
    return prod(array.shape[2:]) == (len(stated) if isinstance(stated, Sequence) else 1)


def _trouble(variables: dict[str, np.ndarray], standard: _Standard) -> tuple[str, Mistake | None]:
    """What keeps these draws from being trusted, if anything does."""
    chains, length = _layout(variables)
    if chains < standard.chains:
        return quoting(
            "has too few chains", f"{chains}, where there should be at least {standard.chains}"
        ), None
    if length < _SHORTEST_CHAIN or not all(array.size for array in variables.values()):
        return quoting("has too few draws", f"its {chains:,} chains have {length} each"), None
    for name, array in variables.items():
        if (still := (array == array[:, :1]).reshape(chains, -1).all(axis=1)).any():
            # One chain stuck among moving ones is how a centred model often fails.
            return f"has a chain in which `{name}` never changes.", CONSTANT if still.all() else UNCONVERGED
    for name, array in variables.items():
        entries = _entries(array)
        entries = entries[np.ptp(entries, axis=(1, 2)) > 0]  # a model may fix some entries of a variable
        if diagnostics.copied(entries[0]):
            return f"repeats the same draws of `{name}`, between its chains or within them.", COPIED
        r_hat, effective = diagnostics.convergence(entries)
        if not r_hat.max() < standard.r_hat:
            limit = f"it should be below {standard.r_hat}"
            return (
                quoting("has not converged", f"R-hat of `{name}` is {min(r_hat.max(), 99):.3f}, and {limit}"),
                UNCONVERGED,
            )
        if not effective.min() >= standard.effective_draws:
            limit = f"there should be at least {standard.effective_draws:,}"
            return (
                quoting(
                    f"has too few effective draws of `{name}`", f"{effective.min() // 1:.0f}, and {limit}"
                ),
                UNCONVERGED,
            )
    return "", None


def _needs(key: Any) -> list[str]:
    return [key] if isinstance(key, str) else list(inspect.signature(key).parameters)


def _explains(variables: dict[str, np.ndarray], stated: Any, rate: float, rng: np.random.Generator) -> bool:
    """A wrong model may lack some variables, so a mistake is judged on those that the fit has."""
    for rival in [stated] if isinstance(stated, Mapping) else stated:
        keys = [key for key in rival if set(_needs(key)) <= set(variables)]
        if keys and not any(_disagreement(variables, {key: rival[key]}, rate, rng) for key in keys):
            return True
    return False


def _disagreement(
    variables: dict[str, np.ndarray], reference: Posterior, rate: float, rng: np.random.Generator
) -> str:
    for key, stated in reference.items():
        named = " and ".join(", ".join(f"`{name}`" for name in _needs(key)).rsplit(", ", 1))
        if isinstance(key, str) and not _has_entries(variables[key], stated):
            return f"has the wrong shape in {named}."
        pairs = compared(variables, key, stated, rng)
        for entry, expected in pairs:
            if not expected.allows(entry):
                return f"holds values of {named} that the model does not allow."
            errors, effective = expected.errors(entry)
            limit = diagnostics.error_limit(effective, rate / len(reference) / len(pairs))
            if (np.abs(errors) > limit).any():
                where = named if isinstance(key, str) else f"the joint distribution of {named}"
                return f"differs from the model's posterior in {where}, by more than Monte Carlo error."
    return ""


def compared(
    variables: dict[str, np.ndarray], key: Any, stated: Any, rng: np.random.Generator
) -> list[tuple[np.ndarray, Marginal]]:
    """The (chain, draw) array of each entry of one item of a reference, with its distribution."""
    with np.errstate(all="ignore"):
        entries = _entries(variables[key] if isinstance(key, str) else key(*map(variables.get, _needs(key))))
    if isinstance(stated, Sequence):
        return [(entry, _marginal(each, rng)) for entry, each in zip(entries, stated, strict=True)]
    shared = _marginal(stated, rng)
    return [(entry, shared) for entry in entries]


def _marginal(stated: Any, rng: np.random.Generator) -> Marginal:
    if is_scipy(stated):
        return _exact(stated)
    if not callable(stated):
        raise TypeError(
            "state a marginal as a SciPy distribution of one number, or a function of (size, rng)"
        )
    return Marginal(np.sort(simulate(stated, SIMULATED_DRAWS, rng)), weight=SIMULATED_DRAWS)


@lru_cache(maxsize=256)
def _exact(distribution: Any) -> Marginal:
    inverse = distribution.ppf if hasattr(distribution, "ppf") else distribution.icdf
    low, high = distribution.support()
    return Marginal(inverse(_QUANTILES), low, high)
