"""Decide each test cell's verdict. Hidden checks run here, outside the student's process."""

import linecache
import math
import textwrap
import traceback
from dataclasses import dataclass, field, replace
from typing import Any

from grader import checks as library
from grader.analysis.imports import imports_in
from grader.analysis.names import names_in
from grader.checks.core import Check, CheckSettings, collecting, run_check
from grader.engine.causes import cause, stop_reason
from grader.engine.watchdog import CheckTimeout, Watchdog
from grader.model.lab import Cell, Lab, Notebook, Role
from grader.model.limits import Limits, Stop
from grader.model.notes import Note
from grader.model.verdicts import PASSED, AnswerFailed, Outcome, Verdict, worst
from grader.submissions.placement import Step
from grader.values.messages import Ask, Reply, Request, RunCell

# For a cell's hidden checks, without the student's code that they call. A longer cell limit replaces it.
CHECK_SECONDS = 60


class Judge:
    """A lab's checks, loaded once and shared by every thread."""

    def __init__(self, lab: Lab, limits: Limits, false_failure_rate: float) -> None:
        self.lab, self.limits = lab, limits
        self.checks: dict[Cell, list[Check]] = {}
        self.broken: dict[Cell, str] = {}
        for notebook in lab.notebooks:
            self._load(notebook)
        self.budget = false_failure_rate / max(1, sum(map(len, self.checks.values())))

    def settings(self, seed: int) -> CheckSettings:
        return CheckSettings(seed, self.budget, self.lab.folder)

    def _load(self, notebook: Notebook) -> None:
        namespace = {name: getattr(library, name) for name in library.__all__} | {"__name__": "checks"}
        for cell in notebook.cells:
            if cell.judged:
                filename = f"{notebook.name}.ipynb: {cell.grade_id}"
                source = textwrap.dedent(cell.hidden)
                linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
                try:
                    _borrow_imports(notebook, names_in(source).reads - names_in(source).binds, namespace)
                    with collecting() as found:
                        exec(compile(source, filename, "exec"), namespace)
                    self.checks[cell] = found
                except Exception:
                    self.broken[cell] = traceback.format_exc(limit=-2)


def _borrow_imports(notebook: Notebook, wanted: frozenset[str], namespace: dict[str, Any]) -> None:
    """A live check sees the `np` of the setup cell, so a judged one does too."""
    for cell in notebook.cells:
        if cell.kind == "code" and not cell.is_answer:
            for each in imports_in(cell.released):
                if each.is_top_level and each.name in wanted - namespace.keys():
                    exec(each.statement, namespace)


