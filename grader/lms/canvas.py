"""Canvas: its Download Submissions zip, and its gradebook CSV."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from anyascii import anyascii

from grader.gradebook.people import LMS, ROSTER, Person, lab_kind, name_words
from grader.lms.downloads import Attempt, Context, Download
from grader.lms.sheets import Row, Sheet, plain_heading
from grader.util.archives import Entry
from grader.util.errors import UserError

FILE_NAME = re.compile(
    r"(?P<prefix>(?:(?P<anonymous_late>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<user>\d+))_)"
    r"(?:(?P<attachment>\d{1,18})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_ASSIGNMENT = re.compile(r"(?P<title>.*)\(\d+\)\s*", re.DOTALL)


def read_download(entries: list[Entry], context: Context) -> Download:
    download = Download("Canvas")
    people: dict[str, Person] = {}
    uploads = defaultdict(list)
    for entry, found in download.side_by_side(entries, FILE_NAME):
        if found["anonymous"]:
            person = Person({lab_kind(context.lab_name): f"anon{found['anonymous']}"})
        else:
            person = Person({LMS: found["user"]}, last_name=found["name"])
        person = people.setdefault(found["user"] or f"anon{found['anonymous']}", person)
        uploads[person, bool(found["late"] or found["anonymous_late"])].append((entry, found))
    for (person, late), files in uploads.items():
        attempts: list[Attempt] = []
        for entry, found in sorted(files, key=lambda file: -int(file[1]["attachment"] or 0)):
            name = _original_name(found["file"] or found["page"], context)
            # A second copy of a file was uploaded earlier, since Canvas numbers uploads as they come.
            attempt = next((attempt for attempt in attempts if name not in attempt.files), None)
            if attempt is None:
                order = int(found["attachment"] or 0)
                attempt = Attempt(person, order=order, time_unknown=late, marked_late=late)
                attempt.prefix = f"{found['prefix']}{order}_"
                attempts.append(attempt)
            download.add(attempt, name, entry)
        download.attempts += attempts
    return download


def is_gradebook(sheet: Sheet) -> bool:
    opening = [plain_heading(heading) for heading in sheet.header[:3]]
    named = opening[:2] == ["student", "id"] or opening == ["lastname", "firstname", "id"]
    return named and sheet.column("Section", "SIS Login ID", "SIS User ID") is not None


def gradebook_people(sheet: Sheet) -> list[tuple[Row, Person]]:
    meanings = sheet.meanings()
    if ROSTER not in meanings or sheet.column("Student", "LastName") is None:
        raise UserError(
            f"{sheet.path}: it lacks the columns Student and ID. In Canvas, choose Grades, then Export."
        )
    meanings[LMS] = meanings.pop(ROSTER)
    people = [(row, sheet.person(row, meanings)) for row in sheet.rows if row is not points_row(sheet)]
    # The other rows say how grades are posted, or belong to Student View.
    return [(row, person) for row, person in people if person.keys and person.name != "Test Student"]


def points_row(sheet: Sheet) -> Row | None:
    return next((row for row in sheet.rows[:3] if "Points Possible" in "".join(row.cells[:3])), None)


def score_column(sheet: Sheet, lab_name: str, title: str | None) -> int:
    """The assignment with that title, or the only one whose title names the lab."""
    personal = {sheet.column("Section"), *sheet.meanings().values()}
    headings = {at: text for at, text in enumerate(sheet.header) if at not in personal}
    titles = {
        at: found["title"]
        for at, text in headings.items()
        if (found := _ASSIGNMENT.fullmatch(anyascii(text)))
    }
    wanted = name_words(title or re.sub(r"[_-]", " ", lab_name))
    exact = "".join(wanted)
    found_at = [
        at for at, text in headings.items() if exact in map(plain_heading, (text, titles.get(at, text)))
    ]
    if not found_at and title is None:
        phrase = f" {' '.join(wanted)} "
        words = {at: name_words(re.sub(r"[_:-]", " ", text)) for at, text in titles.items()}
        found_at = [at for at in titles if phrase in f" {' '.join(words[at])} "]
    if len(found_at) != 1:
        choices = ", ".join(repr(headings[at].strip()) for at in found_at or titles or headings) or "none"
        raise UserError(
            f"{sheet.path}: {len(found_at)} assignments are called {title or lab_name!r}. "
            f"Name its column with --column. It has: {choices}."
        )
    return found_at[0]


def _original_name(name: str, context: Context) -> PurePosixPath:
    """Canvas turns a second upload of lab.ipynb into lab-1.ipynb."""
    originals = [
        notebook
        for notebook in context.notebooks
        if re.fullmatch(rf"{re.escape(notebook.removesuffix('.ipynb'))}(-\d+)*\.ipynb", name)
    ]
    return PurePosixPath(max(originals, key=len, default=name))  # the lab may have a lab-2.ipynb of its own
