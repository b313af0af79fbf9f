"""Whose stored result is out of date, and why. Content decides, never a file's date."""

from collections.abc import Collection
from dataclasses import asdict

from grader.course.settings import Course
from grader.engine.conditions import Conditions, folder_states, grader_version, package_set
from grader.gradebook.history import Reason
from grader.gradebook.submitters import submitters
from grader.gradebook.works import Inputs, Work
from grader.grading.folders import GradedFolder
from grader.model.lab import Lab
from grader.submissions.gathering import submission_digest
from grader.util.digests import digest
from grader.util.errors import UserError


def current_inputs(
    course: Course, lab: Lab, conditions: Conditions, students: Collection[str] | None
) -> dict[str, Inputs]:
    """Of `students`, or of everyone who handed in."""
    everyone = submitters(course, lab.name)
    folders = {student: course.folder("submitted", lab.name, student) for student in students or everyone}
    for student in folders.keys() - set(everyone):
        set_aside = student in course.students_in("submitted", lab.name) and student not in course.excluded
        aside = " The practice class is set aside." if set_aside else ""
        raise UserError(f"{folders[student]}: nothing to grade.{aside} Check the id.")
    shared = {
        "master": lab.digest,
        "seed": str(conditions.seed),
        "settings": digest(
            conditions.limits, conditions.false_failure_rate, folder_states(conditions.readable)
        ),
        "packages": digest(package_set(), grader_version()),
    }
    ignore = course.directory.ignore
    return {student: Inputs(submission_digest(path, ignore), **shared) for student, path in folders.items()}


def why_stale(work: Work | None, inputs: Inputs, folder: GradedFolder) -> list[Reason]:
    """Empty if `work` is up to date."""
    if work is None or work.inputs is None:
        return [Reason.FIRST]
    before = asdict(work.inputs)
    if changed := [Reason(name) for name, now in asdict(inputs).items() if before[name] != now]:
        return changed
    if work.result.has_grader_error:
        return [Reason.GRADER_ERROR]
    return [] if folder.is_finished(work.result) else [Reason.UNFINISHED]
