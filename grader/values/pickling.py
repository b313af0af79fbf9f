"""The staff's functions on their way into a notebook's process. The judge itself unpickles nothing.

A function travels whole, so calling it there costs no round trip.
"""

import functools
import io
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from grader.values.codec import encode
from grader.values.flatten import flatten
from grader.values.simple import Function, Pickled

_GLOBAL_STREAM = getattr(np.random.random_sample, "__self__", None)
_CACHED = type(functools.cache(len))
_CONTAINERS = (list, dict, set, np.ndarray)


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, record_of: Callable[[Any], Function | Pickled | None]) -> None:
        super().__init__(file)
        self.record_of = record_of
        self.generators: dict[int, int] = {}

    def persistent_id(self, item: Any) -> tuple[str, Any] | None:
        """A random stream's state stays behind, or each call would repeat the same numbers."""
        if item is _GLOBAL_STREAM:
            return "global stream", None
        if isinstance(item, np.random.Generator):
            return "generator", self.generators.setdefault(id(item), len(self.generators))
        match self.record_of(item):
            case Function(handle):
                return "handle", handle
            case Pickled(content):
                return "pickled", content.tobytes()
        return None

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, _CACHED) and item.__module__ not in sys.modules.keys() - {"__main__"}:
            return functools.cache, (item.__wrapped__,)  # it would go by a name that means nothing there
        return super().reducer_override(item)


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, functions: list[Any]) -> None:
        super().__init__(io.BytesIO(content))
        self.functions = functions
        self.generators: dict[int, np.random.Generator] = {}

    def persistent_load(self, reference: tuple[str, Any]) -> Any:
        match reference:
            case "handle", handle:
                return self.functions[handle]
            case "pickled", content:
                return _Unpickler(content, []).load()
            case "generator", number:
                return self.generators.setdefault(number, np.random.default_rng(np.random.randint(2**31)))
        return _GLOBAL_STREAM


def dumps(item: Any, record_of: Callable[[Any], Function | Pickled | None] = lambda _: None) -> np.ndarray:
    """`record_of` recognises the stand-ins for functions that live elsewhere."""
    file = io.BytesIO()
    _Pickler(file, record_of).dump(item)
    return np.frombuffer(file.getvalue(), np.uint8)


def loads(content: np.ndarray, functions: list[Any]) -> Any:
    """`functions` are this process's own, by handle."""
    return _Unpickler(content.tobytes(), functions).load()


class Captured:
    """The plain variables that passed functions close over. A check may count their calls in one."""

    def __init__(self, passed: Iterable[Any], skip: Iterable[Any] = ()) -> None:
        self.seen = set(map(id, skip))
        self.places = {
            f"{number} {name}": (holder, name)
            for number, item in enumerate(passed)
            for holder, name in self._variables(item)
        }

    def _variables(self, item: Any) -> Iterator[tuple[CellType | dict[str, Any], str]]:
        item = item.func if isinstance(item, functools.partial) else item
        if not isinstance(item, FunctionType) or id(item) in self.seen:
            return
        self.seen.add(id(item))
        cells = zip(item.__closure__ or (), item.__code__.co_freevars, strict=True)
        shared = ((item.__globals__, name) for name in item.__code__.co_names if name in item.__globals__)
        variables: list[tuple[Any, str]] = [*cells, *shared]
        for holder, name in variables:
            value = _value(holder, name)
            if value is None or type(value) in (*_CONTAINERS, int, float, bool):
                yield holder, name
            elif getattr(value, "__module__", None) == item.__module__:
                yield from self._variables(value)

    def values(self) -> dict[str, Any]:
        return {key: flatten(_value(*place)) for key, place in self.places.items()}

    def changes_since(self, before: dict[str, Any]) -> dict[str, Any]:
        return {key: now for key, now in self.values().items() if encode(now) != encode(before[key])}

    def update(self, changes: dict[str, Any]) -> None:
        for key in changes.keys() & self.places.keys():
            (holder, name), new = self.places[key], changes[key]
            old = _value(holder, name)
            if type(old) is type(new) is list:
                old[:] = new
            elif type(old) is type(new) is np.ndarray and old.shape == new.shape:
                old[...] = new
            elif type(old) is type(new) and isinstance(old, dict | set):
                old.clear()
                old.update(new)
            elif isinstance(holder, CellType):
                holder.cell_contents = new
            else:
                holder[name] = new


def _value(holder: CellType | dict[str, Any], name: str) -> Any:
    try:
        return holder.cell_contents if isinstance(holder, CellType) else holder[name]
    except ValueError:  # the variable is not bound yet
        return None
