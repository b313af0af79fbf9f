"""Format 1 kept a JSON record per student, sentences in place of kinds, and decisions in receipts.

Only the database changes, so that one transaction covers the whole migration.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, Interval, MetaData, Table, inspect, select

from grader.course.receipts import RECEIPT_FILE
from grader.course.settings import Course
from grader.gradebook.history import Reason
from grader.gradebook.lateness import DueDates, TimeProblem, record_settlement
from grader.gradebook.marks import Mark, MarkKind, current_marks, record_marks
from grader.gradebook.nbgrader_tables import notebook_ids, per_student, set_flag
from grader.gradebook.schema import EXTENSIONS, REGRADES, STUDENT_KEYS, STUDENTS
from grader.gradebook.works import Inputs, find_or_add_work, read_works, store_result
from grader.model.notes import Note, NoteKind
from grader.model.results import Result
from grader.model.verdicts import Status, Verdict
from grader.submissions.gathering import submission_digest
from grader.util.junk import JUNK

_RECORDS, _HISTORY, _RETIRED = "grader_record", "grader_history", "grader_retired"
_EXTENSIONS, _KEYS = "grader_extension_v1", "grader_student_key_v1"
_EARLIER_ANSWER = "earlier"  # equal to no answer's hash
_JUNK = tuple(pattern for pattern in JUNK if pattern not in ("Thumbs.db", "desktop.ini"))
_NOTEBOOK = r"(?:(.*)\.ipynb: )?"
# A group is what the note is about.
_SENTENCES = {
    NoteKind.LATENESS_UNKNOWN: r"timestamp\.txt holds no clear time",
    NoteKind.SEVERAL_VERSIONS: "Several versions were handed in",
    NoteKind.FILE_LEFT_OUT: "Another file was left out",
    NoteKind.FILE_RENAMED: r".* was graded as .*\.ipynb\.$",
    NoteKind.NOTEBOOK_ABSENT: _NOTEBOOK + "It was not handed in",
    NoteKind.NO_ANSWERS_FOUND: _NOTEBOOK + "None of the answer cells",
    NoteKind.MISSING_PACKAGE: ".* imports `(.*)`, which is not installed",
    NoteKind.OWN_PATH: r".* own machine\. The lab has it at (.*)\.$",
    NoteKind.NETWORK: ".* uses the network, which is closed",
    NoteKind.ACCESS_DENIED: ".* was denied access to something outside",
}
_REASONS = {
    "first grading": Reason.FIRST,
    "earlier grader error": Reason.GRADER_ERROR,
    "unfinished files": Reason.UNFINISHED,
    "forced": Reason.FORCED,
}


def migrate(course: Course, connection: Connection) -> None:
    names = (_RECORDS, _HISTORY, _RETIRED, _EXTENSIONS, _KEYS)
    present = set(inspect(connection).get_table_names()).intersection(names)
    tables = {name: Table(name, MetaData(), autoload_with=connection) for name in present}
    if _EXTENSIONS in tables:  # SQLite holds a length of time as a date
        tables[_EXTENSIONS].c.length.type = tables[_EXTENSIONS].c.copied.type = Interval()
    rows: dict[str, Any] = defaultdict(list)
    for name, table in tables.items():
        rows[name] = connection.execute(select(table).order_by(*table.primary_key)).mappings().all()
    labs = {*course.labs(), *connection.scalars(select(api.Assignment.name))}

    _students(course, connection, rows[_KEYS], labs if _RECORDS in tables else None)
    _insert(connection, EXTENSIONS, rows[_EXTENSIONS])
    for row in rows[_RECORDS]:
        _result(course, connection, row["lab"], row["student"], row["record"])
    _history(connection, rows[_HISTORY])
    _retired_marks(connection, rows[_RETIRED], rows[_RECORDS])
    for lab in labs:
        _marks(connection, lab)
        _settled_receipts(course, connection, lab)
    for table in tables.values():
        table.drop(connection)


def _insert(connection: Connection, table: Table, rows: list[Any]) -> None:
    if rows:
        connection.execute(table.insert(), list(map(dict, rows)))


def _students(course: Course, connection: Connection, keys: list[Any], labs: set[str] | None) -> None:
    """`labs` is None if no grader has opened this gradebook, which then has no practice class."""
    _insert(connection, STUDENT_KEYS, [row for row in keys if row["kind"] != "made up"])
    made_up = {row["student"] for row in keys if row["kind"] == "made up"}
    practice = set()
    if labs is not None:
        names = {name for lab in labs for name in course.students_in("submitted", lab)}
        names.update(connection.scalars(select(api.Student.id)))
        practice = {name for name in names if re.fullmatch(r"practice-\d+", name)}
    rows = [
        {"id": name, "is_practice": name in practice, "has_made_up_id": name in made_up}
        for name in practice | made_up
    ]
    _insert(connection, STUDENTS, rows)


def _result(course: Course, connection: Connection, lab: str, student: str, record: dict[str, Any]) -> None:
    notes = [_note(**note) for note in record["notes"]]
    result = Result(
        student,
        record["failure"] and Status(record["failure"]),
        [note for note in notes if note.kind is not NoteKind.LATENESS_UNKNOWN],
        {(notebook, cell): Verdict.from_json(each) for notebook, cell, each in record["verdicts"]},
        {(notebook, cell): answer for notebook, cell, answer in record["answers"]},
    )
    inputs, folder = Inputs(**record["basis"]), course.folder("submitted", lab, student)
    if any(path.name in JUNK and path.name not in _JUNK for path in folder.rglob("*")):
        ignore = course.directory.ignore
        if inputs.submission == submission_digest(folder, ignore, _JUNK):
            inputs = replace(inputs, submission=submission_digest(folder, ignore))
    store_result(connection, find_or_add_work(connection, lab, student), inputs, result)
    if len(result.notes) < len(notes):
        _unclear_time(course, connection, lab, result)


def _note(text: str, review: bool) -> Note:
    for kind, pattern in _SENTENCES.items():
        if found := re.match(pattern, text):
            return Note(kind, text, review, about=found[1] or "" if found.groups() else "")
    return Note(NoteKind.OTHER, text, review)


def _unclear_time(course: Course, connection: Connection, lab: str, result: Result) -> None:
    """It raised nbgrader's flag, and a lowered flag meant that staff had accepted it."""
    notebooks = list(notebook_ids(connection, lab, result.student).values())
    table = api.SubmittedNotebook
    if any(connection.scalars(select(table.flagged).where(table.id.in_(notebooks)))):
        set_flag(connection, notebooks, bool(result.review_reasons))
    elif notebooks:
        lateness = DueDates(course, connection, lab, [result.student]).lateness(result.student)
        if digest := lateness.unclear_timestamp:
            record_settlement(connection, lab, result.student, TimeProblem.UNCLEAR_TIMESTAMP, digest, 0, None)


