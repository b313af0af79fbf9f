"""When a check raises on an answer but not on the key, how the two differ in type, shape or labels."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, has_axes, is_frame, numbers
from grader.checks.fits import is_xarray_fit
from grader.values.simple import is_instance

Received = list[tuple[str, Any]]  # see `CallClient.received`

_ARRAY, _NUMBER = "an array or a list", "a single number"


def conversions(theirs: Received, keys: Received) -> dict[int, Callable[[Any], Any]]:
    """For each value that holds numbers of the key's shape, but in another container."""
    found: dict[int, Callable[[Any], Any]] = {}
    for place, ((_, value), (_, wanted)) in enumerate(zip(theirs, keys, strict=False)):
        is_plain = _kind(wanted) in (_ARRAY, _NUMBER) and not isinstance(wanted, list | tuple)
        is_alike = type(value) is type(wanted) and is_plain and np.shape(value) == np.shape(wanted)
        if is_plain and not is_alike and _shape(wanted) is not None and _shape(value) == _shape(wanted):
            found[place] = partial(_like, wanted)
    return found


def _like(wanted: Any, value: Any) -> Any:
    if _shape(value) != _shape(wanted):
        return value
    array = numbers(value).reshape(np.shape(wanted))
    is_whole = np.asarray(wanted).dtype.kind in "iu" and (array == array.round()).all()
    return (array.astype(int) if is_whole else array)[()]


def difference(theirs: Received, keys: Received) -> str:
    """About the latest value that differs. It names no size and no label, which hidden inputs may decide."""
    for (name, value), (_, wanted) in reversed(list(zip(theirs, keys, strict=False))):
        if problem := _difference(value, wanted):
            is_result = any(callable(each) and known == name for known, each in keys)
            return f"{'The result of ' * is_result}`{name}` {problem}"
    return ""


def _difference(value: Any, wanted: Any) -> str:
    kind, asked = _kind(value), _kind(wanted)
    if value is None is not wanted:
        return f"is None where there should be {asked}. Is a `return` missing?"
    if kind != asked and not (asked == _ARRAY and has_axes(value)):
        return f"has the wrong type or shape: it is {kind}, and should be {asked}."
    if missing := _labels(wanted) - _labels(value):
        return f"lacks {'a label' if len(missing) == 1 else 'labels'} that the exercise asks for."
    if _shape(wanted) is not None:
        if _shape(value) is None:
            return "has the wrong type or shape: it should hold only numbers, in rows of one length."
        return "has the wrong shape." if _shape(value) != _shape(wanted) else ""
    if isinstance(wanted, dict):
        return next(filter(None, (_difference(value[key], wanted[key]) for key in wanted)), "")
    if isinstance(wanted, list | tuple) and isinstance(value, list | tuple):
        parts = filter(None, map(_difference, value, wanted))
        return next(parts, "has too many or too few parts." if len(value) != len(wanted) else "")
    return ""


def _kind(value: Any) -> str:
    kinds = {
        _NUMBER: isinstance(value, Number) or isinstance(value, np.ndarray) and not value.ndim,
        _ARRAY: isinstance(value, list | tuple | np.ndarray),
        "text": isinstance(value, str),
        "a set": isinstance(value, set),
        "a dict": isinstance(value, dict),
        "a data frame": is_frame(value),
        "a series": is_instance(value, "pandas", "Series"),
        "a DataArray": has_axes(value),
        "a sampler's result": is_xarray_fit(value) and hasattr(value, "posterior"),
        "a Dataset": is_xarray_fit(value),
        "a function": callable(value),
        "a SciPy distribution": hasattr(value, "rvs"),
    }
    return next((kind for kind, holds in kinds.items() if holds), "another kind of object")


def _shape(value: Any) -> tuple[int, ...] | None:
    try:
        return numbers(value).shape
    except Malformed:
        return None


def _labels(value: Any) -> set[Any]:
    if is_xarray_fit(value):
        group = getattr(value, "posterior", value)
        return {*value, *group.data_vars, *group.dims}
    if is_instance(value, "xarray", "DataArray"):
        return {
            *value.dims,
            *(label for index in value.indexes.values() for label in index if isinstance(label, str)),
        }
    if has_axes(value):
        return {
            (number, label)
            for number, axis in enumerate(value.axes)
            for label in axis
            if isinstance(label, str)
        }
    return set(value) if isinstance(value, Mapping) else set()
