"""What every source of submissions is read into."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path, PurePosixPath

from grader.gradebook.people import Person
from grader.util.archives import Entry


@dataclass(frozen=True)
class Context:
    lab_name: str
    notebooks: frozenset[str]  # the lab's own, with .ipynb
    zone: tzinfo | None = None  # of times that name none
    worksheet: Path | None = None


@dataclass(eq=False)
class Attempt:
    person: Person  # the same object in all attempts of one person
    files: dict[PurePosixPath, Entry] = field(default_factory=dict)
    time: datetime | None = None  # naive UTC
    order: int = 0  # these four are described at `Receipt`
    time_unknown: bool = False
    marked_late: bool = False
    prefix: str = ""
    cover: dict[PurePosixPath, Entry] = field(default_factory=dict)  # the LMS's own files, which may change


@dataclass
class Download:
    source: str
    attempts: list[Attempt] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # file, reason
    notes: list[str] = field(default_factory=list)

    def reject(self, entry: Entry, reason: str = "") -> None:
        self.unplaced.append(
            (str(entry.path), reason or f"it is not named as {self.source} names a submission")
        )

    def add(self, attempt: Attempt, name: PurePosixPath | str, entry: Entry) -> None:
        name = PurePosixPath(name)
        if ".." in name.parts or not name.parts:
            self.reject(entry, "it has no name of its own")
        elif name in attempt.files:
            self.reject(entry, f"the same attempt has another file called {name}")
        else:
            attempt.files[name] = entry

    def side_by_side(
        self, entries: list[Entry], pattern: re.Pattern[str]
    ) -> list[tuple[Entry, re.Match[str]]]:
        """For an LMS that uses no folders. Files deeper down were unpacked from a student's own zip."""
        named = [(entry, pattern.fullmatch(entry.path.name)) for entry in entries]
        depth = min((len(entry.path.parts) for entry, found in named if found), default=0)
        kept = []
        for entry, found in named:
            if found and len(entry.path.parts) == depth:
                kept.append((entry, found))
            else:
                self.reject(entry)
        return kept
