"""Whether a test has changed anything that a later cell could notice. In doubt, it has."""

import inspect
import os
import pickle
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from types import CodeType
from typing import Any

from grader.runner import authors, seeding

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
        self.reached = [namespace[name] for name in set(re.findall(r"\w+", source)) if name in namespace]
        self.bound = self._bindings()
        self.contents = self._contents()

    def has_changed(self) -> bool:
        rebound = any(now is not before for now, before in zip(self._bindings(), self.bound, strict=True))
        return rebound or self.contents is None or self.contents != self._contents()

    def _bindings(self) -> list[object]:
        return [self.namespace.get(name, self) for name in self.later_names]

    def _contents(self) -> int | None:
        pickler = _Hasher(self.folder)
        # NumPy and decimal keep their settings in context variables.
        settings = sorted(map(repr, self.context.values())), os.getcwd(), dict(os.environ), sys.path
        try:
            with warnings.catch_warnings(action="ignore"):
                pickler.dump([self.reached, seeding.global_state(), settings])
        except Exception:  # such as a generator, whose state cannot be seen
            return None
        return pickler.sink.checksum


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
        elif hasattr(type(value), "cache_info") or isinstance(value, staticmethod | classmethod):
            state = [value.__wrapped__]
        elif inspect.isfunction(value) or inspect.isdatadescriptor(value):
            state = [getattr(value, "__wrapped__", None)]
        else:
            return NotImplemented
        return int, (id(value),), state  # the state comes last, so it may refer to its owner

    def _is_local(self, module: str | None, code: CodeType | None = None) -> bool:
        file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
        return module == "__main__" or file.startswith(self.folder) or bool(code and authors.author_of(code))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
