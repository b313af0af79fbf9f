"""The late policy, and penalties that follow the current marks, due date and extensions."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nbgrader.api import Assignment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import event, func, select, update
from sqlalchemy.orm import Session
from traitlets import Float, TraitError, Unicode
from traitlets.config import Configurable

from grader.course.receipts import TIMESTAMP_FILE, TIMESTAMP_FORMAT, read_receipt
from grader.course.settings import CONFIG_FILE, Course
from grader.gradebook.extensions import sync_extensions
from grader.model.notes import Note, NoteKind
from grader.util.errors import UserError
from grader.util.times import YEARS, find_zone, parse_time

Rule = Callable[[str, float, float], float | None]  # student, score, seconds late -> points off


class Deadlines(Configurable):
    """`c.Deadlines.*` in nbgrader_config.py; docs/deadlines.md explains each."""

    timezone = Unicode("").tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)
    percent_per_day = Float(0, min=0, max=100).tag(config=True)
    max_percent = Float(100, min=0, max=100).tag(config=True)

    @classmethod
    def of(cls, course: Course) -> "Deadlines":
        known = cls.class_trait_names(config=True)
        if unknown := set(course.config.Deadlines) - set(known):
            setting = f"c.Deadlines.{min(unknown)}"
            raise UserError(f"{CONFIG_FILE}: there is no setting {setting}. Use one of: {', '.join(known)}.")
        try:
            return cls(config=course.config)
        except TraitError as error:
            raise UserError(f"{CONFIG_FILE}: {error} Correct that setting.") from error

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        if seconds_late <= 60 * self.grace_minutes:
            return None
        days = math.ceil(seconds_late / timedelta(days=1).total_seconds())
        return round(score * min(days * self.percent_per_day, self.max_percent) / 100, 9)


def course_zone(course: Course) -> tzinfo | None:
    config = course.config
    name = (
        Deadlines.of(course).timezone or config.Exchange.get("timezone") or config.NbGraderAPI.get("timezone")
    )
    try:
        return find_zone(name) if name else None
    except UserError as error:
        raise UserError(f"{CONFIG_FILE}: {error} Set that as c.Deadlines.timezone.") from error


def read_timestamp(path: Path, course: Course | None = None) -> datetime | None:
    """None if the file is missing or empty. Given the course, its zone's abbreviations are understood."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1000).strip()
    except FileNotFoundError:
        return None
    try:
        return parse_timestamp(text, course) if text else None
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_timestamp(text: str, course: Course | None) -> datetime:
    """A time as nbgrader writes it, which is in UTC where it names no zone."""
    with suppress(ValueError):  # the usual form, which a class has a thousand of
        if (time := datetime.strptime(text, TIMESTAMP_FORMAT)).year in YEARS:
            return time
    return parse_time(text, course_zone(course) if course else None, unzoned=UTC)


def describe_policy(course: Course) -> str:
    policy = Deadlines.of(course)
    if _uses_plugin(course):
        return "nbgrader's late plug-in sets the penalty."
    if not policy.percent_per_day:
        return f"Late work loses nothing, as {CONFIG_FILE} sets no c.Deadlines.percent_per_day."
    grace = f", after {policy.grace_minutes:g} minutes of grace" if policy.grace_minutes else ""
    rate, cap = policy.percent_per_day, policy.max_percent
    return f"Each day begun costs {rate:g}% of the score, up to {cap:g}%{grace}."


def due_date(session: Session, lab_name: str) -> datetime | None:
    return session.scalar(select(Assignment.duedate).filter_by(name=lab_name))


def refresh_penalties(course: Course, gradebook: Gradebook, lab_name: str) -> None:
    """Brings the gradebook's times, extensions and penalties up to date, and commits."""
    _record_times(course, gradebook.db(), lab_name)
    _refresh(course, gradebook.db(), lab_name)
    gradebook.db.commit()


def _record_times(course: Course, session: Session, lab_name: str) -> None:
    """A corrected timestamp.txt counts at once, with no need to run the notebook again."""
    submission = SubmittedAssignment
    rows = select(submission.id, submission.student_id, submission.timestamp).join(Assignment)
    changed = []
    for key, student, before in session.execute(rows.where(Assignment.name == lab_name)).all():
        path = course.folder("submitted", lab_name, student) / TIMESTAMP_FILE
        with suppress(UserError, OSError):  # an unclear time is put under review
            time = read_timestamp(path, course) if path.parent.is_dir() and not path.is_symlink() else before
            if time != before:
                changed.append({"id": key, "timestamp": time})
    if changed:
        session.execute(update(submission), changed)


class HandedIn(NamedTuple):
    time: datetime | None
    is_clear: bool = True


def handed_in(course: Course, lab_name: str, student: str) -> HandedIn:
    path = course.folder("submitted", lab_name, student) / TIMESTAMP_FILE
    try:
        return HandedIn(None if path.is_symlink() else read_timestamp(path, course))
    except (UserError, OSError):
        return HandedIn(None, is_clear=False)


