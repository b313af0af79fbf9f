"""Keep nbgrader's copies of times, extensions, doubts and penalties current, for its own tools to show.

Our own statuses never read these copies, so they are right without this.
"""

import sys
from itertools import chain

from nbgrader.api import Assignment, Comment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import Connection, event, func, select, update
from sqlalchemy.orm import Session

from grader.course.late_policy import LatePolicy
from grader.course.settings import CONFIG_FILE, Course
from grader.gradebook.database import open_gradebook, writing
from grader.gradebook.doubts import copy_doubts
from grader.gradebook.extensions import copy_extensions
from grader.gradebook.lateness import DueDates, late_by
from grader.gradebook.marks import record_nbgraders_marks
from grader.gradebook.nbgrader_tables import per_notebook, per_submission
from grader.gradebook.schema import MEMBERS, WORKS
from grader.util.errors import UserError
from grader.util.users import current_user

_watched: set[str] = set()


def sync_nbgrader(course: Course, lab_name: str) -> None:
    """For a command that only reads scores: the policy or a timestamp.txt may have been edited."""
    with writing(course) as connection:
        update_copies(course, connection, lab_name)


def update_copies(course: Course, connection: Connection, lab_name: str) -> None:
    dates = DueDates(course, connection, lab_name)
    members = select(MEMBERS.c.student, WORKS.c.folder).join(WORKS).where(MEMBERS.c.lab == lab_name)
    folders = {row.student: row.folder for row in connection.execute(members)}
    for student, submission in connection.execute(per_submission(lab_name, SubmittedAssignment.id)).all():
        time = dates.lateness(student, folders.get(student, student)).handed_in
        if time != dates.copied_times[student]:
            connection.execute(update(SubmittedAssignment).filter_by(id=submission).values(timestamp=time))
    copy_doubts(connection, lab_name)
    _copy_penalties(course, connection, lab_name)


def _copy_penalties(course: Course, connection: Connection, lab_name: str) -> None:
    dates, policy = DueDates(course, connection, lab_name), LatePolicy(course)
    copy_extensions(connection, lab_name, dates.due)
    copied = SubmittedNotebook.late_submission_penalty
    may_be_late = SubmittedAssignment.timestamp > dates.due if dates.due else False
    for student, notebook, before, score in connection.execute(
        per_notebook(lab_name, SubmittedNotebook.id, copied, func.coalesce(func.sum(Grade.score), 0.0))
        .outerjoin(SubmittedNotebook.grades)
        .where(copied.is_not(None) | may_be_late)
        .group_by(SubmittedNotebook.id, SubmittedAssignment.id)
    ).all():
        penalty = policy.penalty(student, score, late_by(dates.copied_times[student], dates.due_for(student)))
        if penalty != before:
            connection.execute(update(SubmittedNotebook).filter_by(id=notebook).values({copied: penalty}))


def follow_commits(course: Course) -> None:
    """From now on, a mark or flag that this process saves through nbgrader is recorded, and copies follow."""
    if course.db_url in _watched:
        return
    with open_gradebook(course):  # which makes our tables
        _watched.add(course.db_url)
    urls = {course.db_url, course.directory.db_url}

    @event.listens_for(Session, "after_flush")
    def note_changes(session: Session, _: object) -> None:
        kinds = (Grade, Comment, SubmittedNotebook, SubmittedAssignment, Assignment)
        changed = [row for row in chain(session.new, session.dirty) if isinstance(row, kinds)]
        if changed and session.get_bind().engine.url.render_as_string(hide_password=False) in urls:
            session.info.setdefault(course.db_url, []).extend(changed)

    @event.listens_for(Session, "before_commit")
    def follow(session: Session) -> None:
        session.flush()
        rows = [row for row in session.info.pop(course.db_url, []) if row in session]
        submissions = [row.notebook.assignment for row in rows if isinstance(row, Grade | Comment)]
        for each in set(submissions):
            record_nbgraders_marks(session.connection(), each.name, [each.student_id], current_user())
        for each in {row.assignment for row in rows if isinstance(row, SubmittedNotebook)}:  # by its flag
            copy_doubts(session.connection(), each.name, [each.student_id])
            submissions.append(each)
        owners = [row for row in [*submissions, *rows] if isinstance(row, SubmittedAssignment | Assignment)]
        for lab_name in {row.name for row in owners}:
            try:
                # Read again, since a server outlives edits to the policy.
                current = Course.open(course.root) if (course.root / CONFIG_FILE).is_file() else course
                _copy_penalties(current, session.connection(), lab_name)
            except UserError as error:
                # The TA's mark must be saved all the same; export stops at this error.
                print(f"Late penalties were not updated. {error}", file=sys.stderr)
