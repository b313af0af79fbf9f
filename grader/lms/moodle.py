"""Moodle: its Download all submissions zip, and its grading worksheet."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from grader.gradebook.people import EMAIL, ROSTER, Person, lab_kind
from grader.lms.downloads import Attempt, Context, Download
from grader.lms.sheets import FULL, Row, Sheet, read_sheet
from grader.util.archives import Entry
from grader.util.errors import UserError
from grader.util.times import parse_time

PART_NAME = re.compile(r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_PARTICIPANT = re.compile(r"\D+(\d+)\s*")


def read_download(entries: list[Entry], context: Context) -> Download:
    download = Download("Moodle")
    attempts: dict[str, Attempt] = {}
    for entry in entries:
        parts = entry.path.parts
        depth, found = next(
            ((at, m) for at, part in enumerate(parts) if (m := PART_NAME.fullmatch(part))), (0, None)
        )
        if found is None:
            download.reject(entry)
            continue
        participant = found["participant"]
        if participant not in attempts:
            person = Person.named(found["name"], {lab_kind(context.lab_name): participant})
            # Moodle before 4.1 needs the last underscore, and later ones accept it.
            prefix = f"{found['name']}_{participant}_assignsubmission_file_/"
            attempts[participant] = Attempt(person, time_unknown=True, prefix=prefix)
        download.add(attempts[participant], PurePosixPath(found["file"], *parts[depth + 1 :]), entry)
    download.attempts = list(attempts.values())
    people = [attempt.person for attempt in download.attempts]
    if len({person.name for person in people}) == 1 and not people[0].first_name:
        for person in people:  # blind marking: everyone is "Participant", in some language
            person.last_name = ""
    if context.worksheet:
        _add_worksheet(download, attempts, read_sheet(context.worksheet), context)
    else:
        download.notes.append(
            "Moodle's download has no times and no emails. To add them, download the assignment's "
            "grading worksheet and collect again with --worksheet FILE."
        )
    return download


def worksheet_people(sheet: Sheet, lab_name: str) -> list[tuple[Row, Person]]:
    """Headers are in the teacher's language, so columns are also known by their place and content."""
    identifier = sheet.column("Identifier") or 0
    meanings = sheet.meanings()
    meanings.pop(ROSTER, None)
    if sheet.column("Identifier") is None and len(sheet.header) > 1:
        meanings.setdefault(FULL, 1)
    for at in range(len(sheet.header)):
        if all(re.fullmatch(r"\S+@\S+", row.cells[at]) for row in sheet.rows):
            meanings.setdefault(EMAIL, at)
    people = []
    for row in sheet.rows:
        if not (participant := _PARTICIPANT.fullmatch(row.cells[identifier])):
            raise sheet.refusal(
                row,
                f"{row.cells[identifier]!r} is not like 'Participant 12'. "
                "In the Moodle assignment, choose Download grading worksheet.",
            )
        person = sheet.person(row, meanings)
        person.keys = {lab_kind(lab_name): participant[1], **person.keys}
        people.append((row, person))
    return people


def score_column(sheet: Sheet, title: str | None) -> int:
    column = sheet.column(title or "Grade")
    if column is None and title is None:
        # In every language it stands just before the maximum, which is one number throughout.
        for at in range(3, len(sheet.header)):
            values = {row.cells[at] for row in sheet.rows}
            if len(values) == 1 and re.fullmatch(r"\d+[.,]\d+", values.pop()):
                column = at - 1
    if column is None:
        choices = ", ".join(map(repr, sheet.header))
        raise UserError(
            f"{sheet.path}: no column is called {title or 'Grade'!r}. Use --column with: {choices}."
        )
    return column


def _add_worksheet(download: Download, attempts: dict[str, Attempt], sheet: Sheet, context: Context) -> None:
    kind = lab_kind(context.lab_name)
    rows = {person.keys[kind]: (row, person) for row, person in worksheet_people(sheet, context.lab_name)}
    if attempts and attempts.keys().isdisjoint(rows):
        raise UserError(
            f"{sheet.path}: it lists nobody in the download. Get this assignment's own worksheet."
        )
    time_at, status_at = sheet.column("Last modified (submission)"), sheet.column("Status")
    if time_at is None:
        download.notes.append(f"{sheet.path}: its times can be read only from a worksheet in English.")
    for participant, attempt in attempts.items():
        row, person = rows.get(participant, (None, None))
        if row is None or person is None or not person.could_be_called(attempt.person):
            download.notes.append(f"{sheet.path}: {attempt.person.label} is not on it, and so has no time.")
            continue
        attempt.person = person if person.name else replace(attempt.person, keys=person.keys)
        status = "" if status_at is None else row.cells[status_at]
        if re.search(r"\blate\b", status):
            attempt.marked_late = True
        if status.startswith("Draft"):
            download.notes.append(f"{person.label} left a draft and did not submit it. It was collected.")
        if time_at is not None:
            try:
                attempt.time, attempt.time_unknown = parse_time(row.cells[time_at], context.zone), False
            except UserError as error:
                download.notes.append(str(sheet.refusal(row, str(error))))