def late_notes(course: Course, lab_name: str) -> dict[str, Note]:
    """Work that may be late but has no time. It needs review where the answer could change its score."""
    notes, doubtful = {}, {}
    for student in course.submitters(lab_name):
        try:
            receipt = read_receipt(course.folder("submitted", lab_name, student))
        except UserError:
            notes[student] = Note(
                NoteKind.LATENESS_UNKNOWN, "The record of when this was handed in is damaged.", review=True
            )
            continue
        if receipt and receipt.doubt and not receipt.settled:
            doubtful[student] = receipt
    penalised = bool(doubtful) and _has_policy(course)
    has_due_date = penalised and _has_due_date(course, lab_name)
    for student, receipt in doubtful.items():
        if penalised and (receipt.marked_late or has_due_date):
            notes[student] = Note(
                NoteKind.LATENESS_UNKNOWN,
                f"{receipt.doubt} Staff settle that with `grader late`.",
                review=True,
            )
        elif receipt.marked_late:
            notes[student] = Note(
                NoteKind.LATENESS_UNKNOWN, f"{receipt.doubt} The course sets no late penalty."
            )
    return notes


def _has_due_date(course: Course, lab_name: str) -> bool:
    with Gradebook(course.db_url, course.directory.course_id) as gradebook:
        return due_date(gradebook.db(), lab_name) is not None


def keep_penalties_current(course: Course) -> None:
    """From now on, whatever this process commits to the course's gradebook carries its penalties along."""
    if course.db_url in _watched:
        return
    _watched.add(course.db_url)
    urls = {course.db_url, course.directory.db_url}

    @event.listens_for(Session, "after_flush")
    def note_changes(session: Session, _: object) -> None:
        kinds = (Grade, SubmittedAssignment, Assignment)
        changed = [row for row in chain(session.new, session.dirty) if isinstance(row, kinds)]
        if changed and session.get_bind().engine.url.render_as_string(hide_password=False) in urls:
            session.info.setdefault(course.db_url, []).extend(changed)

    @event.listens_for(Session, "before_commit")
    def refresh(session: Session) -> None:
        session.flush()
        rows = session.info.pop(course.db_url, [])
        for lab_name in {_lab_of(row) for row in rows if row in session}:
            try:
                # Read again, since a server outlives edits to the policy.
                _refresh(Course.open(course.root) if _has_config(course) else course, session, lab_name)
            except UserError as error:
                # The TA's mark must be saved all the same; export stops at this error.
                print(f"Late penalties were not updated. {error}", file=sys.stderr)


_watched: set[str] = set()


def _has_config(course: Course) -> bool:
    return (course.root / CONFIG_FILE).is_file()


def _lab_of(row: Grade | SubmittedAssignment | Assignment) -> str:
    return row.assignment.name if isinstance(row, Grade) else row.name


def _refresh(course: Course, session: Session, lab_name: str) -> None:
    due = due_date(session, lab_name)
    extensions = sync_extensions(session, lab_name, due)
    stored = SubmittedNotebook.late_submission_penalty
    late = SubmittedAssignment.timestamp > due if due else False
    notebooks = session.execute(
        select(
            SubmittedNotebook.id,
            SubmittedAssignment.student_id,
            SubmittedAssignment.timestamp,
            stored,
            func.coalesce(func.sum(Grade.score), 0.0),
        )
        .join(SubmittedNotebook.assignment)
        .join(SubmittedAssignment.assignment)
        .outerjoin(SubmittedNotebook.grades)
        .where(Assignment.name == lab_name, stored.is_not(None) | late)
        .group_by(SubmittedNotebook.id, SubmittedAssignment.id)
    ).all()
    rule = _rule(course) if notebooks and due else None
    changed = []
    for key, student, timestamp, before, score in notebooks:
        penalty = None
        if rule and due and timestamp:
            seconds = (timestamp - due - extensions.get(student, timedelta())).total_seconds()
            penalty = rule(student, score, seconds) if seconds > 0 else None
        if penalty is not None:
            penalty = max(0.0, min(float(penalty), score))
        if penalty != before:
            changed.append({"id": key, "late_submission_penalty": penalty})
    if changed:
        session.execute(update(SubmittedNotebook), changed)


def _uses_plugin(course: Course) -> bool:
    stage = course.config.AssignLatePenalties
    method = course.config.LateSubmissionPlugin.get("penalty_method", "none")
    return stage.get("enabled", True) and ("plugin_class" in stage or method != "none")


def _has_policy(course: Course) -> bool:
    return Deadlines.of(course).percent_per_day > 0 or _uses_plugin(course)


def _rule(course: Course) -> Rule | None:
    policy = Deadlines.of(course)
    if not _uses_plugin(course):
        return policy.penalty if policy.percent_per_day else None
    if policy.percent_per_day:
        raise UserError(
            f"{CONFIG_FILE}: c.Deadlines.percent_per_day and nbgrader's late plug-in are both set. Keep one."
        )
    return _plugin_rule(course)


def _plugin_rule(course: Course) -> Rule:
    from nbgrader.preprocessors import AssignLatePenalties

    def failure(error: Exception) -> UserError:
        return UserError(
            f"{CONFIG_FILE}: the late plug-in failed: {type(error).__name__}: {error}. Correct it."
        )

    sys.path.insert(0, str(course.root))  # where nbgrader's guide puts the plug-in's module
    try:
        stage = AssignLatePenalties(config=course.config)
        stage.init_plugin()
    except Exception as error:
        raise failure(error) from error
    finally:
        sys.path.remove(str(course.root))

    def rule(student: str, score: float, seconds_late: float) -> float | None:
        try:
            return stage.plugin_inst.late_submission_penalty(student, score, seconds_late)
        except Exception as error:
            raise failure(error) from error

    return rule
