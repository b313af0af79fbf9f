"""The conditions that a lab is graded under, as plain data that can travel to another machine."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.course.settings import Course
from grader.course.starter import package_modules
from grader.model.lab import Lab
from grader.model.limits import Limits
from grader.util.digests import digest, file_digest

_STEPS = "source source_with_tests solution release submitted autograded feedback"


@dataclass(frozen=True)
class Conditions:
    limits: Limits
    seed: int = 0
    false_failure_rate: float = 1e-4
    unconfined: bool = False
    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()

    @classmethod
    def of(cls, course: Course, lab: Lab) -> "Conditions":
        settings = course.settings
        steps = [course.root / getattr(course.directory, f"{step}_directory") for step in _STEPS.split()]
        exchange = course.config.Exchange.get("root", "/usr/local/share/nbgrader/exchange")
        hidden = [
            course.root,
            *steps,
            lab.folder,
            course.db_url.removeprefix("sqlite:///"),
            course.root / exchange,
        ]
        readable = [course.root / os.path.expanduser(path) for path in settings.readable]
        return cls(
            course.limits(lab.name),
            settings.seed,
            settings.false_failure_rate,
            settings.unconfined,
            tuple(map(str, readable)),
            tuple(map(str, hidden)),
        )


@cache
def package_set() -> str:
    """Changes when Python or any installed package does."""
    folders = [Path(entry) for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
    installed = {path.name for folder in folders for path in folder.glob("*-info")}
    return digest(sys.version, sorted(installed))


@cache
def grader_version() -> str:
    """Changes with this package's own code, which decides scores as much as the master does."""
    return digest([file_digest(path) for path in package_modules()])


def folder_states(paths: Iterable[str]) -> str:
    """Changes when a file there does, or may no longer be read. They may be too large to hash."""
    states = []
    for root in paths:
        files = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
        for path in (root, *sorted(files)):
            with suppress(OSError):
                status = os.stat(path)
                states.append((path, status.st_size, status.st_ctime_ns))
    return digest(states)
