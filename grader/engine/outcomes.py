"""What a notebook's replies mean: a plain test's verdict, and why code failed, in words safe to show."""

import math
import re
from dataclasses import replace
from pathlib import PureWindowsPath

from grader.analysis.imports import imports_in
from grader.analysis.names import names_in
from grader.analysis.syntax import as_python, parse
from grader.engine.causes import cause, stop_reason
from grader.engine.disclosure import disclosed
from grader.engine.visit import Visit
from grader.model.lab import Cell, Lab
from grader.model.limits import Limits, Stop
from grader.model.notes import Note
from grader.model.verdicts import PASSED, Outcome, Verdict
from grader.values.messages import (
    Reply,
)

_LEFTOVER_RAISE = re.compile(r"^\s*raise NotImplementedError", re.MULTILINE)


class Outcomes:
    def __init__(self, lab: Lab, limits: Limits, visits: list[Visit]) -> None:
        self.lab, self.limits, self.visits = lab, limits, visits
        self.causes: list[Note] = []

    def stop_reason(self, reply: Reply) -> str:
        return stop_reason(reply.stopped or Stop.CRASH, self.limits)

    def explain(self, visit: Visit, where: str, reply: Reply) -> None:
        if reply.failed:
            steps = [each.step for each in self.visits]
            later = {
                name for step in steps[visit.index + 1 :] if step.is_students for name in step.names.binds
            }
            for step in steps[: visit.index + 1]:  # an earlier cell would define it, had that cell worked
                later -= names_in(step.source).binds | (
                    names_in(step.cell.solution).binds if step.cell else set()
                )
            note = cause(where, reply, later, self.lab, self.limits)
            self.causes += [note] if note else []

    def disclosed(self, visit: Visit, reply: Reply) -> Reply:
        if not reply.error:
            return reply
        earlier = self.visits[: visit.index + 1]
        sources = [each.step.visible_source for each in earlier]
        subjects: set[str] = set()
        if reply.error.name == NameError.__name__:
            subjects = subjects.union(*(names_in(source).reads for source in sources))
            subjects = subjects.difference(
                *(names_in(each.step.visible_source).binds for each in earlier if not each.reply.failed)
            )
        elif reply.error.name == ModuleNotFoundError.__name__:
            subjects = {
                each.package for source in sources for each in imports_in(source) if not each.is_top_level
            }
        elif name := PureWindowsPath(reply.error.subject.removesuffix(" not found.")).name:
            named = [
                file for file in self.lab.files if any(PureWindowsPath(file).name in each for each in sources)
            ]
            reply, subjects = (
                replace(reply, error=replace(reply.error, subject=name)),
                {PureWindowsPath(file).name for file in named},
            )
        assert reply.error
        return replace(reply, error=disclosed(reply.error, subjects))

    def unanswered(self, visit: Visit) -> str:
        """Why there is a NotImplementedError."""
        answers = [
            each.step for each in self.visits[: visit.index] if each.step.cell and each.step.cell.is_answer
        ]
        if answers and answers[-1].is_written and _LEFTOVER_RAISE.search(answers[-1].source):
            return "Your answer still has the line `raise NotImplementedError()`. Delete it."
        return ""

    def asserted(self, visit: Visit, cell: Cell, reply: Reply) -> Verdict:
        """The verdict of code that ran in the student's process."""
        if reply.stopped is Stop.NOTEBOOK_TIME:
            return self.not_run(reply)
        if reply.stopped:
            return Verdict(Outcome.FAILED, message=f"The test {self.stop_reason(reply)}.")
        if not (error := reply.error):
            return PASSED
        if error.name in ("SyntaxError", "IndentationError") and parse(as_python(cell.source)) is None:
            return Verdict(Outcome.GRADER_ERROR, detail=f"The test cell is not valid Python: {error.text}")
        if error.name == NotImplementedError.__name__:
            return Verdict(
                Outcome.FAILED, message=self.unanswered(visit) or "This question is not answered yet."
            )
        # Only the run that held nothing hidden is quoted.
        if (seen := visit.reply.error) and seen.name == error.name:
            return Verdict(Outcome.FAILED, message=f"A visible test failed: {str(seen)[:500]}")
        kind = disclosed(error, ()).name or "an error"
        said = "failed" if kind == AssertionError.__name__ else f"raised {kind}"
        return Verdict(Outcome.FAILED, message=f"A hidden test {said}.", detail=str(error))

    def not_run(self, reply: Reply) -> Verdict:
        return Verdict(message=f"This check {self.stop_reason(reply)}.")


def partial_credit(number: bool | float, points: float) -> Verdict:
    """nbgrader's convention: a test cell that ends in a number earns that many points."""
    if number is True or (number is not False and math.isclose(number, points)):
        return PASSED
    if number > points:
        return Verdict(
            Outcome.GRADER_ERROR, detail=f"The test gave {number:g} points, and is worth {points:g}."
        )
    earned = float(number) if number > 0 else 0.0
    return Verdict(
        Outcome.FAILED, earned and earned / points, f"The test gave {earned:g} of {points:g} points."
    )
