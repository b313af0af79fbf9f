"""All that the judge and a student's process say to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import StrEnum, auto
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from grader.model.limits import Stop
from grader.values.codec import BadMessage, decode, encode

Output = dict[str, Any]  # in nbformat's shape
MAX_TEXT = 2000  # characters in each part of an error


class Author(StrEnum):
    """Whose code a cell or a module is."""

    STUDENT = auto()
    LAB = auto()
    TEST = auto()  # the lab's too, but its outcome is a verdict


class Sign(StrEnum):
    """Why a plain test's outcome may say nothing about the answer."""

    SHELL_CHANGED = auto()
    TOOL_REPLACED = auto()
    EQUALS_ANYTHING = auto()
    NOTHING_ASSERTED = auto()
    LIBRARY_STDERR = auto()


@dataclass(frozen=True)
class Start:
    """The first request."""

    seed: int
    figures: bool  # whether to draw them
    lab_modules: list[str] = field(default_factory=list)  # file names in the notebook's folder
    student_modules: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RunCell:
    source: str
    author: Author = Author.STUDENT
    tools: list[str] = field(default_factory=list)  # dotted names that a test trusts, such as np.allclose
    is_shown: bool = True  # if not, its figures need no drawing
    later_names: list[str] | None = None  # that later cells use, if its side effects are to be reported


@dataclass(frozen=True)
class ReadFiles:
    names: list[str]


@dataclass(frozen=True)
class ReadVariable:
    name: str
    portable: bool = False  # its functions come pickled, to be called in other processes


@dataclass(frozen=True)
class CallFunction:
    function: Any  # a `Function`, or one of those `Passed`
    positional: int  # how many of the arguments are
    arguments: dict[Any, Any]  # by position or keyword
    generators: dict[Any, int]  # the seed of each argument that is a NumPy Generator
    seed: int  # for the global streams
    passed: Any = None  # the pickled list of all that has no plain form


@dataclass(frozen=True)
class Snapshot:
    """Keep a paused copy of the process, for a `Rewind` to this point."""


@dataclass(frozen=True)
class Rewind:
    """Go on as after the first `position` visible requests. All later replies may hold hidden material."""

    position: int
    keep_effects: bool  # of the hidden work so far


@dataclass(frozen=True)
class Resume:
    """The paused copy with this number answers from now on, or with None, the original again."""

    snapshot: int | None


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
    signs: list[Any] = field(default_factory=list)  # each is a `Sign`, and may go on with a name
    has_side_effects: bool = False  # the cell changed something that a later one may notice
    captured: dict[str, Any] = field(default_factory=dict)  # what a passed function changed: see `Captured`

    @property
    def failed(self) -> bool:
        return bool(self.error or self.stopped)


Request = RunCell | ReadVariable | CallFunction | ReadFiles | Snapshot | Rewind | Resume
Ask = Callable[[Request], Reply]  # delivers a request, and returns the reply
Message = TypeVar("Message")
_KINDS = {kind.__name__: kind for kind in (Start, *get_args(Request), Raised, Reply)}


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
        elif kind is RunCell:
            given["author"] = Author(given["author"])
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
    plain = {Any: object, list[str] | None: list | None}
    return {
        name: get_origin(hint) if get_origin(hint) in (list, dict) else plain.get(hint, hint)
        for name, hint in get_type_hints(kind).items()
    }
