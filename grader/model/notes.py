"""What is said about a piece of work besides its scores. Code goes by a note's kind, never by its text."""

from dataclasses import dataclass
from enum import StrEnum, auto


class NoteKind(StrEnum):
    """The gradebook stores these values, so renaming one needs a migration."""

    # The files that were handed in
    UNREADABLE = auto()
    FILE_RENAMED = auto()
    FILE_LEFT_OUT = auto()
    FILE_CHANGED = auto()
    SEVERAL_VERSIONS = auto()
    NOTEBOOK_ABSENT = auto()
    NO_ANSWERS_FOUND = auto()
    # Repairs
    LABELS_LOST = auto()
    CELL_DUPLICATED = auto()
    CELL_RETYPED = auto()
    CELL_EDITED = auto()
    IMPORTS_KEPT = auto()
    CELL_MOVED = auto()
    CELL_DELETED = auto()
    ANSWER_NOT_FOUND = auto()
    ANSWER_BELOW_CELL = auto()
    ANSWER_IN_FIXED_CELL = auto()
    ANSWER_REASSIGNED = auto()
    ANSWER_AMBIGUOUS = auto()
    CODE_NOT_RUN = auto()
    SETUP_SKIPPED = auto()
    # Why code failed
    GRADING_FAILED = auto()
    STOPPED = auto()
    WAITS_FOR_INPUT = auto()
    OUT_OF_ORDER = auto()
    MISSING_PACKAGE = auto()
    OWN_PATH = auto()
    NETWORK = auto()
    ACCESS_DENIED = auto()
    # What the controls found
    SETUP_FAILED = auto()
    BETTER_AS_HANDED_IN = auto()
    POINTS_UNPROVEN = auto()
    OTHER = auto()  # stored before notes had kinds, and no reason for review
    # Worked out whenever a status is asked for, and never stored
    NOT_GRADED = auto()
    FLAGGED = auto()
    LATENESS_UNKNOWN = auto()
    MARK_OUT_OF_RANGE = auto()
    MARK_OUTDATED = auto()
    CHECK_NOT_RUN = auto()


@dataclass(frozen=True)
class Note:
    """For the TA and the student. With `review`, a TA must look before the score is final."""

    kind: NoteKind
    text: str
    review: bool = False
    about: str = ""  # the package or file, where reasons for review of one kind can differ
