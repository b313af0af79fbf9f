"""Expectations about answers that involve no chance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, finite, keyed, numbers, reading, subject, wrong_type
from grader.checks.core import Mistake, current

# Far above the rounding error of any sound formula, single precision included, and far below a mistake.
_ROUNDING = 1e-6


def that(condition: Any, message: str, mistakes: Mapping[Mistake, Any] | None = None) -> bool:
    """`condition` holds, or the student reads `message`. `mistakes` says whether each one fits."""
    fits = {mistake: bool(fit) for mistake, fit in (mistakes or {}).items()}
    current().record("" if condition else message or f"{subject()} is not right.", fits)
    return bool(condition)


def close(
    answer: Any,
    expected: Any,
    mistakes: Mapping[Mistake, Any] | None = None,
    *,
    parts: Sequence[str] = (),
    decimals: int | None = None,
    what: str = "",
) -> bool:
    """`answer` holds the numbers of `expected`, up to rounding error, in any container.

    `mistakes` gives the value that each would produce. `parts` names the numbers of a pair or a
    triple. `decimals` is for an exercise that asks for a rounded number.
    """
    keys = list(expected) if isinstance(expected, Mapping) else None

    def stated(value: Any) -> np.ndarray:
        return np.asarray([value[key] for key in keys] if keys is not None else value, float).squeeze()

    target = stated(expected)
    with reading(what, mistakes):
        got = numbers(_in_order(answer, keys, parts))
        fits = {m: _agree(got, stated(value), decimals).all() for m, value in (mistakes or {}).items()}
        agree = _agree(got, target, decimals)
        problem = "" if agree.all() else f"{subject(what)} {_difference(got, target, agree, parts)}"
        return that(not problem, problem, fits)
    return False


def equal(
    answer: Any, expected: Any, mistakes: Mapping[Mistake, Any] | None = None, *, what: str = ""
) -> bool:
    """`answer` is exactly `expected`: for text, labels and counts. Lists, tuples and arrays are alike."""
    fits = {mistake: _same(answer, value) for mistake, value in (mistakes or {}).items()}
    missing = wrong_type(None, "a value") if answer is None else "is not right."
    return that(_same(answer, expected), f"{subject(what)} {missing}", fits)


def _in_order(answer: Any, keys: list[Any] | None, parts: Sequence[str]) -> Any:
    named = keyed(answer)
    if keys is not None:
        if named is None:
            raise wrong_type(answer, "a dict")
        if set(named) != set(keys):
            raise Malformed("does not have the keys that were asked for.")
        return [named[key] for key in keys]
    if parts and named is not None:
        return [named[key] for key in (parts if set(named) == set(parts) else named)]
    return answer


def _agree(got: np.ndarray, target: np.ndarray, decimals: int | None) -> np.ndarray:
    if got.shape != target.shape:
        return np.array(False)
    # What cancels to zero keeps an error on the scale of its neighbours.
    scale = np.abs(target[np.isfinite(target)]).max(initial=0) or 1
    slack = 1e-12 * scale if decimals is None else 0.5 * 10.0**-decimals
    return np.isclose(got, target, rtol=_ROUNDING, atol=slack, equal_nan=True)


def _difference(got: np.ndarray, target: np.ndarray, agree: np.ndarray, parts: Sequence[str]) -> str:
    if got.shape != target.shape:
        if parts:
            return f"has the wrong shape: it should be {len(parts)} numbers, ({', '.join(parts)})."
        if target.ndim == 0:
            return "has the wrong shape: it should be a single number."
        if got.size == target.size:
            return "has the wrong shape, though it holds the right number of values."
        return f"has the wrong shape: it holds too {'few' if got.size < target.size else 'many'} values."
    try:
        finite(got[~agree])
    except Malformed as error:
        return str(error)
    if np.allclose(got, target, rtol=1e-3, atol=0):
        return "is near the right value, but not exact. Did you round, or approximate?"
    if parts and agree.shape == (len(parts),) and agree.any():
        return f"is right only in part: look again at its {' and '.join(np.array(parts)[~agree])}."
    return "is not right."


def _same(answer: Any, expected: Any) -> bool:
    answer, expected = (
        v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in (answer, expected)
    )
    if isinstance(expected, list | tuple):
        return (
            isinstance(answer, list | tuple)
            and len(answer) == len(expected)
            and all(map(_same, answer, expected))
        )
    if isinstance(expected, Mapping):
        named = keyed(answer)
        return (
            named is not None
            and set(named) == set(expected)
            and all(_same(named[k], expected[k]) for k in named)
        )
    if isinstance(expected, set | frozenset) and isinstance(answer, list | tuple):
        hashable = all(isinstance(item, str | int | float) for item in answer)
        return hashable and len(answer) == len(expected) and set(answer) == expected
    return not isinstance(answer, list | tuple | dict) and answer == expected
