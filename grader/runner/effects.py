"""Whether a test has changed anything that a later cell could notice. In doubt, it has."""

import builtins
import inspect
import logging
import os
import pickle
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any, cast

from grader.runner import authors, seeding

ANY_NAME = "*"  # among the later names, it stands for all
_HISTORY = re.compile(r"_{1,3}|_i{1,3}|_i?\d+")  # which every cell changes
_MACHINERY = {
    "__builtins__",
    "__spec__",
    "__loader__",
    "__dataclass_fields__",
    "__dataclass_params__",
    "_abc_impl",
}


class State:
    """All that `source` can reach, and what the names in `later_names` are bound to."""

    def __init__(self, shell: Any, source: str, later_names: list[str], folder: str) -> None:
        namespace = self.namespace = shell.user_ns
        self.context, self.later_names, self.folder = shell.context, later_names, folder
        words = set(re.findall(r"\w+", source))
        # A module that the source imports need not have a name here yet.
        self.reached = [place[name] for place in (namespace, sys.modules) for name in words if name in place]
        self.modules = set(sys.modules)
        self.bound = self._bindings()
        self.contents = self._contents()

    def has_changed(self) -> bool:
        now = self._bindings()
        if now.keys() != self.bound.keys() or any(now[name] is not self.bound[name] for name in now):
            return True
        if any(_is_in_folder(name, self.folder) for name in sys.modules.keys() - self.modules):
            return True
        return self.contents is None or self.contents != self._contents()

    def _bindings(self) -> dict[str, object]:
        names = [*self.later_names, *vars(builtins)]  # any code may rely on a builtin
        if ANY_NAME in names:
            names = list(self.namespace)
        return {
            name: self.namespace[name]
            for name in names
            if name in self.namespace and not _HISTORY.fullmatch(name)
        }

    def _contents(self) -> int | None:
        pickler = _Hasher(self.folder)
        # NumPy and decimal keep their settings in context variables.
        settings = sorted(map(repr, self.context.values())), os.getcwd(), dict(os.environ), sys.path
        try:
            with _without_warnings():
                pickler.dump([self.reached, seeding.global_state(), settings, _log_levels()])
        except Exception:  # such as a generator, whose state cannot be seen
            return None
        return pickler.sink.checksum


@contextmanager
def _without_warnings() -> Iterator[None]:
    """`catch_warnings` would make Python forget which warnings it has already shown."""
    filters = cast(list[object], warnings.filters)
    filters.insert(0, ignore := ("ignore", None, Warning, None, 0))
    try:
        yield
    finally:
        filters.remove(ignore)


class _Sink:
    checksum = 0

    def write(self, data: Any) -> None:
        self.checksum = zlib.crc32(
            data.raw() if isinstance(data, pickle.PickleBuffer) else data, self.checksum
        )


class _Hasher(pickle.Pickler):
    """Pickle would only name functions, classes and modules. This looks inside the notebook's own."""

    def __init__(self, folder: str) -> None:
        self.sink, self.folder = _Sink(), folder
        super().__init__(self.sink, protocol=5)

    def reducer_override(self, value: Any) -> Any:
        if inspect.isfunction(value) and self._is_local(value.__module__, value.__code__):
            used = {
                name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__
            }
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            state: Any = [value.__defaults__, value.__kwdefaults__, vars(value), cells, used]
        elif inspect.ismodule(value) or inspect.isclass(value):
            is_local = self._is_local(value.__name__ if inspect.ismodule(value) else value.__module__)
            if inspect.isclass(value) and not is_local:
                return NotImplemented
            state = [each for name, each in vars(value).items() if is_local and name not in _MACHINERY]
            state += getattr(value, "__bases__", ())
        elif isinstance(value, property):
            state = [value.fget, value.fset]
        elif hasattr(type(value), "cache_info"):
            is_local = self._is_local(value.__module__)
            state = [value.__wrapped__, tuple(value.cache_info()) if is_local else None]
        elif isinstance(value, staticmethod | classmethod):
            state = [value.__wrapped__]
        elif inspect.isfunction(value) or inspect.isdatadescriptor(value):
            state = [getattr(value, "__wrapped__", None)]
        else:
            return NotImplemented
        return int, (id(value),), state  # the state comes last, so it may refer to its owner

    def _is_local(self, module: str | None, code: CodeType | None = None) -> bool:
        is_own = module == "__main__" or _is_in_folder(module or "", self.folder)
        return is_own or bool(code and authors.author_of(code))


def _is_in_folder(module: str, folder: str) -> bool:
    return str(getattr(sys.modules.get(module), "__file__", None)).startswith(folder)


def _log_levels() -> dict[str, int]:
    """Pickle only names a logger."""
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {each.name: each.level for each in loggers if isinstance(each, logging.Logger) and each.level}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
