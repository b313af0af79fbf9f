"""Each change to the automatic scores, with its time and reasons."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from enum import StrEnum, auto

from sqlalchemy import Connection, select

from grader.gradebook.nbgrader_tables import Only, among
from grader.gradebook.schema import MEMBERS, REGRADES
from grader.model.results import Scores
from grader.util.times import utc_now


class Reason(StrEnum):
    """Why work is graded. The first five say which of its `Inputs` changed."""

    SUBMISSION = auto()
    MASTER = auto()
    SEED = auto()
    SETTINGS = auto()
    PACKAGES = auto()
    FIRST = auto()
    GRADER_ERROR = auto()
    UNFINISHED = auto()
    FORCED = auto()


_WORDS = {
    Reason.FIRST: "first grading",
    Reason.GRADER_ERROR: "earlier grader error",
    Reason.UNFINISHED: "unfinished files",
    Reason.FORCED: "forced",
}


def describe_reasons(reasons: Sequence[Reason]) -> str:
    return _WORDS.get(reasons[0]) or f"changed {', '.join(reasons)}"


@dataclass(frozen=True)
class Change:
    notebook: str
    grade_id: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Regrade:
    student: str
    time: datetime
    reasons: list[Reason]
    changes: list[Change]


def changes(before: Scores, after: Scores) -> list[Change]:
    return [
        Change(*key, before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def record_regrade(connection: Connection, work: int, reasons: list[Reason], changed: list[Change]) -> None:
    if changed:
        row = {"work": work, "time": utc_now(), "reasons": reasons, "changes": list(map(astuple, changed))}
        connection.execute(REGRADES.insert(), row)


def read_regrades(connection: Connection, lab_name: str, students: Only = None) -> list[Regrade]:
    rows = connection.execute(
        select(MEMBERS.c.student, REGRADES)
        .join_from(MEMBERS, REGRADES, MEMBERS.c.work == REGRADES.c.work)
        .where(MEMBERS.c.lab == lab_name, among(MEMBERS.c.student, students))
        .order_by(MEMBERS.c.student, REGRADES.c.id)
    )
    return [
        Regrade(
            row.student, row.time, list(map(Reason, row.reasons)), [Change(*each) for each in row.changes]
        )
        for row in rows
    ]
