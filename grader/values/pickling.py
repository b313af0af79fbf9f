"""The staff's functions on their way into a notebook's process. The judge itself unpickles nothing.

A function travels whole, so calling it there costs no round trip.
"""

import dis
import functools
import io
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from types import CellType, CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from grader.values.codec import encode
from grader.values.flatten import flatten
from grader.values.simple import Function, Pickled

_GLOBAL_STREAM = getattr(np.random.random_sample, "__self__", None)
_CACHED = type(functools.cache(len))
_PLAIN = (list, dict, set, np.ndarray, int, float, bool)
_MUTATORS = ("append", "extend", "add", "update", "setdefault")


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
    """The enclosing variables that passed functions write to. A check may count their calls in one.

    A student's process can set these as it likes, so those that a function only reads are not among them.
    """

    def __init__(self, passed: Iterable[Any], skip: Iterable[Any] = ()) -> None:
        self.seen = set(map(id, skip))
        self.cells = {
            f"{number} {name}": cell
            for number, item in enumerate(passed)
            for name, cell in self._written(item)
        }

    def _written(self, item: Any) -> Iterator[tuple[str, CellType]]:
        item = item.func if isinstance(item, functools.partial) else item
        if not isinstance(item, FunctionType) or id(item) in self.seen:
            return
        self.seen.add(id(item))
        written = _names_written(item.__code__)
        for name, cell in zip(item.__code__.co_freevars, item.__closure__ or (), strict=True):
            value = _value(cell)
            if name in written and (value is None or type(value) in _PLAIN):
                yield name, cell
            elif getattr(value, "__module__", None) == item.__module__:
                yield from self._written(value)

    def values(self) -> dict[str, Any]:
        return {key: flatten(_value(cell)) for key, cell in self.cells.items()}

    def changes_since(self, before: dict[str, Any]) -> dict[str, Any]:
        return {key: now for key, now in self.values().items() if encode(now) != encode(before[key])}

    def update(self, changes: dict[str, Any]) -> None:
        for key in changes.keys() & self.cells.keys():
            old, new = _value(self.cells[key]), changes[key]
            if type(old) is type(new) is list:
                old[:] = new
            else:
                self.cells[key].cell_contents = new


def _names_written(code: CodeType) -> set[str]:
    """As in `count += 1`, `seen.append(x)` or `seen[x] = y`."""

    def start(step: dis.Instruction) -> object:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    steps = list(dis.get_instructions(code))
    stores = {start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    return {
        step.argval
        for step, following in pairwise(steps)
        if step.opname == "STORE_DEREF"
        or (step.opname == "LOAD_DEREF" and (following.argval in _MUTATORS or start(step) in stores))
    }


def _value(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # the variable is not bound yet
        return None
