"""A CSV file of students, as an LMS exports it or a spreadsheet saves it again."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from grader.gradebook.people import EMAIL, LMS, LOGIN, NUMBER, ROSTER, Person, name_words
from grader.util.archives import refuse_oversize
from grader.util.errors import UserError
from grader.util.text import tidy

MAX_SHEET_BYTES = 50_000_000
_HEADER_WITHIN = 30  # rows
FIRST, LAST, FULL = "first", "last", "full"
_HEADINGS = {
    ROSTER: "id studentid userid",
    LMS: "lmsuserid lmsid canvasid canvasuserid",
    LOGIN: "username login loginid sisloginid netid user",
    NUMBER: "sid sisuserid idnumber studentnumber studentno matriculationnumber",
    EMAIL: "email emailaddress mail studentemail",
    FIRST: "firstname first givenname givennames forename",
    LAST: "lastname last surname familyname",
    FULL: "name fullname student studentname sortablename",
}
_MEANING = {heading: meaning for meaning, headings in _HEADINGS.items() for heading in headings.split()}


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]  # as in the file, and as many as the header has


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    rows: list[Row]

    def column(self, *headings: str) -> int | None:
        wanted = set(map(plain_heading, headings))
        return next((at for at, text in enumerate(self.header) if plain_heading(text) in wanted), None)

    def meanings(self) -> dict[str, int]:
        """Where each kind of key and part of the name stands."""
        found: dict[str, int] = {}
        for at, text in enumerate(self.header):
            meaning = _MEANING.get(plain_heading(text))
            if meaning == ROSTER and ROSTER in found:
                meaning = NUMBER
            if meaning:
                found.setdefault(meaning, at)
        if LAST in found and FIRST not in found and FULL in found:
            found[FIRST] = found.pop(FULL)  # "Name, Surname"
        return found

    def person(self, row: Row, meanings: dict[str, int]) -> Person:
        cells = {meaning: tidy(row.cells[at]) for meaning, at in meanings.items()}
        first, last, full = (cells.pop(part, "") for part in (FIRST, LAST, FULL))
        keys = {kind: self._key(row, kind, text) for kind, text in cells.items()}
        return Person(keys, first, last) if last or not full else Person.named(full, keys)

    def refusal(self, row: Row, cause: str) -> UserError:
        return UserError(f"{self.path}, line {row.line}: {cause}")

    def _key(self, row: Row, kind: str, text: str) -> str:
        if re.fullmatch(r"-+|#?n/a|null|nan|none", text, re.IGNORECASE):
            return ""
        if re.fullmatch(r"\d[.,]\d+E\+\d+", text, re.IGNORECASE):
            raise self.refusal(
                row, f"a spreadsheet has rounded the id {text}. Use the file as it was exported."
            )
        if kind == EMAIL and text and "@" not in text:
            raise self.refusal(row, f"{text!r} is not an email address. Correct it, or the commas before it.")
        if re.fullmatch(r"\d{1,3}([,.' ]\d{3})+", text):
            return re.sub(r"\D", "", text)
        return re.sub(r"^'?(\d+)([.,]00?)?$", r"\1", text)


def plain_heading(text: str) -> str:
    return "".join(name_words(text))


def read_sheet(path: Path, typed: bool = False) -> Sheet:
    """`typed` allows spaces after separators, at the price of the cells' own leading spaces."""
    text = _decode(path)
    candidates = _candidate_headers(text, typed)
    _, delimiter, start = max(candidates, key=lambda found: found[0], default=(0, ",", 0))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=typed, strict=True
    )
    header: list[str] = []
    rows, line = [], 1
    try:
        for number, cells in enumerate(reader):
            if number == start:
                header = _without_padding(cells)
            elif number > start and _without_padding(cells) not in ([], header):
                if len(_without_padding(cells)) > len(header):
                    raise csv.Error("it has more cells than the header")
                rows.append(Row(line, (cells + [""] * len(header))[: len(header)]))
            line = reader.line_num + 1
    except csv.Error as error:
        advice = f"Check its quotes, and put quotes round any cell that holds {delimiter!r}."
        raise UserError(f"{path}, line {line}: {error}. {advice}") from error
    if not rows:
        raise UserError(f"{path}: it has no rows under a header. Give a CSV file with a row per student.")
    return Sheet(path, header, rows)


def write_rows(rows: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _decode(path: Path) -> str:
    refuse_oversize(path, path.stat().st_size, MAX_SHEET_BYTES)
    if not (content := path.read_bytes()):
        raise UserError(f"{path}: it has no rows. If `>` emptied it, download it again and write elsewhere.")
    # By the byte-order mark, or else the first of these that fits. Statistics misjudge a short list of names.
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UserError(f"{path}: it is not CSV text. In your spreadsheet, save it as CSV UTF-8.")
    return text


def _candidate_headers(text: str, typed: bool) -> Iterator[tuple[tuple[int, int], str, int]]:
    """Each early row under each separator, ranked by the headings that we know, then by its width."""
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text[:200_000], newline=""), delimiter=delimiter, skipinitialspace=typed
        )
        with suppress(csv.Error):
            for number, cells in enumerate(islice(reader, _HEADER_WITHIN)):
                known = {_MEANING.get(plain_heading(cell[:50])) for cell in cells} - {None}
                yield (len(known), len(_without_padding(cells))), delimiter, number


def _without_padding(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)]
