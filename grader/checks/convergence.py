"""Whether a sampler's chains can be trusted."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from grader.checks.answers import with_figures
from grader.checks.core import Mistake
from grader.checks.fits import quoted
from grader.statistics import chains as diagnostics

UNCONVERGED = Mistake(
    "unconverged chains",
    "Look at the trace plots. Would a longer run, or another form of the same model, let the chains mix?",
)
COPIED = Mistake("copied chains", "Each chain needs its own run, with its own random numbers.")
CONSTANT = Mistake("constant chains", "Is every proposal rejected, or is the quantity fixed in the model?")

_SHORTEST_CHAIN = 20


@dataclass(frozen=True)
class Standard:
    chains: int
    r_hat: float
    effective_draws: int


def layout(variables: dict[str, np.ndarray]) -> tuple[int, ...]:
    return next(iter(variables.values())).shape[:2]


def entries_of(array: np.ndarray) -> np.ndarray:
    """Of shape (entry, chain, draw)."""
    return np.moveaxis(array.reshape(*array.shape[:2], -1), -1, 0)


def trouble(
    variables: dict[str, np.ndarray], standard: Standard, may_quote: bool = False
) -> tuple[str, Mistake | None]:
    """What keeps these draws from being trusted, if anything does."""
    quoting = partial(with_figures, may_quote=may_quote)
    chains, length = layout(variables)
    if chains < standard.chains:
        return quoting(
            "has too few chains", f"{chains}, where there should be at least {standard.chains}"
        ), None
    if length < _SHORTEST_CHAIN or not all(array.size for array in variables.values()):
        return quoting("has too few draws", f"its {chains:,} chains have {length} each"), None
    for name, array in variables.items():
        if (still := (array == array[:, :1]).reshape(chains, -1).all(axis=1)).any():
            # One chain stuck among moving ones is how a centred model often fails.
            return (
                f"has a chain in which {quoted(name)} never changes.",
                CONSTANT if still.all() else UNCONVERGED,
            )
    for name, array in variables.items():
        entries = entries_of(array)
        entries = entries[np.ptp(entries, axis=(1, 2)) > 0]  # a model may fix some entries of a variable
        if diagnostics.copied(entries[0]):
            return f"repeats the same draws of {quoted(name)}, between its chains or within them.", COPIED
        r_hat, effective = diagnostics.convergence(entries)
        if not r_hat.max() < standard.r_hat:
            limit = f"it should be below {standard.r_hat}"
            return (
                quoting(
                    "has not converged", f"R-hat of {quoted(name)} is {min(r_hat.max(), 99):.3f}, and {limit}"
                ),
                UNCONVERGED,
            )
        if not effective.min() >= standard.effective_draws:
            limit = f"there should be at least {standard.effective_draws:,}"
            return (
                quoting(
                    f"has too few effective draws of {quoted(name)}",
                    f"{effective.min() // 1:.0f}, and {limit}",
                ),
                UNCONVERGED,
            )
    return "", None
