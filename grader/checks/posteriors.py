"""Turn the posterior that an author states, or a reference fit, into quantities to compare."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from grader.checks.answers import Malformed
from grader.checks.convergence import Standard, entries_of, layout, trouble
from grader.checks.fits import UNNAMED, Draws, Sizes, is_xarray_fit, quoted
from grader.model.verdicts import BadCheck
from grader.statistics.chains import Marginal, error_limit
from grader.statistics.references import SIMULATED_DRAWS, is_scipy, simulate
from grader.statistics.vectors import Pairs

Variables = dict[str, np.ndarray]

_QUANTILES = (np.arange(2000) + 0.5) / 2000
_SOUND = Standard(chains=1, r_hat=1.05, effective_draws=400)
_MOST_DIVERGENCES = 0.01  # as a share of a reference's draws


@dataclass(frozen=True)
class Quantity:
    names: list[str]  # the variables that it is computed from
    draws: np.ndarray  # (chain, draw)
    expected: Marginal
    share: float  # of the false-failure rate
    is_joint: bool


class Exact:
    """By variable name, or by a function whose parameters name variables: a distribution, or a list."""

    draws = None

    def __init__(self, stated: Mapping[Any, Any], rng: np.random.Generator) -> None:
        self.stated, self.rng = stated, rng

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for key in self.stated for name in _needs(key)))

    def size(self, name: str) -> int | None:
        if name not in list(self.stated):
            return None
        return len(self.stated[name]) if isinstance(self.stated[name], Sequence) else 1

    def applies_to(self, variables: Variables) -> bool:
        return any(set(_needs(key)) <= set(variables) for key in self.stated)

    def quantities(self, variables: Variables) -> Iterator[Quantity]:
        """Those that `variables` suffice for."""
        for key in (key for key in self.stated if set(_needs(key)) <= set(variables)):
            is_joint, stated = not isinstance(key, str), self.stated[key]
            with np.errstate(all="ignore"):
                entries = entries_of(key(*map(variables.get, _needs(key))) if is_joint else variables[key])
            if isinstance(stated, Sequence):
                marginals = [_marginal(each, self.rng) for each in stated]
            else:
                marginals = [_marginal(stated, self.rng)] * len(entries)
            for entry, marginal in zip(entries, marginals, strict=True):
                yield Quantity(_needs(key), entry, marginal, 1 / len(self.stated) / len(entries), is_joint)


class Fitted:
    """Another sampler's draws. Their error counts too, and so does how their entries depend on each other."""

    def __init__(self, draws: Draws, names: list[str]) -> None:
        self.draws, self.names = draws, names
        self.variables = draws.flat(names)

    def size(self, name: str) -> int | None:
        return prod(self.variables[name].shape[2:])

    def applies_to(self, variables: Variables) -> bool:
        return any(name in variables for name in self.names)

    def refuse_unless_sound(self) -> None:
        problem, _ = trouble(self.variables, _SOUND, may_quote=True)
        if not problem and self.draws.divergences > _MOST_DIVERGENCES * prod(layout(self.variables)):
            problem = f"had {self.draws.divergences} divergences."
        if problem:
            raise BadCheck(
                f"The reference fit {problem} It would fail right answers: run it for longer, rewrite its "
                "model, or leave that variable out of `names`."
            )

    def quantities(self, variables: Variables) -> Iterator[Quantity]:
        names = [name for name in self.names if name in variables]
        owners = [name for name in names for _ in entries_of(self.variables[name])]
        ours, theirs = (
            np.moveaxis(np.concatenate([entries_of(each[name]) for name in names]), 0, -1)
            for each in (self.variables, variables)
        )
        for place, name in enumerate(owners):
            yield Quantity(
                [name], theirs[..., place], Marginal.of_chains(ours[..., place]), 0.5 / len(owners), False
            )
        pairs = Pairs(ours.reshape(-1, len(owners)))
        views = list(pairs.views(ours))
        for (pair, expected), (_, got) in zip(views, pairs.views(theirs), strict=True):
            involved = list(dict.fromkeys(owners[place] for place in pair))
            yield Quantity(involved, got, Marginal.of_chains(expected), 0.5 / len(views), True)


Posterior = Exact | Fitted


def posterior_of(
    stated: Any, names: list[str], size: int, rng: np.random.Generator, sizes: Sizes
) -> Posterior:
    """A sampler is run for `size` draws. `sizes` says how to read draws that come without names."""
    if is_scipy(stated) or (isinstance(stated, list | tuple) and stated and all(map(is_scipy, stated))):
        many = len(names) > 1 and isinstance(stated, Sequence)
        return Exact(
            dict(zip(names, stated, strict=True)) if many else {(names or [UNNAMED])[0]: stated}, rng
        )
    if isinstance(stated, Mapping) and not is_xarray_fit(stated) and not _holds_draws(stated):
        chosen = {key: stated[key] for key in stated if set(_needs(key)) <= set(names)} if names else stated
        return Exact(chosen, rng)
    if hasattr(type(stated), "rvs"):
        stated = stated.rvs(size=SIMULATED_DRAWS, random_state=rng)
    elif callable(stated):
        stated = stated(size, rng)
    try:
        draws = Draws.of(stated, sizes or dict.fromkeys(names, 1 if len(names) > 1 else None))
        return Fitted(draws, names or list(draws.variables) or [UNNAMED])
    except Malformed as error:
        raise BadCheck(f"The reference of `expect.posterior` {error}") from None


def misshapen(variables: Variables, reference: Posterior) -> str:
    for name in (name for name in reference.names if name in variables):
        if reference.size(name) not in (None, prod(variables[name].shape[2:])):
            return f"has the wrong shape: {quoted(name)} has too many or too few entries."
    return ""


def disagreement(variables: Variables, reference: Posterior, rate: float) -> str:
    if problem := misshapen(variables, reference):
        return problem
    for each in reference.quantities(variables):
        named = " and ".join(", ".join(map(quoted, each.names)).rsplit(", ", 1))
        if not each.expected.allows(each.draws):
            return f"holds values of {named} that the model does not allow."
        errors, effective = each.expected.errors(each.draws)
        if (np.abs(errors) > error_limit(effective, rate * each.share)).any():
            where = f"the joint distribution of {named}" if each.is_joint else named
            return f"differs from the model's posterior in {where}, by more than Monte Carlo error."
    return ""


def _holds_draws(stated: Mapping[Any, Any]) -> bool:
    """A mapping of another type is an exact posterior, whose values may be costly to look at."""
    return isinstance(stated, dict) and not any(
        is_scipy(item) or callable(item)
        for value in stated.values()
        for item in (value[:1] if isinstance(value, Sequence) else [value])
    )


def _needs(key: Any) -> list[str]:
    return [key] if isinstance(key, str) else list(inspect.signature(key).parameters)


def _marginal(stated: Any, rng: np.random.Generator) -> Marginal:
    if is_scipy(stated):
        return _exact(stated)
    draws = simulate(stated, SIMULATED_DRAWS, rng) if callable(stated) else stated
    return Marginal.of_chains(Draws.of(draws, {UNNAMED: 1}).flat([UNNAMED])[UNNAMED])


@lru_cache(maxsize=256)
def _exact(distribution: Any) -> Marginal:
    inverse = distribution.ppf if hasattr(distribution, "ppf") else distribution.icdf
    low, high = distribution.support()
    return Marginal(inverse(_QUANTILES), low, high)
