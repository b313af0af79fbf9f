"""Pieces of work, each with its students and its latest result."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from grader.gradebook.nbgrader_tables import Only, among
from grader.gradebook.schema import CELL_RESULTS, MEMBERS, WORKS
from grader.model.notes import Note, NoteKind
from grader.model.results import Result
from grader.model.verdicts import Status, Verdict


@dataclass(frozen=True)
class Inputs:
    """A hash of each thing that a result depends on."""

    submission: str
    master: str
    seed: str
    settings: str
    packages: str


@dataclass
class Work:
    id: int
    folder: str  # the student id under which its files lie
    students: list[str]
    inputs: Inputs | None  # None until it is graded here: nbgrader's own marks may come first
    result: Result


def read_works(connection: Connection, lab_name: str, students: Only = None) -> dict[str, Work]:
    """By student. Those who share a piece of work share the object."""
    chosen = select(MEMBERS.c.work).where(MEMBERS.c.lab == lab_name, among(MEMBERS.c.student, students))
    works = {}
    for row in connection.execute(select(WORKS).where(WORKS.c.id.in_(chosen))):
        notes = [Note(**note | {"kind": NoteKind(note["kind"])}) for note in row.notes]
        result = Result(row.folder, row.failure and Status(row.failure), notes)
        works[row.id] = Work(row.id, row.folder, [], row.inputs and Inputs(**row.inputs), result)
    for work, notebook, grade_id, answer, verdict in connection.execute(
        select(CELL_RESULTS).where(CELL_RESULTS.c.work.in_(chosen))
    ):
        if answer is not None:
            works[work].result.answers[notebook, grade_id] = answer
        if verdict:
            works[work].result.verdicts[notebook, grade_id] = Verdict.from_json(verdict)
    for row in connection.execute(
        select(MEMBERS).where(MEMBERS.c.work.in_(chosen)).order_by(MEMBERS.c.student)
    ):
        works[row.work].students.append(row.student)
    return {student: work for work in works.values() for student in work.students}


def find_or_add_work(connection: Connection, lab_name: str, folder: str, others: Collection[str] = ()) -> int:
    """The work in that student's folder. From now on it counts for them, and for `others`."""
    key = {"lab": lab_name, "folder": folder}
    if (work := connection.scalar(select(WORKS.c.id).filter_by(**key))) is None:
        connection.execute(WORKS.insert(), key)
        work = connection.execute(select(WORKS.c.id).filter_by(**key)).scalar_one()
    students = {folder, *others}
    connection.execute(MEMBERS.delete().where(MEMBERS.c.lab == lab_name, MEMBERS.c.student.in_(students)))
    connection.execute(
        MEMBERS.insert(), [{"lab": lab_name, "student": each, "work": work} for each in students]
    )
    return work


def store_result(connection: Connection, work: int, inputs: Inputs, result: Result) -> None:
    fields = {"inputs": asdict(inputs), "failure": result.failure, "notes": list(map(asdict, result.notes))}
    connection.execute(WORKS.update().filter_by(id=work), fields)
    connection.execute(CELL_RESULTS.delete().filter_by(work=work))
    rows = [
        {
            "work": work,
            "notebook": key[0],
            "grade_id": key[1],
            "answer": result.answers.get(key),
            "verdict": asdict(result.verdicts[key]) if key in result.verdicts else None,
        }
        for key in result.answers.keys() | result.verdicts.keys()
    ]
    if rows:
        connection.execute(CELL_RESULTS.insert(), rows)
