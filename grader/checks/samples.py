"""Read independent draws out of any container, and turn what an author states into a reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.checks.alignment import WRONG_LABELS, Axis
from grader.checks.answers import Malformed, finite, is_frame, keyed, labels, numbers
from grader.model.verdicts import BadCheck
from grader.statistics.references import (
    PILOT_DRAWS,
    SIMULATED_DRAWS,
    Categorical,
    Reference,
    Simulated,
    exact,
    is_scipy,
    resampled_from,
)
from grader.statistics.vectors import Joint
from grader.values.simple import is_instance

_FEWEST_DRAWS = 200


@dataclass(frozen=True)
class Sample:
    """A number or a label for each draw, or a row."""

    draws: np.ndarray
    entries: Axis = Axis()

    @classmethod
    def of(cls, value: Any) -> "Sample":
        if is_instance(value, "xarray", "DataArray") and {"chain", "draw"} <= set(value.dims):
            value = value.transpose("chain", "draw", ...).to_numpy()
            value = value.reshape(-1, *value.shape[2:])
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            value = {name: [row.get(name) for row in value] for name in value[0]}
        if is_frame(value):
            return cls(finite(numbers(value)), Axis.of(value.columns, may_be_automatic=True))
        if isinstance(value, Mapping) or isinstance(value, tuple) and value and np.ndim(numbers(value[0])):
            return cls._of_parts(value)
        draws = finite(numbers(value))
        return cls(draws.reshape(len(draws), -1) if draws.ndim > 2 else draws)

    @classmethod
    def _of_parts(cls, value: Mapping[Any, Any] | tuple[Any, ...]) -> "Sample":
        named = value if isinstance(value, Mapping) else dict(enumerate(value))
        parts = {name: np.atleast_1d(cls.of(part).draws) for name, part in named.items()}
        if len(set(map(len, parts.values()))) != 1:
            raise Malformed("has the wrong shape: its parts should each have one value for each draw.")
        names = [
            name if part.ndim == 1 else f"{name}[{entry}]"
            for name, part in parts.items()
            for entry in range(1 if part.ndim == 1 else part.shape[1])
        ]
        return cls(np.column_stack(list(parts.values())).squeeze(), Axis.of(names, named is not value))

    def like(self, other: "Sample") -> np.ndarray:
        """Vectors with the entries of `other`'s, in its order."""
        draws, width = np.atleast_2d(self.draws), other.draws.shape[1]
        draws = draws.T if draws.shape[1] != width and self.draws.ndim == 2 else draws
        if draws.shape[1] != width:
            raise Malformed(f"has the wrong shape: each draw should be {width} numbers.")
        if self.entries.conflicts_with(other.entries):
            raise Malformed(WRONG_LABELS)
        return draws[:, self.entries.order_like(other.entries) or slice(None)]


@dataclass(frozen=True)
class Stated:
    """An author's distribution: exact, or as draws."""

    exact: Reference | None = None
    sample: Sample | None = None
    is_stored: bool = False  # the draws were made beforehand, so there can be no more

    @classmethod
    def of(cls, stated: Any, rng: np.random.Generator) -> "Stated":
        size = PILOT_DRAWS + SIMULATED_DRAWS
        if is_scipy(stated):
            return cls(exact(stated))
        if hasattr(stated, "rvs"):
            return cls(sample=Sample.of(stated.rvs(size=size, random_state=rng)))
        if callable(stated):
            return cls(sample=_reference_sample(stated(size, rng), rng))
        if (probabilities := _probabilities(stated)) is not None:
            return cls(Categorical(probabilities))
        return cls(sample=_reference_sample(stated, rng), is_stored=True)

    @property
    def is_vector(self) -> bool:
        return self.sample is not None and self.sample.draws.ndim == 2

    def reference(self) -> Reference | Joint:
        if self.sample is None:
            assert self.exact
            return self.exact
        return Joint(self.sample.draws) if self.is_vector else Simulated(self.sample.draws)

    def allow_for_resampling(self, reference: Reference | Joint, got: np.ndarray) -> None:
        """A resample is no better than its source, unless the answer is drawn from the same values."""
        if self.sample is None or self.sample.draws.dtype == object:
            return
        ours, theirs = (each.reshape(len(each), -1)[:, 0] for each in (self.sample.draws, got))
        if np.isfinite(source := resampled_from(ours)) and np.isin(theirs, ours).mean() < 0.5:
            for each in (
                [view for _, view in reference.references] if isinstance(reference, Joint) else [reference]
            ):
                each.weight = min(each.weight, source / 4)  # its order hides how the source was correlated


def _probabilities(stated: Any) -> Mapping[Any, float] | None:
    """By label, or by position for a short vector that adds up to 1."""
    if isinstance(stated, dict) and all(np.ndim(share) == 0 for share in stated.values()):
        return stated
    try:
        shares = numbers(stated)
    except Malformed:
        return None
    if shares.ndim == 1 and len(shares) < _FEWEST_DRAWS and np.isclose(shares.sum(), 1):
        return keyed(stated) or dict(enumerate(shares))
    return None


def _reference_sample(value: Any, rng: np.random.Generator) -> Sample:
    try:
        sample = Sample.of(value)
    except Malformed as error:
        try:
            sample = Sample(labels(value))
        except Malformed:
            raise BadCheck(f"The reference of `expect.draws` {error}") from None
    draws = np.atleast_1d(sample.draws)
    draws = draws.T if draws.shape[-1] > len(draws) else draws
    if len(draws) < _FEWEST_DRAWS:
        raise BadCheck(
            f"The reference of `expect.draws` is not a distribution, nor {_FEWEST_DRAWS} draws or more. "
            "Give a SciPy distribution, probabilities by label, a function of (size, rng), or more draws."
        )
    if draws.dtype != object and _is_a_chain(draws.reshape(len(draws), -1)):
        raise BadCheck(
            "The reference's draws depend on those before them, so `expect.draws` would fail right answers. "
            "Use `expect.posterior` for a Markov chain."
        )
    return Sample(draws[rng.permutation(len(draws))], sample.entries)


def _is_a_chain(draws: np.ndarray) -> bool:
    """Sorted or grouped draws are independent all the same, and cross their median only a few times."""
    above = draws > np.median(draws, axis=0)
    share, crossings = above.mean(axis=0), (above[1:] != above[:-1]).sum(axis=0)
    expected = 2 * share * (1 - share) * len(draws)
    return bool(np.any((crossings > 20) & (crossings < 0.9 * expected - 6 * np.sqrt(expected))))
