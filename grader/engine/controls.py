"""A lost point is final only once the controls leave the answer as its only cause.

The answer key must pass the same test here and now, and the notebook as it was handed in must do no better.
The runner sees to the third control: a limit counts a notebook's own use, on a machine that had room.
"""

import threading
from dataclasses import replace

from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.model.notes import Note, NoteKind
from grader.model.results import Result
from grader.model.verdicts import PASSED, Outcome, Verdict
from grader.submissions.submission import Submission
from grader.values.messages import Sign

KEY_MAY_FAIL = "key-may-fail"  # a test cell's tag
_KEY_FAILS = f"The answer key fails this too. Correct the master, or tag a right test `{KEY_MAY_FAIL}`."
_SIGNS = {
    Sign.SHELL_CHANGED: "the notebook changed how IPython runs cells",
    Sign.TOOL_REPLACED: "the notebook replaced a function that the test relies on",
    Sign.EQUALS_ANYTHING: "the answer is an object that matches anything",
    Sign.NOTHING_ASSERTED: "none of its assertions was reached",
    Sign.LIBRARY_STDERR: "a library or program wrote to stderr during it, but not for the answer key",
}


class Controls:
    def __init__(self, engine: Engine, key_recording: bytes = b"") -> None:
        self.engine, self.lab = engine, engine.lab
        self.key_recording = key_recording  # for the caller to keep until the next run
        self._key: Result | None = None
        self._lock = threading.Lock()

    def grade(self, submission: Submission, options: Options) -> Result:
        result = self.engine.grade(submission, options)
        if result.failure or not (result.lost or result.signs or result.overran):
            return result
        key = self._answer_key(may_replay=result.was_replayed)
        if key.failure:
            return replace(key, student=submission.student)
        self._hold_what_the_key_fails(result, key)
        self._question_the_setup(result, key, submission)
        self._question_points(result, key)
        if result.lost and result.was_repaired:
            self._question_repairs(result, submission)
        if result.has_grader_error:  # the next run must meet the machine as it is by then
            result.recording = b""
        return result

    def _answer_key(self, may_replay: bool) -> Result:
        """It runs at most once. A recording of it serves only to control other recordings."""
        with self._lock:
            if self._key is None or (self._key.was_replayed and not may_replay):
                options = Options(figures=False, recording=self.key_recording if may_replay else b"")
                key = self._key = self.engine.grade(Submission.answer_key(self.lab), options)
                if not key.was_replayed:
                    self.key_recording = b"" if key.lost or key.has_grader_error else key.recording
                for notebook, cell in self.lab.graded():
                    if (notebook.name, cell.grade_id) in key.overran:  # spare each student that wait
                        self.engine.judge.broken[cell] = key.verdicts[notebook.name, cell.grade_id].detail
            return self._key

    def _hold_what_the_key_fails(self, result: Result, key: Result) -> None:
        for notebook, cell in self.lab.graded():
            place = notebook.name, cell.grade_id
            if (
                place in result.lost
                and key.verdicts[place] != PASSED
                and KEY_MAY_FAIL not in cell.metadata.get("tags", [])
            ):
                failure = key.verdicts[place]
                lines = [
                    _KEY_FAILS,
                    *(f"The key fails in {error}." for error in sorted(key.setup_errors)),
                    failure.message,
                    failure.detail,
                ]
                result.verdicts[place] = Verdict(Outcome.GRADER_ERROR, detail="\n".join(filter(None, lines)))

    def _question_the_setup(self, result: Result, key: Result, submission: Submission) -> None:
        """The lab's own cells failed, before any code of the student's, where they did not for the key."""
        if not (result.lost and (errors := result.setup_errors - key.setup_errors)):
            return
        text = f"The lab's own code fails in {min(errors)}."
        if any(name.endswith(".py") or name in self.lab.editable for name in submission.files):
            result.notes.append(
                Note(NoteKind.SETUP_FAILED, f"{text} A file that was handed in may be why.", review=True)
            )
        else:
            result.verdicts |= dict.fromkeys(result.lost, Verdict(Outcome.GRADER_ERROR, detail=text))

    def _question_repairs(self, result: Result, submission: Submission) -> None:
        other = self.engine.grade(submission, Options(figures=False, as_handed_in=True))
        if other.failure:
            detail = " ".join(note.text for note in other.notes)
            result.verdicts |= dict.fromkeys(result.lost, Verdict(Outcome.GRADER_ERROR, detail=detail))
        for place in sorted(result.lost & other.verdicts.keys()):
            if other.verdicts[place].credit > result.verdicts[place].credit:
                text = f"{place[1]} does better with the notebook and files exactly as they were handed in."
                result.notes.append(
                    Note(NoteKind.BETTER_AS_HANDED_IN, text, review=True, about="/".join(place))
                )

    def _question_points(self, result: Result, key: Result) -> None:
        """A sign counts only where the key does not give it too."""
        for place, signs in result.signs.items():
            kinds = {sign.partition(" ")[0] for sign in signs - key.signs.get(place, set())}
            verdict = result.verdicts[place]
            if verdict.credit or (Sign.SHELL_CHANGED in kinds and verdict.outcome is Outcome.FAILED):
                for why in [text for sign, text in _SIGNS.items() if sign in kinds][:1]:
                    text = f"{place[1]} may not have tested the answer: {why}."
                    result.notes.append(
                        Note(NoteKind.POINTS_UNPROVEN, text, review=True, about="/".join(place))
                    )
