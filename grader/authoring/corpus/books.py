"""Read a book from a text file, and keep only its chapters."""

import json
import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from charset_normalizer import from_bytes

from grader.authoring.corpus.headings import (
    BOOKEND,
    CONTENTS,
    SIDE_MATTER,
    Pages,
    by_pattern,
    by_usual_styles,
)
from grader.util.errors import UserError
from grader.util.files import write_atomically

BOOKS_FILE = "books.json"  # read by the lab's texts.py
MAX_MB = 20
_OTHER_FORMATS = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:%PDF|PK\x03|\xd0\xcf\x11|\{\\rtf|<(?i:!doctype|html|\?xml))"
)
_FRONT_END = re.compile(
    r"^[* \t]*(?:START OF (?:THE |THIS )?PROJECT GUTENBERG[^*\n]*(?:\n[^*\n]*\*\*\*)?"
    r"|END\*? ?THE SMALL PRINT).*",
    re.IGNORECASE | re.MULTILINE,
)
_BACK_START = re.compile(r"^[* \t]*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE | re.MULTILINE)
_ILLUSTRATION = re.compile(r"\[Illustration[^\[\]]*\]", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"\s*\d+(?:\s*$|\s{5,})")  # alone, or beside a running head or a caption


@dataclass(frozen=True)
class Section:
    heading: str
    text: str


@dataclass(frozen=True)
class Book:
    path: Path
    title: str
    chapters: list[Section]
    prologue: Section | None
    epilogue: Section | None
    split_by_pattern: bool

    @property
    def sections(self) -> list[Section]:
        return [section for section in (self.prologue, *self.chapters, self.epilogue) if section]


def read_book(path: Path, pattern: re.Pattern[str] | None = None) -> Book:
    """Split at `pattern` if this book has it, so that one pattern can serve the odd book of a series."""
    text = _read_text(path)
    pages = Pages(_between_gutenberg_notices(text))
    headings = by_pattern(pages, pattern) if pattern else []
    split_by_pattern = len(headings) > 1
    if not split_by_pattern:
        headings = by_usual_styles(pages)
    starts = [heading.line for heading in headings if not BOOKEND.match(pages.bare[heading.line])]
    prologue = epilogue = None
    chapters = []
    if starts:
        before = _marks(pages, 0, starts[0])
        after = _marks(pages, _past_title(pages, starts[-1]), len(pages.lines))
        prologue, epilogue = _bookend(pages, before, "prologue"), _bookend(pages, after, "epilogue")
        chapters = [each for span in pairwise([*starts, after[0]]) if (each := _section(pages, *span))]
    if not chapters:
        raise UserError(
            f"{path}: no chapter headings were found. Give a regular expression that matches them, "
            "as in --pattern '^Day [0-9]+'."
        )
    title = re.search(r"^Title: *(\S.{0,100})", text[:5000], re.MULTILINE)
    name = title[1].strip() if title else path.stem
    return Book(path, name, chapters, prologue, epilogue, split_by_pattern)


def write_books(books: list[Book], lab_folder: Path) -> Path:
    by_title: dict[str, list[str]] = {}
    for number, book in enumerate(books, 1):
        title = f"{book.title} ({number})" if book.title in by_title else book.title
        by_title[title] = [section.text for section in book.sections]
    path = lab_folder / BOOKS_FILE
    write_atomically(path, json.dumps({"format": 1, "books": by_title}, indent=1).encode())
    return path


def _read_text(path: Path) -> str:
    if not path.is_file():
        cause = "is a folder. Name the books in it, as in FOLDER/*.txt" if path.is_dir() else "does not exist"
        raise UserError(f"{path}: {cause}.")
    if path.stat().st_size > MAX_MB << 20:
        raise UserError(f"{path}: larger than {MAX_MB} MB. Give each book as a file of its own.")
    content = path.read_bytes()
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if decoded is None or _OTHER_FORMATS.match(content):
        raise UserError(f"{path}: not plain text in a known encoding. Save the book as UTF-8 text.")
    text = "\n".join(unicodedata.normalize("NFKC", str(decoded)).splitlines())
    if not text.strip():
        raise UserError(f"{path}: the file is empty. Leave it out, or download it again.")
    return re.sub("[\ufeff\u200b\xad]", "", text)


def _between_gutenberg_notices(text: str) -> str:
    if front := _FRONT_END.search(text):
        # The oldest files put their small print at the end.
        back = _BACK_START.search(text)
        if not back or front.end() < back.start():
            text = text[front.end() :]
    return _ILLUSTRATION.sub("", _BACK_START.split(text, maxsplit=1)[0])


def _past_title(pages: Pages, heading: int) -> int:
    """The line under a heading may be its title, even if it reads "The End"."""
    return next((line + 1 for line in range(heading + 1, len(pages.lines)) if pages.bare[line]), heading + 1)


def _marks(pages: Pages, start: int, stop: int) -> list[int]:
    """The lines that head something other than a chapter, and then `stop`."""
    return [
        *(
            line
            for line, bare in enumerate(pages.bare[start:stop], start)
            if (SIDE_MATTER.match(bare) or BOOKEND.match(bare))
            and not bare[0].islower()
            and pages.opens_paragraph(line)
        ),
        stop,
    ]


def _bookend(pages: Pages, marks: list[int], name: str) -> Section | None:
    table = next((mark for mark in marks[:-1] if CONTENTS.match(pages.bare[mark])), len(pages.lines))
    for start, stop in reversed(list(pairwise(marks))):
        in_table = table < start and pages.words(table, start) < 15
        if pages.bare[start].casefold().startswith(name) and not in_table:
            return _section(pages, start, stop)
    return None


def _section(pages: Pages, start: int, stop: int) -> Section | None:
    text = "\n".join(line for line in pages.lines[start + 1 : stop] if not _PAGE_NUMBER.match(line)).strip()
    return Section(" ".join(pages.bare[start].split()), text) if any(map(str.isalpha, text)) else None
