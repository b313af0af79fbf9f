"""Read numbers or labels out of whatever container an answer came in.

A value that is not of the kind asked for raises `Malformed`, whose text ends a sentence that begins
with the answer's name. It never quotes an expected value, or a size that a hidden input decides.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from grader.checks.core import Mistake, current
from grader.values import Opaque
from grader.values.calls import StandIn
from grader.values.simple import is_instance

_KINDS = {str: "text", set: "a set, which has no order", dict: "a dict", complex: "a complex number"}
_TYPE_NAMES = (
    "int float bool list tuple ndarray function DataFrame Series DataArray Dataset DataTree InferenceData "
    "Figure Topics Model Generator rv_continuous_frozen rv_discrete_frozen TensorVariable"
)
_USUAL_TYPES = set(_TYPE_NAMES.split())


class Malformed(Exception):
    """An answer of the wrong type or shape."""


def subject(what: str = "") -> str:
    """How a message names the answer."""
    return what[:1].upper() + what[1:] if what else current().subject


@contextmanager
def reading(what: str = "", mistakes: Iterable[Mistake] | None = None) -> Iterator[None]:
    """Record `Malformed` as a failed expectation, and leave the block."""
    try:
        yield
    except Malformed as error:
        current().record(f"{subject(what)} {error}", dict.fromkeys(mistakes or (), False))


def is_frame(value: Any) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def has_axes(value: Any) -> bool:
    """A series, a frame or a DataArray."""
    return (
        is_frame(value) or is_instance(value, "pandas", "Series") or is_instance(value, "xarray", "DataArray")
    )


def unlabelled(value: Any) -> Any:
    return value.to_numpy() if has_axes(value) else value


def numbers(value: Any) -> np.ndarray:
    """Floats, with no axis of length one: a column, a row and a list are the same answer."""
    value = unlabelled(value)
    if isinstance(value, np.ndarray) and value.dtype.kind not in "biufc":
        if value.dtype.kind in "mM":
            raise wrong_type("", "numbers")
        return numbers(value.tolist())
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float, bool}:
        parts = [numbers(item) if not isinstance(item, int | float) else item for item in value]
        if len(set(map(np.shape, parts))) > 1:
            raise Malformed("has the wrong shape: its parts differ in length.")
        value = parts
    elif not isinstance(value, list | tuple | int | float | np.ndarray | np.generic):
        raise wrong_type(value, "numbers")
    elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "c":
        raise wrong_type(1j, "real numbers")
    try:
        return np.asarray(value, dtype=float).squeeze()
    except OverflowError:
        raise Malformed("holds a number that is too large.") from None
    except ValueError:
        raise Malformed("has the wrong shape.") from None


def finite(array: np.ndarray) -> np.ndarray:
    if np.isnan(array).any():
        raise Malformed("holds NaN. Look for 0/0, or the root or logarithm of a negative number.")
    if np.isinf(array).any():
        raise Malformed("holds an infinite value. Look for an overflow or a division by zero.")
    return array


def labels(value: Any) -> np.ndarray:
    """A flat sequence of text or numbers."""
    value = unlabelled(value)
    value = value[()] if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple | np.ndarray):
        raise wrong_type(value, "a sequence of labels")
    items = [_unwrapped(item) for item in (_unwrapped(value) if _nested(value) else value)]
    if not all(isinstance(item, str | int | float) for item in items):
        raise Malformed("has the wrong shape or type: it should be a flat sequence of labels.")
    return np.array(items, dtype=object)


def _nested(value: Any) -> bool:
    return len(value) == 1 and isinstance(_unwrapped(value), list | tuple)


def _unwrapped(value: Any) -> Any:
    value = unlabelled(value)
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return _unwrapped(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value


def keyed(value: Any) -> Mapping[Any, Any] | None:
    """A dict, a series or a Dataset by its labels, and a frame by its columns unless it has only one."""
    if is_frame(value) and value.shape[1] == 1:
        value = value.iloc[:, 0]
    if is_frame(value) or is_instance(value, "pandas", "Series"):
        return dict(value.items())
    return value if isinstance(value, Mapping) else None


def wrong_type(value: Any, wanted: str) -> Malformed:
    if value is None:
        return Malformed(f"has None where there should be {wanted}. Is a `return` missing?")
    name = value.type_name if isinstance(value, Opaque) else type(value).__name__
    name = "function" if isinstance(value, StandIn) else name
    may_name = name in _USUAL_TYPES or (name.isidentifier() and current().may_quote_answer)
    kind = _KINDS.get(type(value)) or (f"an object of type `{name}`" if may_name else "an object")
    return Malformed(f"has the wrong type: it has {kind} where there should be {wanted}.")


def with_figures(problem: str, figures: str, may_quote: bool = False) -> str:
    """The end of a sentence, with `figures` that come from the answer only where that is safe."""
    return f"{problem}: {figures}." if may_quote or current().may_quote_answer else f"{problem}."
