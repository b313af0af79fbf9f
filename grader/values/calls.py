"""Both ends of "read this variable" and "call this function".

The judge and a live notebook use the same two classes, so a check sees the same values in both.
"""

import random
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from grader.model.verdicts import AnswerFailed
from grader.values.flatten import TooLarge, flatten
from grader.values.messages import Ask, CallFunction, Raised, ReadVariable, Reply, Request
from grader.values.simple import Function, Table, is_instance


class Undefined(Exception):
    """The notebook has no variable of that name."""


class CallServer:
    """The notebook's end."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.functions: list[Callable[..., Any]] = []
        # Reading uses up a generator, and two checks may read the same name.
        self.drained: dict[int, tuple[Any, Any]] = {}

    def answer(self, request: Request) -> Reply:
        assert isinstance(request, ReadVariable | CallFunction)
        try:
            return Reply(self.read(request.name) if isinstance(request, ReadVariable) else self.call(request))
        except (TooLarge, Undefined) as error:
            return Reply(error=Raised(type(error).__name__))
        except BaseException as error:
            frames = "".join(traceback.format_exception(error, limit=-3))
            return Reply(error=Raised.of(error, traceback=frames))

    def read(self, name: str) -> Any:
        if name not in self.namespace:
            raise Undefined
        value = self.namespace[name]
        if id(value) in self.drained:
            return self.drained[id(value)][1]
        plain = flatten(value, self.keep)
        if isinstance(value, Iterator):
            self.drained[id(value)] = (value, plain)
        return plain

    def call(self, request: CallFunction) -> Any:
        arguments = {slot: _revive(value) for slot, value in request.arguments.items()}
        arguments |= {slot: np.random.default_rng(seed) for slot, seed in request.generators.items()}
        positional = [arguments.pop(slot) for slot in range(request.positional)]
        with _global_streams(request.seed):
            return flatten(self.functions[request.handle](*positional, **arguments), self.keep)

    def keep(self, function: Callable[..., Any]) -> Function:
        self.functions.append(function)
        return Function(len(self.functions) - 1)


def number_of(value: Any) -> bool | float | None:
    """What a cell ended in, if that can mean points."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if is_instance(value, "pytest", "ExitCode"):
        return value == 0
    if is_instance(value, "doctest", "TestResults"):
        return not value.failed
    if isinstance(value, Enum):
        return None
    return float(max(min(value, 1e300), -1e300)) if issubclass(type(value), Real) else None


def _revive(value: Any) -> Any:
    if isinstance(value, Table):
        import pandas as pd

        return pd.DataFrame(value.columns, index=value.index)
    return value


@contextmanager
def _global_streams(seed: int) -> Iterator[None]:
    """Seed a function that ignores its `rng`, and leave the notebook's own streams as they were."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class CallClient:
    """The check's end. `send` delivers a request to an `CallServer` and returns the reply."""

    def __init__(self, send: Ask, rng: np.random.Generator) -> None:
        self.send = send
        self.rng = rng
        self.has_called = False

    def read(self, name: str) -> Any:
        return self.ask(name, ReadVariable(name))

    def ask(self, name: str, request: Request) -> Any:
        reply = self.send(request)
        if reply.error:
            raise AnswerFailed(explain(name, reply.error), reply.error.traceback)
        return self.bind(name, reply.value)

    def bind(self, name: str, value: Any) -> Any:
        if not isinstance(value, Function):
            return value

        def call(*positional: Any, **named: Any) -> Any:
            slots: dict[Any, Any] = dict(enumerate(positional)) | named
            # A generator crosses as a seed drawn from it, so passing it twice gives two streams.
            seeds = {
                slot: int(argument.integers(2**63))
                for slot, argument in slots.items()
                if isinstance(argument, np.random.Generator)
            }
            arguments = flatten({slot: slots[slot] for slot in slots if slot not in seeds})
            request = CallFunction(
                value.handle, len(positional), arguments, seeds, int(self.rng.integers(2**32))
            )
            self.has_called = True
            return self.ask(name, request)

        call.__name__ = name
        return call


def explain(name: str, raised: Raised) -> str:
    """An exception's own text is left out, as it may quote the hidden inputs."""
    error, missing = _identifier(raised.name), _identifier(raised.subject)
    match error:
        case Undefined.__name__:
            return f"`{name}` is not defined at this point. Is its cell answered, and does it run?"
        case "NotImplementedError":
            return f"`{name}` is not answered yet."
        case TooLarge.__name__:
            return f"`{name}` gave a value that is too large or too deeply nested to check."
        case "NameError" if missing:
            return f"`{name}` uses `{missing}`, which is not defined at this point."
    return f"`{name}` raised {error or 'an error'}."


def _identifier(text: str) -> str:
    return text if text.isidentifier() and len(text) <= 60 else ""
