"""Grade submissions: repair each, run it in a confined fork, and judge it. No course is written."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from grader.analysis.dependencies import key_names
from grader.engine.autograded import graded_notebook, wanted_images
from grader.engine.conditions import Conditions, folder_states, grader_version, package_set
from grader.engine.job import Job, Options
from grader.engine.key import Key, Variables
from grader.engine.pool import WarmPool
from grader.engine.recording import Player, Recorder, RecordingMismatch
from grader.engine.workspace import Workspace
from grader.model.lab import Lab, Notebook
from grader.model.results import Result
from grader.model.verdicts import PASSED
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.session import Session
from grader.submissions.submission import Submission
from grader.util.digests import digest
from grader.values.messages import Ask

if TYPE_CHECKING:
    from grader.engine.judge import Judge

Item = TypeVar("Item")
Done = TypeVar("Done")
Connect = Callable[[Notebook], AbstractContextManager[Ask]]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Engine:
    def __init__(
        self,
        lab: Lab,
        conditions: Conditions,
        jobs: int | None = None,
        expected: int = 30,
        key_folder: Path | None = None,
    ) -> None:
        """`expected` is about how many submissions will come, which decides how much warming up pays.

        `key_folder` keeps what `expect.key` gave until the next run.
        """
        self.lab, self.conditions = lab, conditions
        self.jobs = jobs or available_cores()
        self.pool = WarmPool(lab, conditions, expected)
        self.key = Key(self.pool, self._run_key, self._key_fingerprint, key_folder)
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
        self.key.close()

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

    def spread(self, work: Callable[[Item], Done], jobs: Iterable[Item]) -> Iterator[Done]:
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
            job = Job(self.lab, submission, options)
            fingerprint = digest(job.fingerprint(), self.surroundings)
            with suppress(RecordingMismatch):
                player = Player(options.recording, fingerprint)
                return replace(
                    self._judge_notebooks(job, lambda _: nullcontext(player.ask)), was_replayed=True
                )
            self._prime()
            return self._run(job, Recorder(fingerprint))
        except Exception as error:
            return Result.failed(submission.student, error)

    @cached_property
    def surroundings(self) -> str:
        """A hash of all, besides the submission and its cells, that a notebook's replies depend on."""
        conditions = self.conditions
        access = (conditions.limits, conditions.unconfined, folder_states(conditions.readable))
        return digest(self.lab.files, access, package_set(), grader_version())

    def _key_job(self, seed: int) -> Job:
        return Job(self.lab, Submission.answer_key(self.lab), Options(seed, figures=False, hidden=False))

    def _key_fingerprint(self) -> str:
        cells = ((notebook, cell) for notebook, cell in self.lab.graded() if cell.judged)
        names = [
            (cell.grade_id, self.judge.parameters(cell), key_names(notebook, cell))
            for notebook, cell in cells
        ]
        return digest(self._key_job(self.conditions.seed).fingerprint(), self.surroundings, names)

    def _run_key(self, seed: int) -> tuple[Variables, bool]:
        from grader.engine.key_run import KeyRun

        self._prime()
        variables: Variables = {}
        job, went_well = self._key_job(seed), True
        with self._sessions(job, Recorder("")) as (connect, _):
            for notebook, steps in job.steps.items():
                with connect(notebook) as ask:
                    run = KeyRun(self.judge, notebook, steps, ask, seed)
                    run.run_visible()
                variables |= run.variables()
                went_well &= run.went_well()
        return variables, went_well

    @contextmanager
    def _sessions(
        self, job: Job, recorder: Recorder, trusted: WarmProcess | None = None
    ) -> Iterator[tuple[Connect, list[Session]]]:
        opening, first = self.pool.opening, self.lab.notebooks[0]
        code = [step.source for step in job.steps[first] if step.kind == "code" and step.source.strip()]
        opens = bool(opening) and code[: len(opening)] == opening and not job.own_files
        warm = trusted or self.pool.get(starts_with_opening=opens)
        sessions: list[Session] = []

        @contextmanager
        def connect(notebook: Notebook) -> Iterator[Ask]:
            source = warm if trusted or notebook is first else self.pool.get(starts_with_opening=False)
            save = (lambda: None) if notebook is self.lab.notebooks[-1] else workspace.save
            with closing(Session(source, workspace.scratch, workspace.reset, job.start(), save)) as session:
                sessions.append(session)
                yield recorder.around(session.ask)
                session.end_visible()
            workspace.next_notebook()

        with closing(Workspace(warm.folder, {**self.pool.files, **job.files()})) as workspace:
            yield connect, sessions
        times_opening = opens and not warm.plan.opening and not trusted
        if times_opening and (seconds := sessions[0].clean_start(len(opening))):
            self.pool.note_opening(seconds)

    def _run(self, job: Job, recorder: Recorder, trusted: WarmProcess | None = None) -> Result:
        with self._sessions(job, recorder, trusted) as (connect, sessions):
            result = self._judge_notebooks(job, connect)
        if any(session.lacked_room for session in sessions) and set(result.verdicts.values()) != {PASSED}:
            raise RunnerError(
                f"the disk that holds {sessions[0].warm.folder.parent} has too little room for a notebook. "
                "Free some space, or lower c.Grader.disk_mb."
            )
        result.recording = recorder.to_bytes()
        return result

    def _judge_notebooks(self, job: Job, connect: Connect) -> Result:
        from grader.engine.notebook_run import NotebookRun

        options, judge = job.options, self.judge
        result = Result(
            job.submission.student, notes=list(job.submission.notes), was_repaired=job.was_repaired
        )
        follows_answers = False
        for notebook, fixed in job.repaired.items():
            steps = job.steps[notebook]
            with connect(notebook) as ask, self.key.connect(options.seed or 0) as key:
                run = NotebookRun(judge, notebook, steps, ask, options.seed or 0, options.repeats, key)
                run.run_visible()
                images = run.read_files(wanted_images(steps, run.outputs, self.lab.files))
                if options.hidden:
                    run.run_hidden()
            prefix = f"{notebook.name}.ipynb: " if len(job.repaired) > 1 else ""
            result.notes += [replace(note, text=prefix + note.text) for note in fixed.notes + run.notes()]
            result.verdicts |= {(notebook.name, name): each for name, each in run.verdicts.items()}
            result.repeats |= {(notebook.name, name): each for name, each in run.repeats.items()}
            result.answers |= {(notebook.name, name): each for name, each in fixed.answers.items()}
            result.signs |= {(notebook.name, name): each for name, each in run.signs.items()}
            result.overran |= {(notebook.name, name) for name in run.overran}
            if not follows_answers:  # or else the setup may need a file that an answer should have left
                result.setup_errors |= run.setup_errors()
            follows_answers |= any(step.is_written or (step.cell and step.cell.is_answer) for step in steps)
            result.notebooks[notebook.name] = graded_notebook(notebook, steps, run.outputs, images)
        return result

    def stored_key(self) -> bytes:
        """What the checks have asked of the key so far, for where it cannot be run. Empty if nothing."""
        from grader.checks.stored_key import to_bytes

        cells = {(notebook.name, cell.grade_id): cell for notebook, cell in self.lab.graded()}
        stored = {
            place: ([check.__name__ for check in self.judge.checks[cells[place]]], values)
            for place, values in self.key.requested.items()
        }
        return to_bytes(stored) if stored else b""

    def _prime(self) -> None:
        """Run the key once with the right to write the cache, so that submissions find its code compiled.

        They can read that cache, so no hidden work is done.
        """
        with self.priming:
            if self.pool.needs_priming():
                with self.pool.priming() as warm:
                    self._run(self._key_job(self.conditions.seed), Recorder(""), warm)
