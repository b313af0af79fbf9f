"""Join two records of one student, once a file shows that they are the same person."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

from nbgrader.api import SubmittedAssignment
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.locks import lab_lock
from grader.course.settings import Course
from grader.gradebook.extensions import transfer_extensions
from grader.gradebook.lateness import transfer_settlements
from grader.gradebook.people import Person
from grader.gradebook.students import Students
from grader.lms.filing import attempts_folder


def merge_doubles(
    course: Course, session: Session, students: Students, people: Sequence[Person], locked_lab: str = ""
) -> list[str]:
    """An id made up for want of a roster gives way to the real one, unless it has grades. Returns notes."""
    # Each commit would otherwise make the session forget, and load again, every student.
    session.expire_on_commit = False
    notes, labs, merged = [], course.labs(), set[str]()
    for person in people:
        holders = sorted(students.holders(person), key=students.is_made_up)
        if len(holders) != 2 or students.is_made_up(holders[0]) or not students.is_made_up(holders[1]):
            continue
        if not merged.isdisjoint(holders):
            continue
        real, made_up = (students.known[student] for student in holders)
        if real.differs(made_up, list(real.keys)) or not real.could_be_called(made_up):
            continue
        for kept, dropped in (holders, reversed(holders)):
            if _move_work(course, session, kept, dropped, labs, locked_lab):
                transfer_extensions(session.connection(), dropped, kept)
                transfer_settlements(session.connection(), dropped, kept)
                students.absorb(kept, dropped)
                session.commit()
                merged.update(holders)
                notes.append(
                    f"{dropped} is the same person as {students.describe(kept)}, and now has that id."
                )
                break
        else:
            both = " and ".join(map(students.describe, holders))
            notes.append(f"{both} are one person, but each has work of their own, so they stay apart.")
    if merged:
        students.reindex()
    return notes


def _move_work(
    course: Course, session: Session, kept: str, dropped: str, labs: list[str], locked_lab: str
) -> bool:
    moves = [
        (lab, source, target)
        for lab in labs
        for source, target in (
            (course.folder("submitted", lab, dropped), course.folder("submitted", lab, kept)),
            (attempts_folder(course, lab, dropped), attempts_folder(course, lab, kept)),
        )
        if source.exists()
    ]
    with ExitStack() as locks:
        for lab in {lab for lab, _, _ in moves} - {locked_lab}:
            locks.enter_context(lab_lock(course, lab))
        graded = session.scalar(select(SubmittedAssignment.id).filter_by(student_id=dropped).limit(1))
        if graded or any(target.exists() for _, _, target in moves):
            return False
        for _, source, target in moves:
            os.renames(source, target)
    return True
