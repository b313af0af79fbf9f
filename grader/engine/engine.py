"""Grade submissions: repair each, run it in a confined fork, and judge it. No course is written."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from grader.engine.autograded import graded_notebook
from grader.engine.conditions import Conditions, grader_version, package_set
from grader.engine.pool import WarmPool
from grader.engine.recording import Player, Recorder, RecordingMismatch
from grader.model.lab import Lab, Notebook
from grader.model.results import Result
from grader.runner.host import WarmProcess
from grader.runner.scratch import fill_folder, remove_tree
from grader.runner.session import Session
from grader.submissions.repair import Repaired
from grader.submissions.submission import Submission
from grader.util.digests import digest, file_digest
from grader.values.messages import Ask, Start

if TYPE_CHECKING:
    from grader.engine.judge import Judge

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
    def __init__(self, lab: Lab, conditions: Conditions, jobs: int | None = None, expected: int = 30) -> None:
        """`expected` is about how many submissions will come, which decides how much warming up pays."""
        self.lab, self.conditions = lab, conditions
        self.jobs = jobs or available_cores()
        self.pool = WarmPool(lab, conditions, expected)
        self.threads = ThreadPoolExecutor(self.jobs)
        self.priming = threading.Lock()
        self.loading = threading.Lock()
        self._judge: Judge | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        self.pool.close()
        self.threads.shutdown()

    @property
    def judge(self) -> "Judge":
        with self.loading:
            if self._judge is None:
                from grader.engine.judge import (
                    Judge,  # only now, so that SciPy loads while the warm process does
                )

                self._judge = Judge(self.lab, self.conditions.limits, self.conditions.false_failure_rate)
            return self._judge

    def warm_up(self) -> None:
        """Start the warm process now, so that it loads while the caller does something else."""
        if not self.pool.needs_priming():
            self.pool.get(starts_with_opening=True)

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
            options = replace(options, seed=self.conditions.seed)
        try:
            repaired = submission.repaired(self.lab, options.skip)
            fingerprint = self._fingerprint(submission, options)
            with suppress(RecordingMismatch):
                player = Player(options.recording, fingerprint)
                return self._judge_notebooks(submission, options, repaired, lambda: nullcontext(player.ask))
            self._prime()
            return self._run(submission, options, repaired, Recorder(fingerprint))
        except Exception as error:
            return Result.failed(submission.student, error)

    def _fingerprint(self, submission: Submission, options: Options) -> str:
        files = {
            name: hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else file_digest(content)
            for name, content in submission.files.items()
        }
        access = (self.conditions.limits, self.conditions.unconfined, self.conditions.readable)
        return digest(
            files, self.lab.files, access, options.seed, options.figures, package_set(), grader_version()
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

        def reset_folder() -> None:
            remove_tree(scratch)
            fill_folder(scratch, {**self.pool.files, **submission.files})

        @contextmanager
        def connect() -> Iterator[Ask]:
            source = warm if trusted or not sessions else self.pool.get(starts_with_opening=False)
            start = Start(options.seed or 0, options.figures)
            time_factor = max(1, self.jobs / available_cores())
            with closing(Session(source, scratch, reset_folder, start, time_factor)) as session:
                sessions.append(session)
                yield recorder.around(session.ask)

        try:
            reset_folder()
            result = self._judge_notebooks(submission, options, repaired, connect)
        finally:
            remove_tree(scratch)
        times_opening = opens and not warm.plan.opening and not trusted
        if times_opening and (seconds := sessions[0].clean_start(len(opening))):
            self.pool.note_opening(seconds)
        result.recording = recorder.to_bytes()
        return result

    def _judge_notebooks(
        self, submission: Submission, options: Options, repaired: dict[Notebook, Repaired], connect: Connect
    ) -> Result:
        from grader.engine.judge import NotebookRun

        result = Result(submission.student, notes=list(submission.notes))
        for notebook, fixed in repaired.items():
            judge = self.judge
            with connect() as ask:
                seed, has_own_files = options.seed or 0, bool(submission.files)
                run = NotebookRun(judge, ask, seed, options.repeats, has_own_files)
                run.run(fixed.steps)
            prefix = f"{notebook.name}.ipynb: " if len(repaired) > 1 else ""
            result.notes += [replace(note, text=prefix + note.text) for note in fixed.notes + run.notes()]
            result.verdicts |= {(notebook.name, name): each for name, each in run.verdicts.items()}
            result.repeats |= {(notebook.name, name): each for name, each in run.repeats.items()}
            result.answers |= {(notebook.name, name): each for name, each in fixed.answers.items()}
            result.notebooks[notebook.name] = graded_notebook(notebook, fixed.steps, run.outputs)
        return result

    def _prime(self) -> None:
        """Run the key once with the right to write the cache, so that submissions find its code compiled."""
        with self.priming:
            if self.pool.needs_priming():
                key, options = Submission.answer_key(self.lab), Options(self.conditions.seed, figures=False)
                with self.pool.priming() as warm:
                    self._run(key, options, key.repaired(self.lab), Recorder(""), warm)
