"""Run one cell's `@check` functions against a notebook."""

import copy
from dataclasses import dataclass, replace

from grader.checks.running import run_check
from grader.engine.judge import Judge
from grader.engine.outcomes import Outcomes
from grader.engine.visit import Visit
from grader.engine.watchdog import CheckTimeout, Watchdog
from grader.model.lab import Cell
from grader.model.limits import Stop
from grader.model.verdicts import AnswerFailed, Outcome, Verdict, worst
from grader.values.messages import (
    Ask,
    ReadVariable,
    Reply,
    Request,
)

# For a cell's hidden checks, without the student's code that they call. A longer cell limit replaces it.
CHECK_SECONDS = 60


@dataclass
class JudgedCell:
    judge: Judge
    cell: Cell
    visit: Visit
    outcomes: Outcomes
    ask: Ask
    key: Ask | None
    has_overrun: bool = False

    def verdict(self, seed: int) -> Verdict:
        visit, cell = self.visit, self.cell
        cut_short: list[Reply] = []
        watchdog = Watchdog(max(CHECK_SECONDS, self.judge.limits.cell_seconds))

        def send(request: Request) -> Reply:
            if isinstance(request, ReadVariable) and request.name in visit.variables:
                reply = copy.deepcopy(visit.variables[request.name])  # a check may change what it gets
            else:
                with watchdog.paused():
                    reply = self.ask(request)
            shown = self.outcomes.disclosed(visit, reply)
            self.outcomes.explain(visit, f"The code called by {cell.grade_id}", shown)
            if reply.stopped:
                cut_short.append(reply)
                raise AnswerFailed(f"Your code {self.outcomes.stop_reason(reply)}.")
            if reply.error and shown.error:
                if reply.error.name == NotImplementedError.__name__ and (
                    why := self.outcomes.unanswered(visit)
                ):
                    raise AnswerFailed(why)
                return replace(reply, error=replace(shown.error, traceback=reply.error.traceback))
            return reply

        def ask_key(request: Request) -> Reply:
            assert self.key
            with watchdog.paused():
                return self.key(request)

        verdicts: list[Verdict] = []
        settings = self.judge.settings(seed, counts_asserts=True, key=ask_key if self.key else None)
        try:
            with watchdog:
                for check in self.judge.checks[cell]:
                    verdicts.append(run_check(check, send, settings))
        except CheckTimeout:
            self.has_overrun = True
            name = self.judge.checks[cell][: len(verdicts) + 1][-1].__name__
            detail = (
                f"The check `{name}` ran for over {watchdog.seconds:g} seconds. Look for an endless loop."
            )
            return Verdict(Outcome.GRADER_ERROR, detail=detail)
        late = [reply for reply in cut_short if reply.stopped is Stop.NOTEBOOK_TIME]
        return self.outcomes.not_run(late[0]) if late else worst(verdicts)
