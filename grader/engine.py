"""Grade submissions: repair each, run it in a confined fork, and judge it. No course is written."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from grader.conditions import Setup, grader_version, package_set
from grader.digests import digest, file_digest
from grader.errors import Unreadable
from grader.files import write_whole
from grader.inert import inert_attachments, inert_markdown, inert_outputs
from grader.judge import Ask, Hearing, Judge
from grader.lab import Lab, Notebook
from grader.matching import Match
from grader.notebooks import cell_node, read_cells, write_cells
from grader.placement import Step
from grader.recording import Diverged, Player, Recorder
from grader.repair import Repaired, repair
from grader.results import Note, Result
from grader.runner import samplers
from grader.runner.host import WarmProcess
from grader.runner.scratch import furnish, remove_tree
from grader.runner.session import Session
from grader.submission import Submission, another_lab
from grader.warming import WarmPool

__all__ = ["Engine", "Options", "Setup"]
Job = TypeVar("Job")
Done = TypeVar("Done")
Connect = Callable[[], AbstractContextManager[Ask]]


@dataclass(frozen=True)
class Options:
    seed: int | None = None  # in place of the course's
    repeats: tuple[int, ...] = ()  # more seeds under which each judged check runs again
    figures: bool = True
    skip: frozenset[str] = frozenset()  # grade_ids of cells to leave out
    recording: bytes = b""  # of an earlier run, to be reused if it still applies


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Engine:
    def __init__(self, lab: Lab, setup: Setup, jobs: int | None = None, expected: int = 30) -> None:
        """`expected` is about how many submissions will come, which decides how much warming up pays."""
        self.lab, self.setup = lab, setup
        self.jobs = jobs or available_cores()
        self.pool = WarmPool(lab, setup, expected)
        self.threads = ThreadPoolExecutor(self.jobs)
        self.priming = threading.Lock()
        self.loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        self.pool.close()
        self.threads.shutdown()

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.lab, self.setup.limits, self.setup.false_failure_rate)

    @property
    def judge(self) -> Judge:
        with self.loading:
            return self._judge

    def warm_up(self) -> None:
        """Start the warm process now, so that it loads while the caller does something else."""
        if self._unprimed() is None:
            self.pool.get(starts_with_opening=True)

    def map(self, jobs: Iterable[tuple[Submission, Options]]) -> Iterator[Result]:
        self.warm_up()
        return self.spread(lambda job: self.grade(*job), jobs)

    def spread(self, work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
        """Do `work` on all cores, in order of completion, holding only a few jobs at a time."""
        waiting = iter(jobs)
        running: set[Future[Done]] = set()
        while running := running | {
            self.threads.submit(work, job) for job in islice(waiting, 2 * self.jobs - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)

    def grade(self, submission: Submission, options: Options | None = None) -> Result:
        """Never raises for one submission's sake: a failure is in the result."""
        options = options or Options()
        if options.seed is None:
            options = replace(options, seed=self.setup.seed)
        try:
            repaired = self._repair(submission, options)
            conditions = self._conditions(submission, options)
            with suppress(Diverged):
                player = Player(options.recording, conditions)
                return self._hear(submission, options, repaired, lambda: nullcontext(player.ask))
            self._prime()
            return self._run(submission, options, repaired, Recorder(conditions))
        except Exception as error:
            return Result.failed(submission.student, error)

    def _repair(self, submission: Submission, options: Options) -> dict[Notebook, Repaired]:
        repaired = {}
        for notebook in self.lab.notebooks:
            name = f"{notebook.name}.ipynb"
            content = submission.notebooks.get(notebook.name)
            blank = Submission.of(self.lab, "", {}).notebooks[notebook.name] if content is None else content
            match = Match(read_cells(name, blank), notebook)
            if not match.kinship():
                raise Unreadable(another_lab(name, self.lab))
            mended = repaired[notebook] = repair(match)
            mended.steps = [
                step for step in mended.steps if not (step.cell and step.cell.grade_id in options.skip)
            ]
            if content is None:
                mended.notes.append(Note("It was not handed in, and counts as unanswered.", review=True))
            elif not any(cell.is_answer for cell in match.copies) and any(
                c.is_answer for c in notebook.cells
            ):
                mended.notes.append(
                    Note("None of the answer cells was found. Is it the right file?", review=True)
                )
        return repaired

    def _conditions(self, submission: Submission, options: Options) -> str:
        files = {
            name: hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else file_digest(content)
            for name, content in submission.files.items()
        }
        setup = (self.setup.limits, self.setup.unconfined, self.setup.readable)
        return digest(
            files, self.lab.files, setup, options.seed, options.figures, package_set(), grader_version()
        )

    def _run(
        self,
        submission: Submission,
        options: Options,
        repaired: dict[Notebook, Repaired],
        recorder: Recorder,
        trusted: WarmProcess | None = None,
    ) -> Result:
        opening = self.pool.opening
        code = [step.source for step in repaired[self.lab.notebooks[0]].steps if step.kind == "code"]
        opens = bool(opening) and code[: len(opening)] == opening and not submission.files
        warm = trusted or self.pool.get(starts_with_opening=opens)
        # One folder for all notebooks, since a later one may read what an earlier one wrote.
        scratch = Path(tempfile.mkdtemp(dir=warm.folder))
        sessions: list[Session] = []

        def refurnish() -> None:
            remove_tree(scratch)
            furnish(scratch, {**self.pool.files, **submission.files})

        @contextmanager
        def connect() -> Iterator[Ask]:
            source = warm if trusted or not sessions else self.pool.get(starts_with_opening=False)
            greeting = {"seed": options.seed, "figures": options.figures}
            patience = max(1, self.jobs / available_cores())
            with closing(Session(source, scratch, refurnish, greeting, patience)) as session:
                sessions.append(session)
                yield recorder.around(session.ask)

        try:
            refurnish()
            result = self._hear(submission, options, repaired, connect)
        finally:
            remove_tree(scratch)
        if (
            opens
            and not warm.plan.opening
            and not trusted
            and (seconds := sessions[0].clean_start(len(opening)))
        ):
            self.pool.note_opening(seconds)
        result.recording = recorder.to_bytes()
        return result

    def _hear(
        self, submission: Submission, options: Options, repaired: dict[Notebook, Repaired], connect: Connect
    ) -> Result:
        result = Result(submission.student, notes=list(submission.notes))
        for notebook, mended in repaired.items():
            judge = self.judge
            with connect() as ask:
                hearing = Hearing(
                    judge, ask, options.seed or 0, tuple(options.repeats), bool(submission.files)
                )
                hearing.run(mended.steps)
            prefix = f"{notebook.name}.ipynb: " if len(repaired) > 1 else ""
            result.notes += [
                replace(note, text=prefix + note.text) for note in mended.notes + hearing.notes()
            ]
            result.verdicts |= {(notebook.name, name): each for name, each in hearing.verdicts.items()}
            result.repeats |= {(notebook.name, name): each for name, each in hearing.repeats.items()}
            result.answers |= {(notebook.name, name): each for name, each in mended.answers.items()}
            counts = {step: count for count, step in enumerate(hearing.steps, 1)}
            nodes = [_node(step, hearing.outputs.get(step), counts.get(step)) for step in mended.steps]
            result.notebooks[notebook.name] = write_cells(notebook, nodes)
        return result

    def _unprimed(self) -> Path | None:
        """The file that will say that this lab's answer key has filled the cache, unless it has."""
        code = [
            cell.solution
            for nb in self.lab.notebooks
            for cell in nb.cells
            if cell.kind == "code" and not cell.judged
        ]
        marker = self.pool.cache / "primed" / digest(code)
        return marker if samplers.needs_priming(self.pool.plan.modules) and not marker.exists() else None

    def _prime(self) -> None:
        """Run the key once with the right to write the cache, so that submissions find its code compiled."""
        with self.priming:
            if marker := self._unprimed():
                key, options = Submission.answer_key(self.lab), Options(self.setup.seed, figures=False)
                with self.pool.trusted() as warm:
                    self._run(key, options, self._repair(key, options), Recorder(""), warm)
                write_whole(marker, b"")


def _node(step: Step, outputs: list[Any] | None, count: int | None) -> dict[str, Any]:
    """A cell of the autograded notebook. TAs open it in formgrader, so students' markup is made inert."""
    if step.kind == "code":
        shown = inert_outputs(outputs or [])
        shown = [each | {"execution_count": count} if "execution_count" in each else each for each in shown]
        return cell_node("code", step.source, step.cell) | {"outputs": shown, "execution_count": count}
    if not step.is_written:
        return cell_node(step.kind, step.source, step.cell)
    attachments = (step.cell.attachments if step.cell else {}) | inert_attachments(step.attachments)
    # nbconvert copies a raw cell into the page as it is.
    node = cell_node("markdown", inert_markdown(step.source, attachments), step.cell)
    return node | {"attachments": attachments} if attachments else node
