"""Scores in doubt: points lost or earned, perhaps not by the student's answer, before anyone has looked.

nbgrader's tables hold no score for them, and say that a mark is needed, until the review is settled.
"""

from collections.abc import Iterator
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Connection, update

from grader.gradebook.nbgrader_tables import Only, per_notebook, per_student
from grader.gradebook.works import read_works
from grader.model.notes import NoteKind
from grader.model.results import BLANK, CellKey, Result


class SuspectScore(NamedTuple):
    student: str
    key: CellKey
    score: float
    row: str  # of nbgrader's `grade` table
    copied: float | None
    is_marked: bool


def is_suspect(result: Result) -> bool:
    # Which of several versions counts has no bearing on how its checks went.
    return any(kind is not NoteKind.SEVERAL_VERSIONS for kind, _ in result.review_reasons)


def is_in_doubt(result: Result, key: CellKey, score: float | None, most: float) -> bool:
    """While the work awaits review. Unproven points cast no doubt on what other cells lost."""
    if score is None:
        return False
    if (NoteKind.POINTS_UNPROVEN, "/".join(key)) in result.review_reasons:
        return True
    kinds = {kind for kind, _ in result.review_reasons}
    return score < most and bool(kinds - {NoteKind.SEVERAL_VERSIONS, NoteKind.POINTS_UNPROVEN})


def flagged_students(connection: Connection, lab_name: str, students: Only = None) -> set[str]:
    flags = per_notebook(lab_name, students=students).where(api.SubmittedNotebook.flagged)
    return set(connection.scalars(flags))


def suspect_scores(connection: Connection, lab_name: str, students: Only = None) -> Iterator[SuspectScore]:
    """The automatic scores that are in doubt for as long as their student's flag is up."""
    works = read_works(connection, lab_name, students)
    results = {student: work.result for student, work in works.items() if is_suspect(work.result)}
    grade = api.Grade
    columns = grade.id, grade.max_score, grade.auto_score, grade.manual_score
    for student, notebook, cell, row, most, copied, mark in connection.execute(
        per_student(grade, lab_name, *columns, students=results)
    ).all():
        result, key = results[student], (notebook, cell)
        is_blank = not result.failure and result.answers.get(key) == BLANK
        score = result.verdicts[key].score(most) if key in result.verdicts else 0.0 if is_blank else None
        if score is not None and is_in_doubt(result, key, score, most):
            yield SuspectScore(student, key, score, row, copied, mark is not None)


def copy_doubts(connection: Connection, lab_name: str, students: Only = None) -> None:
    """Call this once a result is stored or a flag has changed."""
    flagged = flagged_students(connection, lab_name, students)
    for each in suspect_scores(connection, lab_name, students):
        in_doubt = each.student in flagged
        if in_doubt != (each.copied is None):
            values = {"auto_score": None if in_doubt else each.score}
            values |= {} if each.is_marked else {"needs_manual_grade": in_doubt}
            connection.execute(update(api.Grade).filter_by(id=each.row).values(values))