@dataclass
class NotebookRun:
    """One notebook, run from top to bottom through `ask`."""

    judge: Judge
    ask: Ask
    seed: int
    repeat_seeds: tuple[int, ...] = ()
    has_own_files: bool = False
    outputs: dict[Step, list[Any]] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    repeats: dict[str, list[Verdict]] = field(default_factory=dict)
    causes: list[Note] = field(default_factory=list)
    broken_setup: str = ""
    steps: list[Step] = field(default_factory=list)  # the code cells
    position: int = 0  # of the one that is running

    def run(self, steps: list[Step]) -> None:
        self.steps = [step for step in steps if step.kind == "code"]
        in_setup = not self.has_own_files
        for position, step in enumerate(self.steps):
            self.position, cell = position, step.cell
            in_setup &= not step.is_written and (cell is None or cell.role in (Role.GIVEN, Role.LOCKED))
            if cell and cell.is_automatic:
                self.verdicts[cell.grade_id] = self._test(step, cell)
            elif step.source.strip():
                reply = self._run(step, step.source, is_test=False)
                if in_setup and reply.failed:
                    self.broken_setup = (
                        f"{self._where()} fails before any code of the student's: {_error(reply)}"
                    )

    def notes(self) -> list[Note]:
        """A cause needs a TA's eye only if it may have cost points."""
        lost_points = any(verdict != PASSED for verdict in self.verdicts.values())
        notes = [replace(note, review=note.review and lost_points) for note in dict.fromkeys(self.causes)]
        return sorted(notes, key=lambda note: not note.review)[:20]

    def _where(self) -> str:
        cell = self.steps[self.position].cell
        return f"Cell {cell.grade_id}" if cell and cell.grade_id else f"Code cell {self.position + 1}"

    def _explain(self, where: str, reply: Reply) -> None:
        if reply.failed:
            note = cause(where, reply, self.steps[self.position + 1 :], self.judge.lab, self.judge.limits)
            self.causes += [note] if note else []

    def _run(self, step: Step, source: str, is_test: bool) -> Reply:
        reply = self.ask(RunCell(source, self.position + 1, is_test))
        self.outputs[step] = list(reply.outputs)
        if reply.stopped:
            self.outputs[step].append(error_output("Stopped", f"This cell {self._stop_reason(reply)}."))
        self._explain(self._where(), reply)
        return reply

    def _stop_reason(self, reply: Reply) -> str:
        return stop_reason(reply.stopped or Stop.CRASH, self.judge.limits)

    def _test(self, step: Step, cell: Cell) -> Verdict:
        if cell.judged:
            visible = self._asserted(cell, self._run(step, cell.released, is_test=False))
            hidden = self._judged(cell, self.seed)
            # A hidden check knows the mistake, and its credit; a visible one can only fail.
            verdict, *self.repeats[cell.grade_id] = (
                visible if each == PASSED else each
                for each in (hidden, *(self._judged(cell, seed) for seed in self.repeat_seeds))
            )
        else:
            reply = self._run(step, cell.source, is_test=True)
            verdict = self._asserted(cell, reply)
            if verdict == PASSED and reply.value is not None:
                verdict = _partial_credit(reply.value, cell.points or 0)
        if self.broken_setup and verdict.outcome is Outcome.FAILED:
            verdict = Verdict(Outcome.GRADER_ERROR, detail=self.broken_setup)
        if verdict != PASSED and (cell.judged or verdict.outcome is not Outcome.FAILED):
            text = "\n".join(filter(None, (verdict.explanation, verdict.detail)))
            self.outputs[step].append(error_output(f"Check {verdict.outcome}", text))
        return verdict

    def _asserted(self, cell: Cell, reply: Reply) -> Verdict:
        """The verdict of code that ran in the student's process."""
        if reply.stopped is Stop.NOTEBOOK_TIME:
            return self._not_run(reply)
        if reply.stopped:
            return Verdict(Outcome.FAILED, message=f"The test {self._stop_reason(reply)}.")
        if not reply.error:
            return PASSED
        if reply.error.name in ("SyntaxError", "IndentationError") and not names_in(cell.source).is_python:
            return Verdict(
                Outcome.GRADER_ERROR, detail=f"The test cell is not valid Python: {reply.error.text}"
            )
        if reply.error.name == "NotImplementedError":
            return Verdict(Outcome.FAILED, message="This question is not answered yet.")
        if cell.judged or not cell.hidden or 0 < (reply.error.line or 0) <= _lines_before_hidden(cell):
            return Verdict(Outcome.FAILED, message=f"A visible test failed: {_error(reply)[:500]}")
        kind = reply.error.name if reply.error.name.isidentifier() else "an error"
        said = "failed" if kind == "AssertionError" else f"raised {kind[:60]}"
        return Verdict(Outcome.FAILED, message=f"A hidden test {said}.", detail=_error(reply))

    def _not_run(self, reply: Reply) -> Verdict:
        return Verdict(message=f"This check {self._stop_reason(reply)}.")

    def _judged(self, cell: Cell, seed: int) -> Verdict:
        if not self.judge.checks.get(cell):
            return Verdict(
                Outcome.GRADER_ERROR, detail=self.judge.broken.get(cell, "The cell defines no check.")
            )
        cut_short: list[Reply] = []
        watchdog = Watchdog(max(CHECK_SECONDS, self.judge.limits.cell_seconds))

        def send(request: Request) -> Reply:
            with watchdog.paused():
                reply = self.ask(request)
            self._explain(f"The code called by {cell.grade_id}", reply)
            if reply.stopped:
                cut_short.append(reply)
                raise AnswerFailed(f"Your code {self._stop_reason(reply)}.")
            return reply

        settings = self.judge.settings(seed)
        try:
            with watchdog:
                verdict = worst([run_check(check, send, settings) for check in self.judge.checks[cell]])
        except CheckTimeout:
            detail = f"The hidden check ran for over {watchdog.seconds:g} seconds. Look for an endless loop."
            return Verdict(Outcome.GRADER_ERROR, detail=detail)
        late = [reply for reply in cut_short if reply.stopped is Stop.NOTEBOOK_TIME]
        return self._not_run(late[0]) if late else verdict


def _partial_credit(number: bool | float, points: float) -> Verdict:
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


def _lines_before_hidden(cell: Cell) -> int:
    pairs = zip(cell.source.strip("\n").split("\n"), cell.released.strip("\n").split("\n"), strict=False)
    return next(
        (n for n, (full, shown) in enumerate(pairs) if full != shown),
        cell.released.strip("\n").count("\n") + 1,
    )


def _error(reply: Reply) -> str:
    return str(reply.error or reply.stopped)


def error_output(name: str, text: str) -> dict[str, Any]:
    return {
        "output_type": "error",
        "ename": name,
        "evalue": text,
        "traceback": f"{name}: {text}".splitlines(),
    }
