"""Which student in the gradebook a person is. Keys decide; a name alone counts only where it is unique."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

from nbgrader.api import Student
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.settings import Course
from grader.gradebook.database import reading
from grader.gradebook.people import (
    EMAIL,
    KINDS,
    LMS,
    LOGIN,
    NUMBER,
    ROSTER,
    Person,
    is_lab_kind,
    name_words,
    plain_key,
)
from grader.gradebook.schema import STUDENT_KEYS, STUDENTS
from grader.gradebook.submitters import practice_students
from grader.util.errors import UserError

_ID_KINDS = (LOGIN, ROSTER, NUMBER)  # any of them may serve as the student's id
_SAFE_ID = re.compile(r"\w[\w.@'-]{0,63}")


class Students:
    """The gradebook's real students. Changes go into `session`, for the caller to commit."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rows = {row.id: row for row in session.scalars(select(Student))}
        self._stored: dict[str, dict[str, str]] = defaultdict(dict)
        for student, kind, value in session.execute(select(STUDENT_KEYS)):
            self._stored[student][kind] = value
        self._practice = practice_students(session.connection())
        self._made_up = set(session.scalars(select(STUDENTS.c.id).where(STUDENTS.c.has_made_up_id)))
        self.reindex()

    def describe(self, student: str) -> str:
        name = self.known[student].name if student in self.known else ""
        return f"{student} ({name})" if name else student

    def is_made_up(self, student: str) -> bool:
        return student in self._made_up

    def called(self, person: Person) -> set[str]:
        return {student for spelling in person.spellings for student in self._by_name[spelling]}

    def holders(self, person: Person) -> set[str]:
        """Everyone who has one of the person's keys."""
        return {student for kind, value in person.keys.items() for student in self._holding(kind, value)}

    def resolve(self, text: str) -> str:
        """The one student whom a TA means by an id, a login, an email or a name."""
        if text in self.known:
            return text
        found = self.holders(Person(dict.fromkeys(KINDS, text))) or self.called(Person.named(text, {}))
        if len(found) > 1:
            raise UserError(
                f"{text!r} could be {' or '.join(map(self.describe, sorted(found)))}. Give the id."
            )
        if not found:
            raise UserError(
                f"There is no student {text!r}. `grader roster` lists them, and adds from a file."
            )
        return found.pop()

    def match(self, people: Sequence[Person], renumber: bool = False) -> dict[Person, str]:
        """No two of `people` get the same student. Those who match nobody are left out.

        With `renumber`, a lasting key counts although the person's number for the lab has changed.
        """
        matched: dict[Person, str] = {}
        taken: set[str] = set()

        def claim(person: Person, candidates: Iterable[str], agreeing: list[str]) -> None:
            free = [s for s in candidates if s not in taken and not person.differs(self.known[s], agreeing)]
            if len(free) == 1 and person not in matched:
                matched[person] = free[0]
                taken.add(free[0])

        lab_kinds = sorted({kind for person in people for kind in person.keys if is_lab_kind(kind)})
        kinds = [*lab_kinds, *KINDS]
        for rank, kind in enumerate(kinds):
            holding = [person for person in people if kind in person.keys and person not in matched]
            trusted = kinds[len(lab_kinds) if renumber else 0 : rank]
            if kind in _ID_KINDS:
                for person in holding:
                    claim(person, [person.keys[kind]] if person.keys[kind] in self.known else [], trusted)
            for person in holding:
                claim(person, self._holding(kind, person.keys[kind]), trusted)
        for person in people:
            similar = {student for handle in _handles(person) for student in self._by_handle[handle]}
            claim(person, [s for s in similar if person.could_be_called(self.known[s])], kinds)
        rest = [person for person in people if person not in matched]
        spellings = Counter(spelling for person in rest for spelling in person.spellings)
        for person in rest:
            if all(spellings[spelling] == 1 for spelling in person.spellings):
                namesakes = self.called(person)
                # A roster that lists a new id beside one of nbgrader's means someone else.
                claim(person, [s for s in namesakes if self._is_ours(s) or ROSTER not in person.keys], kinds)
        return matched

    def enrol(self, people: Sequence[Person], overwrite: bool) -> dict[Person, str]:
        """Adds whoever is new. Names and emails already known change only with `overwrite`."""
        matched = self.match(people, renumber=True)
        used = {student.casefold() for student in [*self._rows, *self._practice]}
        for person in people:
            if person not in matched:
                matched[person] = self._add(person, used)
            self._learn(matched[person], person, overwrite)
        self._session.flush()
        self.reindex()
        return matched

    def absorb(self, kept: str, dropped: str) -> None:
        """`dropped`, who has no graded work, turned out to be `kept`. Call `reindex` after the last."""
        self._learn(kept, self.known[dropped], overwrite=False)
        if not self.is_made_up(dropped):
            self._store(kept, ROSTER, self._stored[dropped].get(ROSTER, dropped))
        self._forget(dropped)
        self._session.delete(self._rows.pop(dropped))
        self._session.flush()

    def reindex(self) -> None:
        self.known: dict[str, Person] = {}
        self._by_key: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._by_handle: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student, row in self._rows.items():
            if student in self._practice:
                continue
            keys = {**self._stored[student], EMAIL: row.email or "", LMS: row.lms_user_id or ""}
            person = self.known[student] = Person(keys, row.first_name or "", row.last_name or "")
            for kind, value in [(ROSTER, student), *person.keys.items()]:
                self._by_key[_slot(kind, value)].add(student)
            for handle in {plain_key(student), *_handles(person)}:
                self._by_handle[handle].add(student)
            for spelling in person.spellings:
                self._by_name[spelling].add(student)

    def _is_ours(self, student: str) -> bool:
        """Whether a file that we read added them, and not nbgrader."""
        return bool(self._stored[student]) or student in self._made_up

    def _holding(self, kind: str, value: str) -> set[str]:
        return self._by_key[_slot(kind, value)]

    def _add(self, person: Person, used: set[str]) -> str:
        real = [person.keys.get(kind, "") for kind in _ID_KINDS]
        real.append(person.keys.get(EMAIL, "").partition("@")[0])
        real = [name for name in real if _SAFE_ID.fullmatch(name) and name.casefold() not in used]
        words = name_words(" ".join([person.name[:40], next(iter(person.keys.values()), "")[:20]]))
        base = real[0] if real else "-".join(words if person.name else ["student", *words])[:80] or "student"
        student = next(
            name for n in count(1) if (name := f"{base}-{n}" if n > 1 else base).casefold() not in used
        )
        used.add(student.casefold())
        self._rows[student] = Student(id=student)
        self._session.add(self._rows[student])
        self._forget(student)  # what is left of one whom nbgrader removed
        if not real:
            self._session.execute(STUDENTS.insert(), {"id": student, "has_made_up_id": True})
            self._made_up.add(student)
        return student

    def _forget(self, student: str) -> None:
        self._session.execute(STUDENT_KEYS.delete().filter_by(student=student))
        self._session.execute(STUDENTS.delete().filter_by(id=student))
        self._stored.pop(student, None)
        self._made_up.discard(student)

    def _learn(self, student: str, person: Person, overwrite: bool) -> None:
        row = self._rows[student]
        # Canvas gives a name run together, which has no first part and yields to a proper one.
        better_name = person.first_name and (overwrite or not row.first_name)
        if better_name or (person.name and not (row.first_name or row.last_name)):
            row.first_name, row.last_name = person.first_name or None, person.last_name or None
        for kind, value in person.keys.items():
            if column := {EMAIL: "email", LMS: "lms_user_id"}.get(kind):
                if overwrite or not getattr(row, column):
                    setattr(row, column, value)
            elif overwrite or is_lab_kind(kind) or kind not in self._stored[student]:
                self._store(student, kind, value)

    def _store(self, student: str, kind: str, value: str) -> None:
        if kind not in self._stored[student]:
            self._session.execute(STUDENT_KEYS.insert(), {"student": student, "kind": kind, "value": value})
        elif self._stored[student][kind] != value:
            self._session.execute(
                STUDENT_KEYS.update().filter_by(student=student, kind=kind).values(value=value)
            )
        self._stored[student][kind] = value


def read_students(course: Course) -> Students:
    """For looking people up. Nothing can be changed through it."""
    with reading(course) as connection, Session(connection) as session:
        return Students(session)


def _slot(kind: str, value: str) -> tuple[str, str]:
    return ROSTER if kind in _ID_KINDS else kind, plain_key(value)


def _handles(person: Person) -> set[str]:
    """Keys with their kind forgotten. An equal one is only a hint: two systems may both count from 1."""
    return {
        plain_key(value.partition("@")[0]) for kind, value in person.keys.items() if not is_lab_kind(kind)
    }
