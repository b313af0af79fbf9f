"""The expectation about independent random draws."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, labels, reading, subject
from grader.checks.core import Fit, Mistake, current
from grader.checks.samples import Sample, Stated
from grader.statistics.frequencies import SIZES, follows, size_to_expose
from grader.statistics.references import Labels, Reference, Simulated
from grader.statistics.vectors import Joint

_REPEATS = 3  # calls, since two may draw nearly the same parameter

ONE_PARAMETER = Mistake(
    "one parameter value for all draws",
    "Your draws centre elsewhere on each call. Is a parameter drawn once, where each draw needs its own?",
)
TOO_NARROW = Mistake(
    "too little spread",
    "Is a source of randomness missing or too small? In a predictive, each draw needs its own parameter "
    "value, and not the mean or the mode.",
)
DEPENDENCE = Mistake(
    "wrong dependence", "Each entry is right by itself. Is each drawn given the others of the same draw?"
)


def draws(
    answer: Any,
    distribution: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    size: int | None = None,
    what: str = "",
) -> bool:
    """`answer` gives independent draws from `distribution`: numbers, labels or vectors.

    `answer` is a function of (size, rng), or the draws themselves. So is `distribution`, like that of each
    mistake, or else it is a SciPy distribution or probabilities by label.
    The check picks a size that exposes each mistake, unless the exercise has fixed `size`.
    """
    run = current()
    rate, theirs, ours = run.spend(), run.rng(), run.rng()
    right = _Target(Stated.of(distribution, ours), rate)
    rivals = {mistake: Stated.of(stated, ours) for mistake, stated in (mistakes or {}).items()}
    if right.stated.sample and right.stated.is_stored and not callable(answer):
        size = size or min(len(right.stated.sample.draws), SIZES[0])
    size = size or max(
        (right.size_to_expose(rival) or SIZES[0] for rival in rivals.values()), default=SIZES[0]
    )

    def again() -> np.ndarray:
        return _counted(right.read(answer(size, theirs)), size, on_request=True)

    with reading(what, rivals):
        got = again() if callable(answer) else _counted(right.read(answer), size, on_request=False)
        entries = right.difference(got)
        # Which mistake fits is worked out only if the check fails.
        fits: dict[Mistake, Fit] = {
            each: partial(right.resembles, got, rival) for each, rival in rivals.items()
        }
        problem, usual = (
            _diagnosis(got, right, entries, again if callable(answer) else None) if entries else ("", None)
        )
        if usual is ONE_PARAMETER:  # by chance, that one value may be the one that another mistake plugs in
            fits = dict.fromkeys(rivals, False)
        run.record(problem and f"{subject(what)} {problem}", fits | ({usual: True} if usual else {}))
        return not problem
    return False


class _Target:
    def __init__(self, stated: Stated, rate: float) -> None:
        self.stated, self.rate, self.reference = stated, rate, stated.reference()

    @property
    def has_labels(self) -> bool:
        return isinstance(self.reference, Reference) and isinstance(self.reference.cells, Labels)

    def read(self, value: Any) -> np.ndarray:
        if self.has_labels:
            return labels(value)
        sample = Sample.of(value)
        if self.stated.sample and self.stated.is_vector:
            return sample.like(self.stated.sample)
        if sample.draws.ndim > 1:
            raise Malformed(
                "has the wrong shape: it should be a flat sequence, with one value for each draw."
            )
        return np.atleast_1d(sample.draws)

    def difference(self, got: np.ndarray) -> tuple[int, ...]:
        self.stated.allow_for_resampling(self.reference, got)
        if isinstance(self.reference, Joint):
            return self.reference.difference(got, self.rate)
        return () if follows(got, self.reference, self.rate) else (0,)

    def _in_order(self, rival: Stated) -> Stated:
        if not (self.stated.is_vector and self.stated.sample and rival.sample):
            return rival
        return Stated(sample=Sample(rival.sample.like(self.stated.sample)))

    def size_to_expose(self, rival: Stated) -> int | None:
        """One that no size exposes is left to the check's other inputs."""
        if isinstance(self.reference, Joint):
            sample = self._in_order(rival).sample
            return self.reference.size_to_expose(sample.draws, self.rate) if sample else None
        other = rival.reference()
        return None if isinstance(other, Joint) else size_to_expose(self.reference, other, self.rate)

    def resembles(self, got: np.ndarray, rival: Stated) -> bool:
        other = _Target(self._in_order(rival), self.rate)
        if other.stated.is_vector != self.stated.is_vector or (self.has_labels and not other.has_labels):
            return False
        return not other.difference(got)


def _counted(got: np.ndarray, size: int, on_request: bool) -> np.ndarray:
    if len(got) < size:
        wanted = "as many as were asked for" if on_request else f"at least {size:,}"
        raise Malformed(f"has too few draws: there should be {wanted}.")
    if len(got) > size and on_request:
        raise Malformed("has too many draws: there should be as many as were asked for.")
    return got


def _diagnosis(
    got: np.ndarray, right: _Target, entries: tuple[int, ...], again: Callable[[], np.ndarray] | None
) -> tuple[str, Mistake | None]:
    """How the draws differ, and the usual cause of that."""
    reference, wrong = right.reference, "does not follow the right distribution"
    if isinstance(reference, Reference) and not reference.allows(got):
        return "holds values that this distribution can never give.", None
    if (got == got[0]).all():
        return "repeats one value, where each draw should be a new one.", None
    if len(entries) > 1:
        return f"{wrong}: its entries do not depend on each other as they should.", DEPENDENCE
    if right.has_labels:
        return f"{wrong}.", None

    def entry(draws: np.ndarray) -> np.ndarray:
        return draws.reshape(len(draws), -1)[:, entries[0]]

    ours, theirs = entry(reference.draws), entry(got)
    wrong += f" in its entry {entries[0] + 1}" if got.ndim > 1 else ""
    spread = _spread(ours)
    shift, ratio = (np.mean(_trimmed(theirs)) - np.mean(_trimmed(ours))) / spread, _spread(theirs) / spread
    repeats = (follows(entry(again()), Simulated(theirs), right.rate) for _ in range(_REPEATS) if again)
    if ratio < 1.05 and not all(repeats):
        return f"{wrong}: its draws differ from call to call by more than chance.", ONE_PARAMETER
    if ratio < 0.93 and abs(shift) < 1:
        return f"{wrong}: its draws vary too little.", TOO_NARROW
    if abs(shift) > 0.15:
        return f"{wrong}: its draws are too {'large' if shift > 0 else 'small'} on the whole.", None
    return f"{wrong}: its draws vary too much." if ratio > 1.07 else f"{wrong}.", None


def _trimmed(draws: np.ndarray) -> np.ndarray:
    return draws.clip(*np.quantile(draws, [0.01, 0.99]))


def _spread(draws: np.ndarray) -> float:
    return float(_trimmed(draws).std()) or 1e-300
