"""Our tables, beside nbgrader's in gradebook.db, so that one transaction covers a student's whole result."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import JSON, Column, Connection, DateTime, Integer, MetaData, String, Table, inspect, select

from grader.model.notes import Note
from grader.model.results import CellKey
from grader.model.verdicts import Outcome, Status, Verdict
from grader.util.errors import UserError

FORMAT = 1
_ALL = MetaData()


def _name(column: str, key: bool = True) -> Column[str]:
    return Column(column, String(128), primary_key=key, nullable=False)


VERSION = Table("grader_format", _ALL, Column("version", Integer, primary_key=True))
RECORDS = Table("grader_record", _ALL, _name("lab"), _name("student"), Column("record", JSON, nullable=False))
HISTORY = Table(
    "grader_history",
    _ALL,
    Column("id", Integer, primary_key=True),
    _name("lab", key=False),
    _name("student", key=False),
    Column("time", DateTime, nullable=False),  # UTC
    Column("reason", String(200), nullable=False),
    Column("changes", JSON, nullable=False),  # [notebook, grade_id, before, after]
)
# Marks and comments of cells that have left the master. They return if the cell does.
RETIRED = Table(
    "grader_retired",
    _ALL,
    *map(_name, ("lab", "student", "notebook", "grade_id", "kind")),
    Column("fields", JSON, nullable=False),
)


def check_format(connection: Connection) -> bool:
    """Whether our tables exist. Refuses those of a later release."""
    if not inspect(connection).has_table(VERSION.name):
        return False
    version = connection.scalar(select(VERSION.c.version))
    if version is not None and version != FORMAT:
        raise UserError(
            f"{connection.engine.url.database}: a newer grader wrote it (format {version}). Upgrade this one."
        )
    return version is not None


def create_tables(connection: Connection) -> None:
    if not check_format(connection):
        _ALL.create_all(connection)
        connection.execute(VERSION.insert().values(version=FORMAT))


@dataclass
class Record:
    """What nbgrader's tables cannot hold of a result."""

    basis: dict[str, str]  # a hash of each thing that the result depends on
    failure: Status | None = None
    notes: list[Note] = field(default_factory=list)
    verdicts: dict[CellKey, Verdict] = field(default_factory=dict)
    answers: dict[CellKey, str] = field(default_factory=dict)
    notebooks: list[str] = field(default_factory=list)

    @property
    def review_notes(self) -> list[Note]:
        return [note for note in self.notes if note.review]

    @property
    def has_grader_error(self) -> bool:
        outcomes = {verdict.outcome for verdict in self.verdicts.values()}
        return self.failure is Status.GRADER_ERROR or Outcome.GRADER_ERROR in outcomes

    def to_json(self) -> dict[str, Any]:
        return {
            "basis": self.basis,
            "failure": self.failure,
            "notes": [asdict(note) for note in self.notes],
            "verdicts": [[*key, asdict(verdict)] for key, verdict in self.verdicts.items()],
            "answers": [[*key, answer] for key, answer in self.answers.items()],
            "notebooks": self.notebooks,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        return cls(
            data["basis"],
            data["failure"] and Status(data["failure"]),
            [Note(**note) for note in data["notes"]],
            {
                (nb, cell): Verdict(**each | {"outcome": Outcome(each["outcome"])})
                for nb, cell, each in data["verdicts"]
            },
            {(nb, cell): answer for nb, cell, answer in data["answers"]},
            data["notebooks"],
        )


def read_records(connection: Connection, lab_name: str) -> dict[str, Record]:
    if not check_format(connection):
        return {}
    rows = connection.execute(select(RECORDS.c.student, RECORDS.c.record).filter_by(lab=lab_name))
    return {student: Record.from_json(record) for student, record in rows}
