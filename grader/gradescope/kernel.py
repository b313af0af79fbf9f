"""Inside otter's kernel: run the cells in order, and have the judge decide each check at its own cell."""

import inspect
import math
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from IPython.core.interactiveshell import InteractiveShell
from otter.execute import Checker
from otter.nbmeta_config import NBMetadataConfig

from grader.checks import stored_key
from grader.engine.judge import Judge
from grader.engine.notebook_run import NotebookRun
from grader.gradescope.bundle import KEY_FILE, Bundle
from grader.model.lab import Cell
from grader.model.limits import Stop
from grader.model.verdicts import PASSED, Verdict
from grader.runner import authors, cores, seeding, stderr
from grader.submissions.placement import Step
from grader.values.calls import CallServer, number_of
from grader.values.messages import Author, CallFunction, Raised, ReadVariable, Reply, Request, RunCell

_UNGRADED = "This check could not be graded, so it has no score. Tell the course staff."


@dataclass(frozen=True)
class Report:
    """Why a check failed, or nothing. Students read `public` at once."""

    public: str
    hidden: str


REPORTS: dict[str, Report] = {}  # what the zip's test files report, by grade_id


def grade(unpacked: str, sources: list[tuple[str, int | None]]) -> None:
    """`sources` has each code cell's text, and the position of the master's cell that it stands for."""
    sys.path.remove(unpacked)
    bundle, folder = Bundle.read(Path(unpacked)), os.getcwd()
    steps = [Step("code", text, None if at is None else bundle.notebook.cells[at]) for text, at in sources]
    notebook = _Notebook(bundle.limits.cell_seconds)
    judge = Judge(bundle.lab, bundle.limits, bundle.false_failure_rate)
    stored = stored_key.from_bytes(content) if (content := Path(unpacked, KEY_FILE).read_bytes()) else {}
    keys = {cell: stored_key.serving([values]) for cell, (_, values) in stored.items()}
    absent = stored_key.serving([])
    run = NotebookRun(
        judge, bundle.notebook, steps, notebook.ask, bundle.seed, key=lambda at: keys.get(at, absent)
    )
    cores.install()
    seeding.install()
    seeding.seed(bundle.seed)
    stderr.install()
    for name in filter(lambda name: name.endswith(".py"), bundle.lab.files):
        authors.add_modules([name], Author.STUDENT if name in bundle.lab.editable else Author.LAB)
    with redirect_stderr(_WatchedStream(sys.stderr)):
        run.run_in_one_pass()
    os.chdir(folder)
    Checker.clear_results()  # of any otter checks that the notebook ran by itself
    for visit in run.visits:
        if (cell := visit.step.cell) and cell.is_automatic:
            verdict = run.verdicts[cell.grade_id]
            REPORTS[cell.grade_id] = _report(cell, verdict, visit.reply, bundle.show_hidden)
            result = Checker.check(f"./tests/{cell.grade_id}.py", NBMetadataConfig(), global_env={})
            # otter's cases only pass or fail, and a verdict can carry partial credit.
            score = verdict.score(cell.points or 0)
            result.update_score(math.nan if score is None else score)  # the plugin reads NaN as no score


def _report(cell: Cell, verdict: Verdict, reply: Reply, students_read_hidden: bool) -> Report:
    if verdict == PASSED:
        return Report("", "")
    hidden = "\n".join(filter(None, (verdict.explanation, "" if students_read_hidden else verdict.detail)))
    if verdict.score(1) is None:
        return Report(_UNGRADED, f"{_UNGRADED}\n{hidden}")
    public = str(reply.error or "")
    return Report(public, hidden or "Failed.")


class _WatchedStream:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        if text and (frame := inspect.currentframe()):
            is_wrapped = "write" in vars(self)  # by IPython, which keeps a copy for its history
            stderr.note_write(frame.f_back if is_wrapped else frame)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _Notebook:
    """Answers the judge as a student's confined process would, but from this very process."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.shell = InteractiveShell.instance()
        self.shell.ask_exit = sys.exit  # type: ignore[attr-defined]  # `exit()` ends its cell, not the kernel
        self.server = CallServer(self.shell.user_ns)

    def ask(self, request: Request) -> Reply:
        if not isinstance(request, RunCell | ReadVariable | CallFunction):
            return Reply()  # there is only this one process
        with _interrupted_after(self.seconds) as stops:
            reply = self._run(request) if isinstance(request, RunCell) else self.server.answer(request)
        return replace(reply, stopped=stops[0]) if stops else reply

    def _run(self, cell: RunCell) -> Reply:
        name = self.shell.compile.get_code_name(cell.source, cell.source, self.shell.execution_count)
        authors.add_modules([name], cell.author)
        with stderr.watching() as written:
            reply = self._execute(cell.source)
        return written.applied_to(reply) if cell.author is Author.TEST else reply

    def _execute(self, source: str) -> Reply:
        result = self.shell.run_cell(source)
        if not (error := result.error_before_exec or result.error_in_exec):
            return Reply(number_of(result.result))
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in frames if frame.name == "<module>"), None)
        return Reply(error=Raised.of(error, line))


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[list[Stop]]:
    stops = []

    def interrupt(*_: object) -> None:
        stops.append(Stop.TIME)
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield stops
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
