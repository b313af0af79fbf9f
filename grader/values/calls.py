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

from grader.model.verdicts import AnswerFailed, BadCheck
from grader.values import pickling
from grader.values.flatten import TooLarge, flatten
from grader.values.messages import Ask, CallFunction, Raised, ReadVariable, Reply, Request
from grader.values.rebuild import Reference, rebuild
from grader.values.simple import Function, Opaque, Passed, Pickled, is_instance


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
            return Reply(self.read(request)) if isinstance(request, ReadVariable) else self.call(request)
        except (TooLarge, Undefined) as error:
            return Reply(error=Raised(type(error).__name__))
        except BaseException as error:
            frames = "".join(traceback.format_exception(error, limit=-3))
            return Reply(error=Raised.of(error, traceback=frames))

    def read(self, request: ReadVariable) -> Any:
        if request.name not in self.namespace:
            raise Undefined
        value = self.namespace[request.name]
        if id(value) in self.drained:
            return self.drained[id(value)][1]
        plain = flatten(value, _pickled if request.portable else self.keep)
        if isinstance(value, Iterator):
            self.drained[id(value)] = (value, plain)
        return plain

    def call(self, request: CallFunction) -> Reply:
        def resolve(record: Any) -> Any:
            return passed[record.position] if isinstance(record, Passed) else self.functions[record.handle]

        with _global_streams(request.seed):
            passed = [] if request.passed is None else pickling.loads(request.passed, self.functions)
            function, arguments = rebuild([request.function, request.arguments], resolve)
            arguments |= {slot: np.random.default_rng(seed) for slot, seed in request.generators.items()}
            positional = [arguments.pop(slot) for slot in range(request.positional)]
            captured = pickling.Captured(passed, skip=[function, *self.functions])
            before = captured.values()
            keep = _pickled if isinstance(request.function, Passed) else self.keep
            result = flatten(function(*positional, **arguments), keep)
        return Reply(result, captured=captured.changes_since(before))

    def keep(self, item: Any) -> Function | None:
        if not callable(item):
            return None
        self.functions.append(item)
        return Function(len(self.functions) - 1)


def _pickled(item: Any) -> Pickled | None:
    return Pickled(pickling.dumps(item)) if callable(item) else None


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


class StandIn:
    """A notebook's function, as a check holds it."""

    def __init__(self, client: "CallClient", name: str, record: Function | Pickled) -> None:
        self.client, self.__name__, self.record = client, name, record

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        return self.client.call(self, positional, named)


class CallClient:
    """The check's end. `send` delivers a request to a `CallServer` and returns the reply."""

    def __init__(self, send: Ask, rng: np.random.Generator, is_key: bool = False) -> None:
        self.send, self.rng, self.is_key = send, rng, is_key
        self.calls, self.is_waiting = 0, False
        self.received: list[tuple[str, Any]] = []  # each value, after the name that gave it
        self.conversions: dict[int, Callable[[Any], Any]] = {}  # by place among those

    def read(self, name: str) -> Any:
        return self._value(name, self._ask(ReadVariable(name, portable=self.is_key)))

    def call(self, function: StandIn, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        slots: dict[Any, Any] = dict(enumerate(positional)) | named
        # A generator crosses as a seed drawn from it, so passing it twice gives two streams.
        seeds = {
            slot: int(argument.integers(2**63))
            for slot, argument in slots.items()
            if isinstance(argument, np.random.Generator)
        }
        passed: list[Any] = []

        def keep(item: Any) -> Function | Passed:
            if isinstance(record := self._record_of(item), Function):
                return record
            passed.append(item)
            return Passed(len(passed) - 1)

        callee, arguments = flatten([function, {s: slots[s] for s in slots if s not in seeds}], keep)
        pickled = pickling.dumps(passed, self._record_of) if passed else None
        seed = int(self.rng.integers(2**32))
        self.calls += 1
        reply = self._ask(CallFunction(callee, len(positional), arguments, seeds, seed, pickled))
        pickling.Captured(passed).update(reply.captured)
        return self._value(function.__name__, reply)

    def _ask(self, request: Request) -> Reply:
        self.is_waiting = True
        reply = self.send(request)
        self.is_waiting = False
        return reply

    def _record_of(self, item: Any) -> Function | Pickled | None:
        if not isinstance(item, StandIn):
            return None
        if isinstance(item.record, Function) and item.client is not self:
            raise BadCheck(
                f"A student's function cannot be passed to the key. Pass the key's `{item.__name__}`."
            )
        return item.record

    def _value(self, name: str, reply: Reply) -> Any:
        def resolve(record: Reference) -> Any:
            # A pickle from a student must never be passed on to the key's process.
            if isinstance(record, Function | Pickled) and isinstance(record, Pickled) == self.is_key:
                return StandIn(self, name, record)
            return Opaque("function")

        if self.is_key and reply.failed:
            cause = reply.error or f"it was stopped at the {reply.stopped} limit"
            raise BadCheck(f"The key's `{name}` cannot serve as a reference: {cause}")
        if reply.error:
            raise AnswerFailed(explain(name, reply.error), reply.error.traceback)
        value = rebuild(reply.value, resolve)
        if convert := self.conversions.get(len(self.received)):
            value = convert(value)
        self.received.append((name, value))
        return value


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
