"""Send nbgrader's commands and formgrader's buttons to `grader`."""

import subprocess
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback

from grader.course.settings import CONFIG_FILE, Course
from grader.gradebook.submitters import submitters
from grader.util.errors import UserError

_PLACES = ["root", "directory_structure"]
_PLACES += [f"{step}_directory" for step in ("source", "release", "submitted", "autograded", "feedback")]


class Route(Exporter):
    """As a converter's `exporter_class`, replaces the converter's whole run by a `grader` command."""

    command: str


class Release(Route):
    command = "release"


class Grade(Route):
    command = "grade"


class Feedback(Route):
    command = "feedback"


class Collect(ExchangeCollect):
    def start(self) -> None:
        _run(self, ExchangeError, "collect", *(["--before-due"] if self.before_duedate else []))


class PublishFeedback(ExchangeReleaseFeedback):
    def start(self) -> None:
        _run(self, ExchangeError, "feedback", "--publish")


def _start(converter: BaseConverter) -> None:
    route = converter.exporter_class
    if issubclass(route, Route):
        options = ["--force"] if route is Grade and converter.force else []
        _run(converter, NbGraderException, route.command, *options)
    else:
        _stock_start(converter)


# nbgrader's hooks all come after it has deleted earlier results and parsed the notebook, so `start` itself is
# wrapped. A converter that no setting gives a Route runs as before.
_stock_start = BaseConverter.start
BaseConverter.start = _start


def _run(step: Any, failure: type[Exception], command: str, *options: str) -> None:
    try:
        folder, course = course_of(step)
        for lab in _matching(course.labs(), step.coursedir.assignment_id, "lab"):
            arguments = [command, *options]
            if command in ("grade", "feedback") and step.coursedir.student_id not in ("*", ""):
                students = _matching(submitters(course, lab), step.coursedir.student_id, "submission of")
                arguments += [f"--student={student}" for student in students]
            _call(step, folder, [*arguments, "--", lab])
    except UserError as error:
        step.log.error("%s", error)
        raise failure(str(error)) from None


def _call(step: Any, folder: Path, arguments: list[str]) -> None:
    # Formgrader shows the log in a dialog. At a terminal, the command shows its own progress.
    output = subprocess.PIPE if isinstance(step.parent, NbGraderAPI) else None
    command = [sys.executable, "-P", "-m", "grader", *arguments]
    done = subprocess.run(command, cwd=folder, stdout=output, stderr=output, text=True)
    if output:
        step.log.info("%s", f"{done.stdout}\n{done.stderr}".strip())
    if done.returncode:
        raise UserError(f"`grader {arguments[0]}` left work undone. Its output above says what to do next.")


def course_of(step: Any) -> tuple[Path, Course]:
    """The folder in which `grader` sees the course that nbgrader was asked about."""
    asked = step.coursedir
    for folder in (Path.cwd(), Path(asked.root)):
        course = Course.open(folder)
        places = (getattr(course.directory, name) == getattr(asked, name) for name in _PLACES)
        if all(places) and course.db_url == replace(course, directory=asked).db_url:
            return folder, course
    raise UserError(f"This course takes its folders and gradebook from {CONFIG_FILE} alone. Set them there.")


def _matching(names: list[str], pattern: str, kind: str) -> list[str]:
    found = [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]
    if not found:
        raise UserError(f"There is no {kind} {pattern!r}. Check the spelling.")
    return found