def _history(connection: Connection, rows: list[Any]) -> None:
    for row in rows:
        sentence = row["reason"]
        reasons = [_REASONS[sentence]] if sentence in _REASONS else re.findall(r"\w+", sentence)[1:]
        work = find_or_add_work(connection, row["lab"], row["student"])
        connection.execute(
            REGRADES.insert(),
            {"work": work, "time": row["time"], "reasons": reasons, "changes": row["changes"]},
        )


def _retired_marks(connection: Connection, rows: list[Any], records: list[Any]) -> None:
    answers = {(row["lab"], row["student"]): row["record"]["answers"] for row in records}
    for row in rows:
        fields, key = row["fields"], (row["notebook"], row["grade_id"])
        known = {
            (notebook, cell): each for notebook, cell, each in answers.get((row["lab"], row["student"]), [])
        }
        values = (fields.get(name) for name in ("manual_score", "extra_credit", "manual_comment"))
        mark = replace(Mark(*key, MarkKind(row["kind"]), *values), answer=known.get(key))
        record_marks(connection, find_or_add_work(connection, row["lab"], row["student"]), [mark], None)


def _marks(connection: Connection, lab: str) -> None:
    """A mark whose answer had changed was known only by nbgrader's `needs_manual_grade`."""
    works = read_works(connection, lab)
    outdated = {
        tuple(row)
        for row in connection.execute(
            per_student(api.Grade, lab).where(
                api.Grade.needs_manual_grade, api.Grade.manual_score.is_not(None)
            )
        )
    }
    for student, marks in current_marks(connection, lab, works).items():
        if student in works:
            found = [
                replace(mark, answer=_EARLIER_ANSWER)
                if mark.kind is MarkKind.GRADE and (student, *mark.key) in outdated
                else mark
                for mark in marks.values()
                if mark.time is None
            ]
            record_marks(connection, works[student].id, found, None)


def _settled_receipts(course: Course, connection: Connection, lab: str) -> None:
    for student in course.students_in("submitted", lab):
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # a status reports a damaged one
            receipt = json.loads((course.folder("submitted", lab, student) / RECEIPT_FILE).read_bytes())
            if receipt["settled"]:
                problem = TimeProblem.NO_TIME
                record_settlement(
                    connection, lab, student, problem, receipt["digest"], receipt["order"], None
                )
