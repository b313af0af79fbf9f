"""What grading one submission produced."""

from dataclasses import dataclass, field

from grader.errors import Unreadable
from grader.verdicts import Status, Verdict

CellKey = tuple[str, str]  # notebook name, grade_id


@dataclass(frozen=True)
class Note:
    """A repair or a cause, for the TA and the student. With `review`, a TA must look before upload."""

    text: str
    review: bool = False


@dataclass
class Result:
    student: str
    failure: Status | None = None  # unreadable, or a grader error that stopped everything
    notes: list[Note] = field(default_factory=list)
    verdicts: dict[CellKey, Verdict] = field(default_factory=dict)
    answers: dict[CellKey, str] = field(default_factory=dict)  # hash of each answer; "" if untouched
    notebooks: dict[str, bytes] = field(default_factory=dict)  # the autograded notebooks, by name
    repeats: dict[CellKey, list[Verdict]] = field(default_factory=dict)  # see `Options.repeats`
    recording: bytes = b""  # the exchange with the student's process, if it really ran

    @classmethod
    def failed(cls, student: str, error: BaseException) -> "Result":
        if isinstance(error, Unreadable):
            return cls(student, Status.UNREADABLE, [Note(str(error))])
        return cls(student, Status.GRADER_ERROR, [Note(f"Grading failed: {type(error).__name__}: {error}")])
