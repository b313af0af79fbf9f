"""Gradescope: its Export Submissions zip."""

import base64
import re
from collections import defaultdict
from datetime import UTC
from pathlib import PurePosixPath
from typing import Any

import yaml

from grader.gradebook.people import EMAIL, NUMBER, Person
from grader.lms.downloads import Attempt, Context, Download
from grader.util.archives import Entry, refuse_oversize
from grader.util.errors import UserError
from grader.util.times import parse_time

PART_NAME = re.compile(r"submission_(\d{1,18}|metadata\.yml)")
_METADATA = "submission_metadata.yml"
_MAX_METADATA_BYTES = 100_000_000


class _Loader(yaml.CBaseLoader):
    """Reads every value as text, whatever Ruby class it claims, and so keeps an id's leading zeros."""


_Loader.add_constructor("!binary", lambda _, node: base64.b64decode(node.value).decode(errors="replace"))


def read_download(entries: list[Entry], context: Context) -> Download:
    download = Download("Gradescope")
    found = [entry for entry in entries if entry.path.name == _METADATA]
    if not found:
        raise UserError(f"The download lacks {_METADATA}, which names the students. Give the whole export.")
    metadata = min(found, key=lambda entry: len(entry.path.parts))
    records, root = _records(metadata), metadata.path.parent
    folders = defaultdict(list)
    for entry in entries:
        inside = entry.path.relative_to(root).parts if entry.path.is_relative_to(root) else ()
        if inside and _submitters(records.get(inside[0])):
            folders[inside[0]].append((PurePosixPath(*inside[1:] or inside), entry))
        elif entry is not metadata:
            download.reject(entry, f"{_METADATA} does not say whose it is")
    people: dict[str, Person] = {}
    for folder, record in records.items():
        for person in _submitters(record):
            if folder not in folders:
                download.notes.append(f"{_METADATA} lists {folder} of {person.label}, but it has no files.")
                continue
            identity = (
                person.keys.get(EMAIL, "").casefold() or person.keys.get(NUMBER) or f"{folder} {person.name}"
            )
            attempt = Attempt(
                people.setdefault(identity, person), order=int(re.sub(r"\D", "", folder)[:18] or 0)
            )
            created = record.get(":created_at", "")
            try:
                text = created.get("utc", "") if isinstance(created, dict) else created
                attempt.time = parse_time(str(text), context.zone, unzoned=UTC)
            except UserError as error:
                attempt.time_unknown = True
                download.notes.append(f"{_METADATA}, {folder}: {error}")
            for name, entry in folders[folder]:
                download.add(attempt, name, entry)
            download.attempts.append(attempt)
    return download


def _records(metadata: Entry) -> dict[str, Any]:
    refuse_oversize(metadata.path, metadata.size, _MAX_METADATA_BYTES)
    try:
        records = yaml.load(metadata.read(), _Loader)
        if not isinstance(records, dict):
            raise ValueError("it lists no submissions")
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{metadata.path} cannot be read ({error}). Export from Gradescope again.") from error
    return records


def _submitters(record: object) -> list[Person]:
    listed = record.get(":submitters") if isinstance(record, dict) else None
    people = []
    for fields in listed if isinstance(listed, list) else []:
        if isinstance(fields, dict):
            name, number, email = (_text(fields.get(key)) for key in (":name", ":sid", ":email"))
            people.append(Person.named(name, {NUMBER: number, EMAIL: email}))
    return [person for person in people if person.label]


def _text(value: object) -> str:
    return value if isinstance(value, str) and value not in ("~", "null") else ""
