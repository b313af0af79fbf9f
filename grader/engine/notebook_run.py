"""Run one notebook and decide its tests: first all that its student may see, then the hidden work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from grader.analysis.dependencies import checked_names, flow
from grader.analysis.hidden import (
    changes_libraries,
    starts_as_released,
    trusted_names,
    visible_lines,
)
from grader.analysis.imports import imports_in
from grader.analysis.readers import may_read_any_name, names_read, reads_history
from grader.engine.judge import Judge
from grader.engine.judged_cell import JudgedCell
from grader.engine.outcomes import Outcomes, partial_credit
from grader.engine.visit import Visit
from grader.model.lab import Cell, Notebook, Role
from grader.model.limits import Stop
from grader.model.notes import Note
from grader.model.results import CellKey
from grader.model.verdicts import PASSED, Outcome, Verdict
from grader.runner.effects import ANY_NAME
from grader.submissions.placement import Step
from grader.values.messages import (
    Ask,
    Author,
    ReadFiles,
    ReadVariable,
    Reply,
    Request,
    Rewind,
    RunCell,
    Snapshot,
)


class NotebookRun:
    def __init__(
        self,
        judge: Judge,
        notebook: Notebook,
        steps: list[Step],
        ask: Ask,
        seed: int,
        repeat_seeds: tuple[int, ...] = (),
        key: Callable[[CellKey], Ask] | None = None,
    ) -> None:
        self.judge, self.notebook, self.ask, self.key = judge, notebook, ask, key
        self.seeds = (seed, *repeat_seeds)
        self.visits = [Visit(step, index) for index, step in enumerate(s for s in steps if s.kind == "code")]
        self.requests = 0  # visible ones so far
        self.keeps_effects = False  # hidden work has changed something that later tests may notice
        self.outputs: dict[Step, list[Any]] = {}
        self.verdicts: dict[str, Verdict] = {}
        self.repeats: dict[str, list[Verdict]] = {}
        self.signs: dict[str, set[str]] = {}
        self.overran: set[str] = set()
        self.outcomes = Outcomes(judge.lab, judge.limits, self.visits)

    def ask_visibly(self, request: Request) -> Reply:
        self.requests += 1
        return self.ask(request)

    def run_visible(self) -> None:
        for visit in self.visits:
            self.show(visit)

    def read_files(self, names: list[str]) -> dict[str, bytes]:
        """From the notebook's folder. Call it before any hidden work, which could be drawn into them."""
        found = self.ask_visibly(ReadFiles(names)).value if names else {}
        files = found if isinstance(found, dict) else {}
        return {name: files[name].tobytes() for name in names if isinstance(files.get(name), np.ndarray)}

    def run_hidden(self) -> None:
        last_test = max(
            (each.index for each in self.visits if each.step.cell and each.step.cell.is_automatic), default=-1
        )
        for visit in self.visits[: last_test + 1]:
            self.decide(visit)

    def run_in_one_pass(self) -> None:
        """Where there is only one process, as on Gradescope: each cell runs once, and whole."""
        for visit in self.visits:
            cell = visit.step.cell
            self.keeps_effects = bool(cell and cell.has_hidden_code)
            if not self.keeps_effects:
                self.show(visit)
            self.decide(visit, is_first_run=self.keeps_effects)

    def show(self, visit: Visit) -> None:
        """Run the cell as the student has it."""
        step, cell = visit.step, visit.step.cell
        source = step.visible_source
        if cell and cell.has_hidden_code:
            self.ask(Snapshot())
            source = source if source.strip() else "# hidden"  # so that it has its place in the history
        visit.position = self.requests
        if source.strip():
            request = self._request(step, source)
            if cell and cell.has_hidden_code and step.visible_source.strip() and self._later_tests(visit):
                request = replace(request, later_names=[])  # the names would tell of hidden tests
            visit.reply = self.ask_visibly(request)
            self._keep_outputs(visit, visit.reply)
            self.outcomes.explain(visit, visit.where, visit.reply)
        if cell and cell.judged:
            visit.variables = {each.name: self.ask_visibly(each) for each in self._reads(cell)}
            visit.position = self.requests
            if visit.has_functions:
                self.ask(Snapshot())

    def _reads(self, cell: Cell) -> list[ReadVariable]:
        return list(map(ReadVariable, self.judge.parameters(cell)))

    def decide(self, visit: Visit, is_first_run: bool = False) -> None:
        if not (cell := visit.step.cell) or not (cell.is_automatic or cell.has_hidden_code):
            return
        if cell.judged:
            visible = self.outcomes.asserted(visit, cell, visit.reply)
            # A hidden check knows the mistake, and its credit; a visible one can only fail.
            verdict, *self.repeats[cell.grade_id] = (
                visible if each == PASSED else each for each in self._judged(visit, cell)
            )
        else:
            reply = self._whole_cell(visit, cell)
            if is_first_run and reply.error and 0 < (reply.error.line or 0) <= visible_lines(cell):
                visit.reply = reply
            if not cell.is_automatic:
                return
            verdict = self.outcomes.asserted(visit, cell, reply)
            if verdict == PASSED and reply.value is not None:
                verdict = partial_credit(reply.value, cell.points or 0)
            if signs := {sign for sign in reply.signs if isinstance(sign, str)}:
                self.signs[cell.grade_id] = signs
        self.verdicts[cell.grade_id] = verdict
        if verdict != PASSED and (cell.judged or verdict.outcome is not Outcome.FAILED):
            text = "\n".join(filter(None, (verdict.explanation, verdict.detail if cell.hidden else "")))
            self.outputs.setdefault(visit.step, []).append(error_output(f"Check {verdict.outcome}", text))

    def notes(self) -> list[Note]:
        """A cause needs a TA's eye only if it may have cost points."""
        lost_points = any(verdict != PASSED for verdict in self.verdicts.values())
        notes = [
            replace(note, review=note.review and lost_points) for note in dict.fromkeys(self.outcomes.causes)
        ]
        return sorted(notes, key=lambda note: not note.review)[:20]

    def setup_errors(self) -> set[str]:
        """Of the lab's cells before any code of the student's."""
        errors = set()
        for visit in self.visits:
            cell = visit.step.cell
            if visit.step.is_written or (cell and cell.role not in (Role.GIVEN, Role.LOCKED)):
                break
            if cell and visit.reply.failed:
                failure = visit.reply.error.name if visit.reply.error else visit.reply.stopped
                errors.add(f"{self.notebook.places[self.notebook.cells.index(cell)]} ({failure})")
        return errors

    def _request(self, step: Step, source: str) -> RunCell:
        cell = step.cell
        if cell and cell.is_automatic:
            is_whole = source == cell.source and not cell.judged
            return RunCell(source, Author.TEST, trusted_names(self.notebook, cell) if is_whole else [])
        is_answer = step.is_written or (cell is not None and cell.is_answer)
        return RunCell(source, Author.STUDENT if is_answer else Author.LAB)

    def _whole_cell(self, visit: Visit, cell: Cell) -> Reply:
        """What the cell does with its hidden part, after all that earlier hidden parts did."""
        is_settled = not cell.has_hidden_code or (visit.reply.failed and starts_as_released(cell))
        if visit.reply.stopped is Stop.NOTEBOOK_TIME or (is_settled and not self.keeps_effects):
            return visit.reply
        if not cell.source.strip():
            return visit.reply
        self.ask(Rewind(visit.position, self.keeps_effects))
        request, later = self._request(visit.step, cell.source), self._later_names(visit, cell)
        if later and not self.keeps_effects:
            self.keeps_effects = (
                # What the visible part did must not stand either: the hidden part may undo it.
                visit.reply.has_side_effects
                or not later.isdisjoint(flow(cell.released).defines)
                or reads_history(later)
                or changes_libraries(self.notebook, cell)
            )
            request = replace(request, later_names=None if self.keeps_effects else sorted(later))
        reply = self.ask(request)
        self.keeps_effects |= reply.has_side_effects
        if cell.has_hidden_code:  # no student sees the outputs of such a cell
            self._keep_outputs(visit, reply)
        self.outcomes.explain(visit, visit.where, self.outcomes.disclosed(visit, reply))
        return reply

    def _later_tests(self, visit: Visit) -> list[Cell]:
        cells = [each.step.cell for each in self.visits[visit.index + 1 :]]
        return [cell for cell in cells if cell and cell.is_automatic]

    def _later_names(self, visit: Visit, cell: Cell) -> set[str]:
        """That later tests may read, directly or through the cells before them. None without such a test."""
        if not (tests := self._later_tests(visit)):
            return set()
        steps = [each.step for each in self.visits]
        sources = [step.visible_source if step.cell and step.cell.judged else step.source for step in steps]
        earlier, later = sources[: visit.index], sources[visit.index + 1 :]
        names = names_read(earlier, later).union(*map(checked_names, tests), ["__name__"])
        if may_read_any_name(earlier, later):
            names.add(ANY_NAME)
        return names - {each.name for each in imports_in(cell.released)}

    def _keep_outputs(self, visit: Visit, reply: Reply) -> None:
        self.outputs[visit.step] = list(reply.outputs)
        if reply.stopped:
            self.outputs[visit.step].append(
                error_output("Stopped", f"This cell {self.outcomes.stop_reason(reply)}.")
            )

    def _judged(self, visit: Visit, cell: Cell) -> list[Verdict]:
        """Under each seed."""
        if cell in self.judge.broken or not self.judge.checks.get(cell):
            detail = self.judge.broken.get(cell, "The cell defines no check.")
            return [Verdict(Outcome.GRADER_ERROR, detail=detail) for _ in self.seeds]
        if self.keeps_effects:  # the checks see what earlier hidden tests did
            visit.variables = {}
        if self.keeps_effects or visit.has_functions:
            self.ask(Rewind(visit.position, self.keeps_effects))
        key = self.key((self.notebook.name, cell.grade_id)) if self.key else None
        judged = JudgedCell(self.judge, cell, visit, self.outcomes, self.ask, key)
        verdicts = list(map(judged.verdict, self.seeds))
        if judged.has_overrun:
            self.overran.add(cell.grade_id)
        return verdicts


def error_output(name: str, text: str) -> dict[str, Any]:
    return {
        "output_type": "error",
        "ename": name,
        "evalue": text,
        "traceback": f"{name}: {text}".splitlines(),
    }
