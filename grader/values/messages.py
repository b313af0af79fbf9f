"""All that the judge and a student's process say to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, get_origin, get_type_hints

from grader.model.limits import Stop
from grader.values.codec import BadMessage, decode, encode

Output = dict[str, Any]  # in nbformat's shape
MAX_TEXT = 2000  # characters in each part of an error


@dataclass(frozen=True)
class Start:
    """The first request."""

    seed: int
    figures: bool  # whether to draw them


@dataclass(frozen=True)
class RunCell:
    source: str
    number: int  # among the code cells, from 1
    is_test: bool = False  # of plain asserts, whose text no later cell may find


@dataclass(frozen=True)
class ReadVariable:
    name: str


@dataclass(frozen=True)
class CallFunction:
    handle: int
    positional: int  # how many of the arguments are
    arguments: dict[Any, Any]  # by position or keyword
    generators: dict[Any, int]  # the seed of each argument that is a NumPy Generator
    seed: int  # for the global streams


@dataclass(frozen=True)
class Raised:
    """An exception in the student's process."""

    name: str
    text: str = ""
    subject: str = ""  # the name, module or file that was missing
    line: int | None = None  # of the cell
    traceback: str = ""
    errno: int | None = None

    @classmethod
    def of(cls, error: BaseException, line: int | None = None, traceback: str = "") -> "Raised":
        try:
            text = str(error)[:MAX_TEXT]
        except Exception:
            text = ""
        subject, errno = error.name or "" if isinstance(error, NameError | ImportError) else "", None
        if isinstance(error, OSError):
            subject, errno = error.filename or text, error.errno if isinstance(error.errno, int) else None
        return cls(type(error).__name__, text, str(subject)[:MAX_TEXT], line, traceback[-MAX_TEXT:], errno)

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.name, self.text)))


@dataclass(frozen=True)
class Reply:
    value: Any = None  # what was read or returned; or the number that a cell ended in
    error: Raised | None = None
    outputs: list[Any] = field(default_factory=list)
    stopped: Stop | None = None  # only the grader's side sets this

    @property
    def failed(self) -> bool:
        return bool(self.error or self.stopped)


Request = RunCell | ReadVariable | CallFunction
Ask = Callable[[Request], Reply]  # delivers a request, and returns the reply
Message = TypeVar("Message")
_KINDS = {kind.__name__: kind for kind in (Start, RunCell, ReadVariable, CallFunction, Raised, Reply)}


def pack(message: Start | Request | Reply) -> bytes:
    return encode(to_plain(message))


def unpack(data: bytes, expected: type[Message]) -> Message:
    """Raises BadMessage unless every field has its declared type. The sender may be anyone."""
    return from_plain(decode(data), expected)


def to_plain(message: Any) -> list[Any]:
    values = (getattr(message, each.name) for each in fields(message))
    return [
        type(message).__name__,
        *(to_plain(each) if isinstance(each, Raised) else each for each in values),
    ]


def from_plain(plain: Any, expected: Any) -> Any:
    try:
        name, *values = plain
        kind = _KINDS[name]
        given = dict(zip(_field_types(kind), values, strict=True))
        if kind is Reply:
            given["error"] = None if given["error"] is None else from_plain(given["error"], Raised)
            given["stopped"] = None if given["stopped"] is None else Stop(given["stopped"])
        typed = all(isinstance(given[name], wanted) for name, wanted in _field_types(kind).items())
    except (TypeError, ValueError, KeyError) as error:
        raise BadMessage(type(error).__name__) from error
    if not (typed and issubclass(kind, expected)):
        raise BadMessage("wrong type")
    if kind is Raised:
        given = {name: each[:MAX_TEXT] if isinstance(each, str) else each for name, each in given.items()}
    return kind(**given)


@cache
def _field_types(kind: type) -> dict[str, Any]:
    plain = {Any: object}
    return {
        name: get_origin(hint) if get_origin(hint) in (list, dict) else plain.get(hint, hint)
        for name, hint in get_type_hints(kind).items()
    }
