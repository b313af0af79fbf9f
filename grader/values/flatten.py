"""Any Python object to plain data, whatever container the student chose."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import fields
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from grader.values.codec import LIBRARY_RECORDS, MAX_BYTES, MAX_DEPTH, RECORDS
from grader.values.simple import Opaque

MAX_ITEMS = 2_000_000
_MAX_BITS = 10_000


class TooLarge(Exception):
    """A value beyond the limits on items, bytes or nesting."""


def flatten(value: Any, keep: Callable[[Any], Any] | None = None) -> Any:
    """Copy `value` into built-in types, so that no method of the student's takes part in a check.

    `keep` gives the record for an object with no plain form, or None to leave it `Opaque`.
    """
    return _Flattener(keep).plain(value, 0)


def _are_plain_numbers(items: list[Any]) -> bool:
    """Long lists of draws or labels are, and need no look at each item."""
    kinds = set(map(type, items))
    return kinds == {float} or (kinds == {int} and max(map(int.bit_length, items)) <= _MAX_BITS)


class _Flattener:
    def __init__(self, keep: Callable[[Any], Any] | None) -> None:
        self.keep = keep
        self.items_left = MAX_ITEMS
        self.bytes_left = MAX_BYTES // 2

    def plain(self, value: Any, depth: int) -> Any:
        self.count(1, depth)
        if value is None or type(value) in (float, bool):
            return value
        if isinstance(value, str):
            self.charge(len(value) * 6)  # JSON spells a character in up to six bytes
            return str.__str__(value)
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return float(value) if value.dtype.kind == "f" else value.item()
        if isinstance(value, Integral):
            if int(value).bit_length() > _MAX_BITS:
                raise TooLarge
            return int(value)
        if isinstance(value, Real | Decimal):
            return float(value)
        if isinstance(value, complex):
            return complex(value)
        if isinstance(value, np.ndarray):
            return self.array(value, depth)
        if isinstance(value, list | tuple):
            return tuple(self.items(value, depth)) if isinstance(value, tuple) else self.items(value, depth)
        return self.other(value, depth)

    def items(self, value: Iterable[Any], depth: int) -> list[Any]:
        if type(value) in (list, tuple) and _are_plain_numbers(numbers := list(value)):
            self.count(len(numbers), depth + 1)
            return numbers
        return [self.plain(item, depth + 1) for item in value]

    def other(self, value: Any, depth: int) -> Any:
        value = next((record for kind in LIBRARY_RECORDS if (record := kind.of(value)) is not None), value)
        if isinstance(value, RECORDS):
            return type(value)(*(self.plain(getattr(value, each.name), depth + 1) for each in fields(value)))
        if isinstance(value, Mapping):
            return {self.key(key, depth): self.plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, Set):
            return {self.key(key, depth) for key in value}
        if hasattr(type(value), "__array__") and not isinstance(value, np.generic):
            return self.array(np.asarray(value), depth)
        if isinstance(value, Iterable) and not callable(value):
            return self.items(value, depth)
        return (self.keep and self.keep(value)) or Opaque(type(value).__name__[:100])

    def key(self, value: Any, depth: int) -> Any:
        key = self.plain(value, depth + 1)
        try:
            hash(key)
        except TypeError:
            return repr(key)
        return key

    def array(self, array: np.ndarray, depth: int) -> Any:
        self.charge(array.nbytes)
        if array.dtype.kind in "mM":
            return array.astype(f"{array.dtype.kind}8[us]")
        if array.dtype.kind not in "biufc":
            return self.plain(array.tolist(), depth + 1)
        widest = {"f": np.float64, "c": np.complex128}.get(array.dtype.kind)
        dtype = np.dtype(widest) if array.dtype.char in "gG" else array.dtype.newbyteorder("=")
        return np.array(array, dtype=dtype)

    def count(self, items: int, depth: int) -> None:
        self.items_left -= items
        if self.items_left < 0 or depth > MAX_DEPTH // 2:
            raise TooLarge

    def charge(self, size: int) -> None:
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise TooLarge
