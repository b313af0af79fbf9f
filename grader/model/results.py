"""What grading one submission produced."""

from dataclasses import dataclass, field

from grader.model.notes import Note, NoteKind
from grader.model.verdicts import Status, Verdict
from grader.util.errors import Unreadable

CellKey = tuple[str, str]  # notebook name, grade_id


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
            return cls(student, Status.UNREADABLE, [Note(NoteKind.UNREADABLE, str(error))])
        return cls(
            student,
            Status.GRADER_ERROR,
            [Note(NoteKind.GRADING_FAILED, f"Grading failed: {type(error).__name__}: {error}")],
        )
