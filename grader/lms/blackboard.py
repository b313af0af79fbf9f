"""Blackboard: the Grade Center's Assignment File Download."""

import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from grader.gradebook.people import LOGIN, Person
from grader.lms.downloads import Attempt, Context, Download
from grader.util.archives import Entry
from grader.util.errors import UserError
from grader.util.times import parse_time

FILE_NAME = re.compile(r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
_RECEIPT = PurePosixPath("blackboard-receipt.txt")
_MAX_RECEIPT_BYTES = 1_000_000
_NAME_LINE = re.compile(r"[^:\n]*:(?P<name>.*)\((?P<login>[^()\s]+)\)\s*$", re.MULTILINE)
_DATE_LINE = re.compile(r"^Date Submitted:(?P<time>.*?(?P<zone> (?![AP]M)[A-Z]{2,5})?)\s*$", re.MULTILINE)


def read_download(entries: list[Entry], context: Context) -> Download:
    download = Download("Blackboard")
    files = download.side_by_side(entries, FILE_NAME)
    receipts = {
        (found["owner"], found["time"]): _text(entry, download) for entry, found in files if not found["file"]
    }
    people = _people({found["owner"] for _, found in files}, receipts)
    attempts: dict[tuple[str, str], Attempt] = {}
    for entry, found in files:
        key = found["owner"], found["time"]
        if key not in attempts:
            attempt = attempts[key] = Attempt(people[key[0]], order=int(key[1].replace("-", "")))
            try:
                attempt.time = _time(key[1], receipts.get(key, ""), context)
            except UserError as error:
                attempt.time_unknown = True
                download.notes.append(f"{entry.path}: {error}" if context.zone else _NO_ZONE)
        if found["file"]:
            download.add(attempts[key], found["file"], entry)
        elif receipts[key]:
            attempts[key].cover[_RECEIPT] = entry
    download.attempts = list(attempts.values())
    return download


_NO_ZONE = (
    "Blackboard's times name no clear time zone, so they were not kept. Set c.Deadlines.timezone in "
    "nbgrader_config.py, or give --timezone, and collect again."
)


def _text(entry: Entry, download: Download) -> str:
    try:
        if entry.size > _MAX_RECEIPT_BYTES:
            raise UserError("it is too large for a receipt")
        # Only the opening lines are Blackboard's own: the student's comments follow.
        return "\n".join(entry.read().decode("utf-8-sig", "replace").splitlines()[:5])
    except UserError as error:
        download.reject(entry, str(error))
        return ""


def _people(owners: set[str], receipts: dict[tuple[str, str], str]) -> dict[str, Person]:
    """An owner is ASSIGNMENT_USERNAME, and either part may hold underscores."""
    people = {}
    for (owner, _), text in receipts.items():
        if (line := _NAME_LINE.match(text[:500])) and owner.endswith(f"_{line['login']}"):
            people[owner] = Person.named(line["name"], {LOGIN: line["login"]})
    titles = {owner.removesuffix(person.keys[LOGIN]) for owner, person in people.items()}
    shared = os.path.commonprefix(list(owners))
    title = min(titles, default=shared[: shared.rfind("_") + 1])
    if (
        len(titles) > 1
        or not title
        or not all(owner.startswith(title) and owner != title for owner in owners)
    ):
        raise UserError("The download holds more than one Blackboard assignment. Download one at a time.")
    return {owner: people.get(owner) or Person({LOGIN: owner.removeprefix(title)}) for owner in owners}


def _time(in_name: str, receipt: str, context: Context) -> datetime:
    zone = ""
    if line := _DATE_LINE.search(receipt):
        with suppress(UserError):
            return parse_time(line["time"], context.zone)
        zone = line["zone"] or ""
    return parse_time(f"{in_name[:10]} {in_name[11:].replace('-', ':')}{zone}", context.zone)
