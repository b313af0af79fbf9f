"""What grading one submission produced. The engine makes it, and the gradebook stores it as it is."""

from dataclasses import dataclass, field

from grader.model.lab import Lab, Role
from grader.model.notes import Note, NoteKind
from grader.model.verdicts import Outcome, Status, Verdict
from grader.util.errors import Unreadable

CellKey = tuple[str, str]  # notebook name, grade_id
Scores = dict[CellKey, float | None]
BLANK = ""  # in place of the hash of an answer that was left untouched


@dataclass
class Result:
    student: str
    failure: Status | None = None  # unreadable, or a grader error that stopped everything
    notes: list[Note] = field(default_factory=list)
    verdicts: dict[CellKey, Verdict] = field(default_factory=dict)
    answers: dict[CellKey, str] = field(default_factory=dict)  # a hash of each
    # These are not kept in the gradebook.
    notebooks: dict[str, bytes] = field(default_factory=dict)  # the autograded notebooks, by name
    repeats: dict[CellKey, list[Verdict]] = field(default_factory=dict)  # see `Options.repeats`
    recording: bytes = b""  # the exchange with the student's process, if it ran and may be replayed
    was_replayed: bool = False
    was_repaired: bool = False  # other code ran than was handed in
    signs: dict[CellKey, set[str]] = field(default_factory=dict)  # see `Reply.signs`
    setup_errors: set[str] = field(default_factory=set)  # of the lab's cells before any code of the student's
    overran: set[CellKey] = field(default_factory=set)  # checks that reached their own time limit

    @classmethod
    def failed(cls, student: str, error: BaseException) -> "Result":
        if isinstance(error, Unreadable):
            return cls(student, Status.UNREADABLE, [Note(NoteKind.UNREADABLE, str(error))])
        note = Note(NoteKind.GRADING_FAILED, f"Grading failed: {type(error).__name__}: {error}")
        return cls(student, Status.GRADER_ERROR, [note])

    @property
    def review_reasons(self) -> set[tuple[NoteKind, str]]:
        return {(note.kind, note.about) for note in self.notes if note.review}

    @property
    def lost(self) -> set[CellKey]:
        return {key for key, verdict in self.verdicts.items() if verdict.outcome is Outcome.FAILED}

    @property
    def has_grader_error(self) -> bool:
        outcomes = {verdict.outcome for verdict in self.verdicts.values()}
        return self.failure is Status.GRADER_ERROR or Outcome.GRADER_ERROR in outcomes

    def scores(self, lab: Lab) -> Scores:
        """What each graded cell earns before any marking. A blank answer needs no marker."""
        scores: Scores = {}
        for notebook, cell in lab.graded():
            key = notebook.name, cell.grade_id
            if key in self.verdicts:
                scores[key] = self.verdicts[key].score(cell.points or 0)
            else:
                is_blank = cell.role is Role.MANUAL and not self.failure and self.answers.get(key) == BLANK
                scores[key] = 0.0 if is_blank else None
        return scores
