"""Whose stored result is out of date, and why. Content decides, never a file's date."""

from collections.abc import Collection

from grader.course.settings import PRACTICE_PREFIX, Course
from grader.engine.conditions import Conditions, grader_version, package_set
from grader.gradebook.schema import Record
from grader.grading.folders import GradedFolder
from grader.model.lab import Lab
from grader.submissions.gathering import submission_digest
from grader.util.digests import digest
from grader.util.errors import UserError

Basis = dict[str, str]  # a hash of each thing that a result depends on
ONLY_THE_MASTER = "changed master"


def current_bases(
    course: Course, lab: Lab, setup: Conditions, students: Collection[str] | None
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
    ignore = course.directory.ignore
    folders = {student: course.folder("submitted", lab.name, student) for student in students or everyone}
    return {
        student: {"submission": submission_digest(path, ignore), **shared}
        for student, path in folders.items()
    }


def why_stale(record: Record | None, basis: Basis, folder: GradedFolder) -> str:
    """Empty if `record` is up to date."""
    if record is None:
        return "first grading"
    if different := [part for part, now in basis.items() if record.basis.get(part) != now]:
        return f"changed {', '.join(different)}"
    if record.has_grader_error:
        return "earlier grader error"
    return "" if folder.is_finished(record.notebooks) else "unfinished files"
