"""Line an answer up with what is expected: by label where both have labels, and else by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, has_axes, is_frame, numbers

WRONG_LABELS = "does not have the keys or labels that were asked for."


@dataclass(frozen=True)
class Axis:
    labels: Sequence[Any] | None = None
    is_automatic: bool = True  # nobody chose these labels, so they never rule out matching by position

    @classmethod
    def of(cls, labels: Any, may_be_automatic: bool = False) -> "Axis":
        exact = list(labels)
        if may_be_automatic and exact == list(range(len(exact))):
            return cls(list(map(_spelling, exact)))
        distinct = (each for each in (list(map(_spelling, exact)), exact) if len(set(each)) == len(exact))
        found = next(distinct, None)
        return cls(found, found is None)

    def order_like(self, other: "Axis") -> list[int] | None:
        """Where each of `other`'s labels is, if the two have the same ones."""
        if self.labels is None or other.labels is None or set(self.labels) != set(other.labels):
            return None
        places = {label: place for place, label in enumerate(self.labels)}
        return [places[label] for label in other.labels]

    def conflicts_with(self, other: "Axis") -> bool:
        return not (self.is_automatic or other.is_automatic) and self.order_like(other) is None


def _spelling(label: Any) -> Any:
    """The same for 1, 1.0 and "1", for "Fair" and "fair", and for 0.3 and 0.1 + 0.2."""
    if isinstance(label, tuple):
        return tuple(map(_spelling, label))
    return f"{label:.12g}" if isinstance(label, float) else str(label).strip().casefold()


@dataclass(frozen=True)
class Labelled:
    """An array with no axis of length one."""

    values: np.ndarray
    axes: Sequence[Axis]
    dims: Sequence[Any] = ()  # xarray's names for the axes

    @classmethod
    def of(cls, value: Any, numeric: bool = True) -> "Labelled":
        if isinstance(value, Mapping):
            return cls._stacked(list(value.values()), Axis.of(value), numeric)
        if isinstance(value, list | tuple) and any(
            has_axes(item) or isinstance(item, Mapping) for item in value
        ):
            return cls._stacked(value, Axis(), numeric)
        if not has_axes(value):
            array = numbers(value) if numeric else np.array(value, object).squeeze()
            return cls(array, [Axis()] * array.ndim)
        value = _text_as_labels(value) if numeric and is_frame(value) else value
        dims = getattr(type(value), "dims", None) and value.dims
        indexes = [value.get_index(dim) for dim in dims] if dims is not None else value.axes
        kept = [place for place, length in enumerate(value.shape) if length != 1]
        array = numbers(value) if numeric else value.to_numpy().astype(object).squeeze()
        axes = [Axis.of(indexes[place], may_be_automatic=True) for place in kept]
        return cls(array, axes, [dims[place] for place in kept] if dims else ())

    @classmethod
    def _stacked(cls, items: Sequence[Any], axis: Axis, numeric: bool) -> "Labelled":
        if all(isinstance(item, Real) for item in items):
            return cls(numbers(items), [axis] * (len(items) != 1))
        first, *rest = (cls.of(item, numeric) for item in items)
        arrays = [first.values, *(each.arranged_like(first) for each in rest)]
        if len({array.shape for array in arrays}) > 1:
            raise Malformed("has the wrong shape: its parts differ in length.")
        return cls(np.stack(arrays), [axis, *first.axes]) if rest else first

    def without_row_labels(self) -> "Labelled":
        return replace(self, axes=[Axis(), *self.axes[1:]][: self.values.ndim])

    def arranged_like(self, other: "Labelled") -> np.ndarray:
        """In `other`'s order. Values of another shape come back as they are."""
        if self.values.ndim != other.values.ndim or not self.axes:
            return self.values
        places = max(self._transpositions(other), key=lambda places: self._matches(places, other))
        values = self.values.transpose(places)
        for number, (place, wanted) in enumerate(zip(places, other.axes, strict=True)):
            if (order := self.axes[place].order_like(wanted)) is not None:
                values = values.take(order, axis=number)
            elif self.axes[place].conflicts_with(wanted):
                raise Malformed(WRONG_LABELS)
        return values

    def _transpositions(self, other: "Labelled") -> list[tuple[int, ...]]:
        if self.dims and set(self.dims) == set(other.dims):
            return [tuple(map(self.dims.index, other.dims))]
        places = range(self.values.ndim)
        return list(permutations(places)) if len(places) <= 4 else [tuple(places)]

    def _matches(self, places: tuple[int, ...], other: "Labelled") -> int:
        pairs = zip((self.axes[place] for place in places), other.axes, strict=True)
        return sum(not ours.is_automatic and ours.order_like(theirs) is not None for ours, theirs in pairs)


def _text_as_labels(frame: Any) -> Any:
    """A table may name its rows in a column, as after `reset_index`."""
    text = [name for name, column in frame.items() if all(isinstance(item, str) for item in column)]
    is_usable = len(frame) and frame.columns.is_unique and 0 < len(text) < frame.shape[1]
    return frame.set_index(text) if is_usable else frame


def arrangements(answer: Any, expected: Any, numeric: bool = True) -> tuple[list[np.ndarray], np.ndarray]:
    """Each fair reading of `answer` in the order of `expected`, and the values of `expected`."""
    names = list(expected.index.names) if hasattr(type(expected), "iloc") else []
    if is_frame(answer) and names and set(names) < set(answer.columns):
        answer = answer.set_index(names)
    got, wanted = Labelled.of(answer, numeric), Labelled.of(expected, numeric)
    readings = [got.arranged_like(wanted)]
    # Sorted rows may keep their old numbers.
    if is_frame(expected) and wanted.values.ndim == 2 and wanted.axes[0].is_automatic:
        readings.append(got.arranged_like(wanted.without_row_labels()))
    return readings, wanted.values


def in_order_of(labels: Sequence[Any], named: Mapping[Any, Any]) -> list[Any]:
    order = Axis.of(named).order_like(Axis.of(labels))
    if order is None:
        raise Malformed(WRONG_LABELS)
    values = list(named.values())
    return [values[place] for place in order]
