"""What a check decided, and where a student stands."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not run"
    GRADER_ERROR = "grader error"


@dataclass(frozen=True)
class Verdict:
    """`message`, `mistake` and `hint` are for the student; `detail` is for staff alone."""

    outcome: Outcome = Outcome.NOT_RUN
    credit: float = 0.0  # share of the cell's points
    message: str = ""
    mistake: str = ""
    hint: str = ""
    detail: str = ""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Verdict":
        return replace(cls(**fields), outcome=Outcome(fields["outcome"]))

    def score(self, points: float) -> float | None:
        """None where nothing was decided: that is neither points nor a zero."""
        if self.outcome in (Outcome.PASSED, Outcome.FAILED):
            return round(self.credit * points, 9)
        return None

    @property
    def explanation(self) -> str:
        return " ".join(filter(None, (self.message, self.hint)))


PASSED = Verdict(Outcome.PASSED, 1.0)


def worst(verdicts: list[Verdict]) -> Verdict:
    """A cell earns what its weakest check earns, as with a run of asserts."""
    return min(
        verdicts,
        key=lambda verdict: (verdict.score(1) is not None, verdict.credit, not verdict.mistake),
        default=Verdict(),
    )


class Status(StrEnum):
    GRADED = "graded"
    NEEDS_MARKING = "needs marking"
    NEEDS_REVIEW = "needs review"
    UNREADABLE = "unreadable"
    GRADER_ERROR = "grader error"
    MISSING = "missing"


class AnswerFailed(Exception):
    """The student's answer is missing, raised or hung. The text is safe to show to the student."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class BadCheck(Exception):
    """The check cannot judge fairly as it is written. The text tells its author what to change."""
