"""Read numbers or labels out of whatever container an answer came in.

A value that is not of the kind asked for raises `Malformed`, whose text ends a sentence that begins
with the answer's name. It never quotes an expected value, or a size that a hidden input decides.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from grader.checks.core import Mistake, current
from grader.values import Opaque, Table

_KINDS = {str: "text", set: "a set, which has no order", dict: "a dict", complex: "a complex number"}
_USUAL_TYPES = {"int", "float", "bool", "list", "tuple", "ndarray", "function", "Function", "Table", "Figure"}
_USUAL_TYPES |= {
    "Draws",
    "Topics",
    "Generator",
    "rv_continuous_frozen",
    "rv_discrete_frozen",
    "TensorVariable",
}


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


def numbers(value: Any) -> np.ndarray:
    """Floats, with no axis of length one: a column, a row and a list are the same answer."""
    if isinstance(value, Table):
        value = numbers(list(value.columns.values())).T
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
    if isinstance(value, Table):
        value = list(value.columns.values())
    if not isinstance(value, list | tuple | np.ndarray):
        raise wrong_type(value, "a sequence of labels")
    items = [_unwrapped(item) for item in (_unwrapped(value) if _nested(value) else value)]
    if not all(isinstance(item, str | int | float) for item in items):
        raise Malformed("has the wrong shape or type: it should be a flat sequence of labels.")
    return np.array(items, dtype=object)


def _nested(value: Any) -> bool:
    return len(value) == 1 and isinstance(_unwrapped(value), list | tuple)


def _unwrapped(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return _unwrapped(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value


def keyed(value: Any) -> Mapping[Any, Any] | None:
    """A dict, or a frame of one row or one column, by its labels."""
    if isinstance(value, Table) and len(value.columns) == 1:
        return dict(zip(map(_hashable, value.index), *value.columns.values(), strict=True))
    if isinstance(value, Table):
        return value.columns
    return value if isinstance(value, dict) else None


def _hashable(label: Any) -> Any:
    return label if isinstance(label, str | int | float) else repr(label)


def wrong_type(value: Any, wanted: str) -> Malformed:
    if value is None:
        return Malformed(f"has None where there should be {wanted}. Is a `return` missing?")
    name = value.type_name if isinstance(value, Opaque) else type(value).__name__
    may_name = name in _USUAL_TYPES or (name.isidentifier() and current().may_quote_answer)
    kind = _KINDS.get(type(value)) or (f"an object of type `{name}`" if may_name else "an object")
    return Malformed(f"has the wrong type: it has {kind} where there should be {wanted}.")


def quoting(problem: str, figures: str) -> str:
    """The end of a sentence, with `figures` that come from the answer only where that is safe."""
    return f"{problem}: {figures}." if current().may_quote_answer else f"{problem}."
