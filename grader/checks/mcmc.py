"""Expectations about the draws of a Markov chain sampler."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, reading, subject
from grader.checks.convergence import COPIED, UNCONVERGED, Standard, layout, trouble
from grader.checks.core import Fit, Mistake, current
from grader.checks.fits import UNNAMED, Draws, Sizes, lacks, listed
from grader.checks.posteriors import Fitted, Posterior, Variables, disagreement, misshapen, posterior_of
from grader.model.verdicts import BadCheck

REJECTIONS_DROPPED = Mistake("rejections dropped", "What does the chain record when a proposal is rejected?")

_MANY_DIVERGENCES = 0.002  # as a share of the draws
_REFERENCE_FACTOR = 5  # a reference sampler runs this many times as long as the answer


def converged(
    fit: Any,
    names: Iterable[str] = (),
    *,
    chains: int = 4,
    r_hat: float = 1.05,
    effective_draws: int = 400,
    what: str = "",
) -> bool:
    """`fit` has `chains` distinct chains that have mixed, in every entry of the variables `names`, or of all.

    Noise passes this, and so does the wrong model: use `posterior` where a reference can be had.
    """
    wanted = listed(names)
    with reading(what):
        draws = Draws.of(fit, dict.fromkeys(wanted))
        variables = draws.flat(wanted or list(draws.variables) or [UNNAMED])
        _, problem, mistake = _examined(variables, Standard(chains, r_hat, effective_draws))
        current().record(problem and f"{subject(what)} {problem}", {mistake: True} if mistake else {})
        return not problem
    return False


def posterior(
    fit: Any,
    reference: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    names: Iterable[str] = (),
    size: int = 20_000,
    chains: int | None = None,
    r_hat: float = 1.05,
    effective_draws: int = 400,
    what: str = "",
) -> bool:
    """`fit` has `converged`, and its draws of `names` agree with `reference` within Monte Carlo error.

    `fit` holds draws, or is a sampler: a function of (size, rng). So is `reference`, or else it states
    distributions. Each mistake gives the posterior that it leads to. The first that fits is named.
    """
    run = current()
    rate, ours, wanted = run.spend(), run.rng(), listed(names)
    right = posterior_of(reference, wanted, _REFERENCE_FACTOR * size, ours, {})
    if isinstance(right, Fitted):
        right.refuse_unless_sound()
    is_named_and_exact = isinstance(reference, Mapping) and not isinstance(right, Fitted)
    standard = Standard(chains or (4 if is_named_and_exact else 1), r_hat, effective_draws)
    with reading(what, mistakes):
        sizes = {name: right.size(name) for name in right.names}
        draws = Draws.of(fit(size, run.rng()) if callable(fit) else fit, sizes)
        draws = draws.arranged_like(right.draws) if right.draws else draws
        variables = draws.flat([name for name in sizes if name in draws.variables] or right.names)
        if problem := misshapen(variables, right):
            raise Malformed(problem)
        variables, problem, cause = _examined(variables, standard)
        if not problem and callable(fit) and _drops_rejections(variables, right, size):
            problem, cause = "has too few draws, and never stays where it is.", REJECTIONS_DROPPED
        fits: dict[Mistake, Fit] = {cause: True} if cause else {}
        if not problem:
            missing = [name for name in sizes if name not in variables]
            problem = lacks(missing[0]) if missing else disagreement(variables, right, rate)
            for mistake, stated in (mistakes or {}).items():
                fits[mistake] = partial(_explains, variables, stated, sizes, size, rate, ours)
            # A sampler that diverges misses part of the posterior, which can look like another model.
            if problem and draws.divergences > _MANY_DIVERGENCES * prod(layout(variables)) and not missing:
                count = f"{draws.divergences:,}" if run.may_quote_answer else "many"
                problem += f" The sampler reported {count} divergences."
                fits = {UNCONVERGED: True}
        run.record(problem and f"{subject(what)} {problem}", fits)
        return not problem
    return False


def _examined(variables: Variables, standard: Standard) -> tuple[Variables, str, Mistake | None]:
    """A sampler that seeds itself repeats on each call, through no fault. Then one chain is all there is."""
    problem, cause = trouble(variables, standard)
    chains, client = layout(variables)[0], current().client
    if cause is COPIED and client and client.calls >= chains > 1:
        variables = {name: array[:1] for name, array in variables.items()}
        alone = replace(standard, chains=1, effective_draws=standard.effective_draws // chains)
        problem, cause = trouble(variables, replace(alone, r_hat=1 + 2 * (standard.r_hat - 1)))
    return variables, problem, cause


def _drops_rejections(variables: Variables, reference: Posterior, size: int) -> bool:
    """That often biases a chain too little to show in its distribution."""

    def stays(chains: Variables) -> bool:
        return any((np.diff(array, axis=1) == 0).any() for array in chains.values())

    is_short = layout(variables)[1] < 0.95 * size
    return is_short and isinstance(reference, Fitted) and stays(reference.variables) and not stays(variables)


def _explains(
    variables: Variables, stated: Any, sizes: Sizes, size: int, rate: float, rng: np.random.Generator
) -> bool:
    """A wrong model may lack some variables, so a mistake is judged on those that the fit has."""
    is_several = isinstance(stated, list | tuple) and all(isinstance(each, Mapping) for each in stated)
    for each in stated if is_several else [stated]:
        with suppress(BadCheck):  # a mistaken sampler may well give no usable draws
            names = [] if isinstance(each, Mapping) else list(sizes)
            rival = posterior_of(each, names, size, rng, sizes)
            if rival.applies_to(variables) and not disagreement(variables, rival, rate):
                return True
    return False
