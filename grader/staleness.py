"""Whose stored result is out of date, and why. Content decides, never a file's date."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from grader.autograded import GradedFolder
from grader.conditions import Setup, grader_version, package_set
from grader.course import PRACTICE_PREFIX, Course
from grader.deadlines import read_timestamp
from grader.digests import digest
from grader.errors import UserError
from grader.lab import Lab
from grader.receipts import TIMESTAMP_FILE
from grader.submission import submission_digest
from grader.tables import Record

Basis = dict[str, str]  # a hash of each thing that a result depends on
ONLY_THE_MASTER = "changed master"


class HandedIn(NamedTuple):
    time: datetime | None
    is_clear: bool = True


def handed_in(course: Course, lab: Lab, student: str) -> HandedIn:
    path = course.folder("submitted", lab.name, student) / TIMESTAMP_FILE
    try:
        return HandedIn(None if path.is_symlink() else read_timestamp(path, course))
    except (UserError, OSError):
        return HandedIn(None, is_clear=False)


def current_bases(
    course: Course, lab: Lab, setup: Setup, students: Collection[str] | None
) -> dict[str, Basis]:
    """Of `students`, or of everyone who handed in."""
    everyone = course.submitters(lab.name)
    for student in students or ():
        if student not in everyone:
            aside = " The practice class is set aside." if student.startswith(PRACTICE_PREFIX) else ""
            folder = course.folder("submitted", lab.name, student)
            raise UserError(f"{folder}: nothing to grade.{aside} Check the id.")
    shared = {
        "master": lab.digest,
        "seed": str(setup.seed),
        "settings": digest(setup.limits, setup.false_failure_rate, course.settings.readable),
        "packages": digest(package_set(), grader_version()),
    }
    return {
        student: {
            "submission": submission_digest(
                course.folder("submitted", lab.name, student), course.directory.ignore
            ),
            # A new time changes only the penalty, but an unclear one is a note on the result.
            "timestamp": "" if handed_in(course, lab, student).is_clear else "unclear",
            **shared,
        }
        for student in students or everyone
    }


def why_stale(record: Record | None, basis: Basis, folder: GradedFolder) -> str:
    """Empty if `record` is up to date."""
    if record is None:
        return "first grading"
    if different := [part for part, now in basis.items() if record.basis.get(part, "") != now]:
        return f"changed {', '.join(different)}"
    if record.has_grader_error:
        return "earlier grader error"
    return "" if folder.is_finished(record.notebooks) else "unfinished files"
