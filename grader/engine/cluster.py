"""The same jobs on Dask workers. They need no shared disk, and only the coordinator writes grades."""

import asyncio
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from grader.engine.conditions import Conditions, grader_version
from grader.engine.controls import Controls
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.model.lab import Lab
from grader.model.results import Result
from grader.submissions.submission import Submission
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.terminal import errors

try:
    from distributed import Client, Security, WorkerPlugin, as_completed, get_worker
    from distributed.comm import connect
except ImportError:
    raise UserError("--scheduler needs Dask. Install this project with its `dask` extra.") from None


class _WorkerEngine(WorkerPlugin):
    """Reaches every worker, also one that joins later, and keeps an engine warm there."""

    def __init__(self, lab: Lab, conditions: Conditions, expected: int) -> None:
        self.lab, self.conditions, self.expected = lab, conditions, expected
        self.files = {name: (lab.folder / name).read_bytes() for name in lab.files}
        self.version = grader_version()

    def setup(self, worker: Any) -> None:
        self.jobs = worker.state.nthreads
        self.lock, self.stack = threading.Lock(), ExitStack()
        self.controls: Controls | None = None

    def teardown(self, worker: Any) -> None:
        self.stack.close()

    def grade(self, submission: Submission, options: Options) -> Result:
        with self.lock:
            if self.version != grader_version():
                raise UserError(
                    "a worker runs another version of the grader. Install the same one everywhere."
                )
            if self.controls is None:
                folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(prefix="grader-lab-")))
                for name, content in self.files.items():
                    write_atomically(folder / name, content, 0o700)
                lab = replace(self.lab, folder=folder)
                engine = self.stack.enter_context(Engine(lab, self.conditions, self.jobs, self.expected))
                self.controls = Controls(engine)  # the key runs on each worker, whose machine may differ
        return self.controls.grade(submission, options)


def _grade_on_worker(plugin: str, submission: Submission, options: Options) -> Result:
    engine = get_worker().plugins[plugin]
    assert isinstance(engine, _WorkerEngine)
    return engine.grade(submission, options)


def _read(files: dict[str, Path | bytes]) -> dict[str, Path | bytes]:
    return {name: each.read_bytes() if isinstance(each, Path) else each for name, each in files.items()}


async def _try_connecting(address: str) -> None:
    await (await connect(address, timeout=10, **Security().get_connection_args("client"))).close()


class Cluster:
    def __init__(self, address: str, lab: Lab, conditions: Conditions, expected: int) -> None:
        self.address, self.plugin = address, f"grader-{uuid.uuid4().hex}"
        try:
            asyncio.run(_try_connecting(address))  # a Client that fails to start takes a minute to give up
            self.client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(
                f"{address}: no Dask scheduler answers ({error}). See docs/scaling.md."
            ) from error
        self.client.register_plugin(_WorkerEngine(lab, conditions, expected), name=self.plugin)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # the scheduler, or a worker, may be gone
            self.client.unregister_worker_plugin(self.plugin)
        self.client.close()

    def map(self, jobs: Iterable[tuple[Submission, Options] | Result]) -> Iterator[Result]:
        """A `Result` among `jobs` is passed through. Only a few jobs per worker are under way at a time."""
        with errors.status("Waiting for a Dask worker"):
            self.client.wait_for_workers(1)
        running, students = as_completed(loop=self.client.loop), {}
        for job in jobs:
            if isinstance(job, Result):
                yield job
                continue
            submission, options = job
            portable = replace(
                submission, files=_read(submission.files), replaced_files=_read(submission.replaced_files)
            )
            future = self.client.submit(_grade_on_worker, self.plugin, portable, options, pure=False)
            students[future.key] = submission.student
            running.add(future)
            while len(students) >= 2 * max(1, sum(self.client.nthreads().values())):
                yield self._result(next(running), students)
        for future in running:
            yield self._result(future, students)

    def _result(self, future: Any, students: dict[Any, str]) -> Result:
        student = students.pop(future.key)
        if future.cancelled():
            raise UserError(
                f"{self.address}: the scheduler was lost. Run the command again to grade the rest."
            )
        try:
            return future.result()
        except Exception as error:  # Dask has already retried it on other workers
            return Result.failed(student, error)
