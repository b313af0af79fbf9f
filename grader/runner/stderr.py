"""In nbgrader a test can fail by writing to stderr. Here that counts only where the lab's code does it."""

import functools
import inspect
import sys
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

from grader.runner.authors import author_of
from grader.values.messages import Author, Raised, Reply

_WARNINGS = ("warnings", "_py_warnings")
_UNITTEST_REPORTS = ("unittest.runner", "unittest.result")


@dataclass
class Written:
    by_lab: bool = False
    by_library: bool = False

    def applied_to(self, reply: Reply) -> Reply:
        if self.by_lab and not reply.error:
            return replace(reply, value=None, error=Raised("AssertionError", "the test reported a failure"))
        return reply


_written: Written | None = None


def install() -> None:
    """unittest reports on stderr whether it failed or not, so its result decides."""
    run = unittest.TextTestRunner.run

    @functools.wraps(run)
    def run_and_note(runner: Any, test: Any) -> Any:
        result = run(runner, test)
        if runner.stream.stream is sys.stderr and not result.wasSuccessful():
            note_write(inspect.currentframe())
        return result

    unittest.TextTestRunner.run = run_and_note  # type: ignore[method-assign,assignment]


@contextmanager
def watching() -> Iterator[Written]:
    global _written
    _written = Written()
    try:
        yield _written
    finally:
        _written = None


def note_write(frame: FrameType | None) -> None:
    """The writer is the nearest caller outside the standard library, unless an answer called it."""
    if _written is None or _written.by_lab:
        return
    writer = None
    while frame := frame and frame.f_back:
        module, author = str(frame.f_globals.get("__name__")), author_of(frame.f_code)
        if author is Author.STUDENT or module in _WARNINGS or (module in _UNITTEST_REPORTS and not writer):
            return
        if writer is None and (author or module.partition(".")[0] not in sys.stdlib_module_names):
            writer = "lab" if author else "library"
    _written.by_lab |= writer == "lab"
    _written.by_library |= writer == "library"
