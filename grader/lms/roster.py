"""Read a roster, and add its students to the gradebook."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.course.settings import Course
from grader.gradebook.database import open_gradebook
from grader.gradebook.people import KINDS, LOGIN, NUMBER, ROSTER, Person, name_words, plain_key
from grader.gradebook.students import Students
from grader.gradebook.submitters import submitters
from grader.lms import canvas
from grader.lms.merging import merge_doubles
from grader.lms.sheets import FULL, Row, Sheet, read_sheet
from grader.util.errors import UserError

_FOOTER = re.compile(r"(?:grand )?(?:total|sum|count)s?(?:\s*:|\s+\d|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Enrolment:
    added: list[str]
    changed: list[str]
    absent: list[str]  # in the gradebook, but not in the file
    notes: list[str]


def add_roster(course: Course, path: Path) -> Enrolment:
    people, notes = read_roster(path)
    with open_gradebook(course) as gradebook:
        session = gradebook.db()
        students = Students(session)
        notes += merge_doubles(course, session, students, people)
        before = students.known
        listed = set(students.enrol(people, overwrite=True).values())
        session.commit()
    changed = [s for s in listed & before.keys() if vars(before[s]) != vars(students.known[s])]
    return Enrolment(sorted(listed - before.keys()), sorted(changed), sorted(before.keys() - listed), notes)


def missing(course: Course, students: Students, lab_name: str) -> list[str]:
    return sorted(students.known.keys() - {*submitters(course, lab_name), *course.excluded})


def read_roster(path: Path) -> tuple[list[Person], list[str]]:
    """The people, and a note on each row that was passed over."""
    sheet = read_sheet(path, typed=True)
    rows = canvas.gradebook_people(sheet) if canvas.is_gradebook(sheet) else _plain_people(sheet)
    people, notes = [], []
    first_seen: dict[tuple[str, str], tuple[Row, Person]] = {}
    unkeyed = set()
    for row, person in rows:
        filled = [cell.strip() for cell in row.cells if cell.strip()]
        remark = len(filled) == 1 < len(sheet.header) and " " in filled[0] and not person.name
        if remark or _is_footer(filled) or not name_words(person.label):
            notes.append(
                f"{path}, line {row.line}: skipped, as it names no student: {' '.join(filled)[:60]!r}"
            )
            continue
        kind = next((kind for kind in KINDS if kind in person.keys), None)
        if kind is None:
            if person.name in unkeyed:
                raise sheet.refusal(row, f"a second {person.name} with no id. Give each an id or an email.")
            unkeyed.add(person.name)
            people.append(person)
            continue
        earlier_row, earlier = first_seen.setdefault((kind, plain_key(person.keys[kind])), (row, person))
        if earlier is person:
            people.append(person)
        elif earlier.name != person.name or earlier.differs(person, list(KINDS)):
            cause = (
                f"{person.keys[kind]} is also on line {earlier_row.line}, with other details. Correct one."
            )
            raise sheet.refusal(row, cause)
    return people, notes


def _is_footer(filled: list[str]) -> bool:
    """Sum is also a surname, which words follow rather than figures."""
    figures = not any(cell[0].isalpha() for cell in filled[1:])
    return filled[0].startswith("#") or (figures and bool(_FOOTER.match(filled[0])))


def _plain_people(sheet: Sheet) -> list[tuple[Row, Person]]:
    meanings = sheet.meanings()
    if not meanings:
        raise UserError(
            f"{sheet.path}: none of its columns ({', '.join(sheet.header)[:200]}) is known. "
            "Begin it with a header such as: id,first_name,last_name,email"
        )
    if LOGIN in meanings and ROSTER in meanings:
        # The exchange knows students by their login, so that makes the better id.
        meanings.setdefault(NUMBER, meanings.pop(ROSTER))
    elif FULL in meanings and not meanings.keys() & {ROSTER, LOGIN}:
        at = meanings[FULL]
        if sheet.column("Student") == at and not any(" " in row.cells[at].strip() for row in sheet.rows):
            meanings[ROSTER] = meanings.pop(FULL)  # as in our own export
    return [(row, sheet.person(row, meanings)) for row in sheet.rows]
