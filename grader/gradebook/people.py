"""A person as one file describes them, and the ways in which two descriptions can be compared."""

import re
from dataclasses import dataclass, field

from anyascii import anyascii

from grader.util.text import tidy

# The kinds of key, most trusted first. Above them all stands a key that holds for one lab only.
ROSTER, LMS, LOGIN, NUMBER, EMAIL = KINDS = ("roster", "lms", "login", "number", "email")
_FOR_LAB = "lab:"
_SUFFIX = re.compile(r", ?(?:Jr|Sr|II|III|IV)\b\.?")


@dataclass(eq=False)
class Person:
    keys: dict[str, str] = field(default_factory=dict)
    first_name: str = ""
    last_name: str = ""

    def __post_init__(self) -> None:
        self.keys = {kind: tidy(value) for kind, value in self.keys.items() if tidy(value)}
        self.first_name, self.last_name = tidy(self.first_name), tidy(self.last_name)

    @classmethod
    def named(cls, full_name: str, keys: dict[str, str]) -> "Person":
        """From `Last, First` or `First Last`."""
        suffixes = "".join(_SUFFIX.findall(full_name))
        full_name = _SUFFIX.sub("", full_name)
        if "," in full_name:
            last, _, first = full_name.partition(",")
        else:
            first, _, last = tidy(full_name).rpartition(" ")
        return cls(keys, first, last + suffixes)

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        return self.name or next(iter(self.keys.values()), "")

    @property
    def spellings(self) -> set[str]:
        """The name run together from each of its words on, since systems differ on which comes first."""
        words = name_words(self.name)
        return {"".join(words[start:] + words[:start]) for start in range(len(words))}

    def could_be_called(self, other: "Person") -> bool:
        """Whether the names share a word, or one is unknown."""
        mine, theirs = name_words(self.name), name_words(other.name)
        pairs = ((mine, "".join(theirs)), (theirs, "".join(mine)))
        return not (mine and theirs) or any(
            word in text for words, text in pairs for word in words if word[1:]
        )

    def differs(self, other: "Person", kinds: list[str]) -> bool:
        shared = (kind for kind in kinds if kind in self.keys and kind in other.keys)
        return any(plain_key(self.keys[kind]) != plain_key(other.keys[kind]) for kind in shared)


def lab_kind(lab_name: str) -> str:
    """The kind of Moodle's participant number and Canvas's anonymous id."""
    return f"{_FOR_LAB}{lab_name}"


def is_lab_kind(kind: str) -> bool:
    return kind.startswith(_FOR_LAB)


def plain_key(value: str) -> str:
    """Spreadsheets drop a number's leading zeros, and people vary the case."""
    return value.lstrip("0") if value.isdecimal() else value.casefold()


def name_words(name: str) -> list[str]:
    return re.sub(r"[^a-z0-9\s]", "", anyascii(name).lower()).split()
