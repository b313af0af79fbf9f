"""Expectations about answers that involve no chance."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from grader.checks.alignment import Labelled, arrangements, in_order_of
from grader.checks.answers import Malformed, finite, has_axes, keyed, subject, wrong_type
from grader.checks.core import Mistake, current
from grader.model.verdicts import BadCheck

Pair = tuple[np.ndarray, np.ndarray]  # from the answer, and what it should be
Agree = Callable[[np.ndarray, np.ndarray], np.ndarray]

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
    rtol: float = _ROUNDING,
    atol: float = 0,
    any_order: bool = False,
    parts: Sequence[str] = (),
    decimals: int | None = None,
    what: str = "",
) -> bool:
    """`answer` holds the numbers of `expected`, in any container, to within `atol + rtol * abs(expected)`.

    `mistakes` gives the value that each would produce. `any_order` frees the order of a mixture's
    components. `parts` names the numbers of a pair or a triple. `decimals` is for a rounded number.
    """
    atol += 0 if decimals is None else 0.5 * 10.0**-decimals
    agree = partial(_agree, rtol=rtol, atol=atol)
    if parts and (named := keyed(answer)) is not None:
        answer = [named[key] for key in (parts if set(named) == set(parts) else named)]

    def problem(stated: Any) -> str:
        try:
            readings = _readings(answer, stated, any_order)
        except Malformed as error:
            return str(error)
        if any_order:
            readings = [_matched(pairs, agree) for pairs in readings]
        is_exact = rtol == _ROUNDING and (not atol or decimals is not None)
        problems = (_difference(*pair, agree(*pair), parts, is_exact) for pair in readings[0])
        held = any(all(agree(*pair).all() for pair in pairs) for pairs in readings)
        return "" if held else next(filter(None, problems))

    try:
        _readings(expected, expected, any_order)
    except Malformed as error:
        raise BadCheck(f"The expected value of `expect.close` {error}") from None
    found = problem(expected)
    fits = {mistake: not problem(value) for mistake, value in (mistakes or {}).items()}
    return that(not found, f"{subject(what)} {found}", fits)


def equal(
    answer: Any, expected: Any, mistakes: Mapping[Mistake, Any] | None = None, *, what: str = ""
) -> bool:
    """`answer` is exactly `expected`: for text, labels and counts. Lists, tuples and arrays are alike."""
    fits = {mistake: _same(answer, value) for mistake, value in (mistakes or {}).items()}
    problem = wrong_type(None, "a value") if answer is None else "is not right."
    return that(_same(answer, expected), f"{subject(what)} {problem}", fits)


def _readings(answer: Any, expected: Any, any_order: bool) -> list[list[Pair]]:
    """Each fair way to pair the two up. Parts that make no single array each give a pair."""
    if not _has_parts(expected, any_order):
        if any_order:
            got, wanted = Labelled.of(answer), Labelled.of(expected).without_row_labels()
            return [[(got.arranged_like(wanted), wanted.values)]]
        readings, values = arrangements(answer, expected)
        return [[(got, values)] for got in readings]
    if (named := keyed(answer)) is not None:
        answer = in_order_of(list(expected), named) if isinstance(expected, Mapping) else list(named.values())
    wanted_parts = list(expected.values() if isinstance(expected, Mapping) else expected)
    if not (isinstance(answer, list | tuple) or isinstance(answer, np.ndarray) and answer.ndim):
        raise wrong_type(answer, "several parts")
    if len(answer) != len(wanted_parts):
        raise Malformed(
            f"has the wrong shape: it has too {'few' if len(answer) < len(wanted_parts) else 'many'} parts."
        )
    each_part = (_readings(*pair, any_order)[0] for pair in zip(answer, wanted_parts, strict=True))
    return [[pair for pairs in each_part for pair in pairs]]


def _has_parts(expected: Any, any_order: bool) -> bool:
    if not isinstance(expected, Mapping | tuple | list):
        return False
    with suppress(Malformed):
        is_table = Labelled.of(expected).values.ndim > 1
        return any_order and is_table and not isinstance(expected, list)
    return True


def _matched(pairs: list[Pair], agree: Agree) -> list[Pair]:
    """With the answer's components, which run along each part's first axis, in the order that fits best."""
    from scipy.optimize import linear_sum_assignment

    count = next((len(target) for _, target in pairs if target.ndim), 0)
    moves = [target.shape[:1] == (count,) and got.shape == target.shape for got, target in pairs]
    misses = np.zeros((count, count))
    for (got, target), is_moved in zip(pairs, moves, strict=True):
        for component in range(count if is_moved else 0):
            wrong = ~agree(np.broadcast_to(got[component], target.shape), target)
            misses[:, component] += wrong.reshape(count, -1).sum(axis=1)
    order = linear_sum_assignment(misses)[1]
    return [
        (got[order] if is_moved else got, target)
        for (got, target), is_moved in zip(pairs, moves, strict=True)
    ]


def _agree(got: np.ndarray, target: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    if got.shape != target.shape:
        return np.array(False)
    # What cancels to zero keeps an error on the scale of its neighbours.
    scale = np.abs(target[np.isfinite(target)]).max(initial=0) or 1
    return np.isclose(got, target, rtol=rtol, atol=atol + 1e-12 * scale, equal_nan=True)


def _difference(
    got: np.ndarray, target: np.ndarray, agree: np.ndarray, parts: Sequence[str], is_exact: bool
) -> str:
    if agree.all():
        return ""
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
    if is_exact and np.allclose(got, target, rtol=1e-3, atol=0):
        return "is near the right value, but not exact. Did you round, or approximate?"
    if parts and agree.shape == (len(parts),) and agree.any():
        return f"is right only in part: look again at its {' and '.join(np.array(parts)[~agree])}."
    return "is not right."


def _same(answer: Any, expected: Any) -> bool:
    if has_axes(expected) or has_axes(answer) and not isinstance(expected, Mapping | set | frozenset):
        try:
            readings, values = arrangements(answer, expected, numeric=False)
        except (Malformed, ValueError):  # NumPy's, for parts that make no array
            return False
        return any(_same(got, values) for got in readings)
    if has_axes(answer) and not isinstance(expected, Mapping):
        answer = answer.to_numpy().ravel()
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
    if isinstance(answer, list | tuple | Mapping) or hasattr(answer, "groups"):
        return False
    return bool(answer == expected or (answer != answer and expected != expected))
