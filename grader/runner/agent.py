"""A submission's process: it confines itself, then runs cells and answers the judge."""

import asyncio
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from grader.model.limits import MB, Limits
from grader.runner import authors, drawing, kernel, samplers, seeding, wire
from grader.runner.confinement import Confinement
from grader.runner.effects import State
from grader.runner.plan import Plan
from grader.runner.scratch import move_into
from grader.runner.shell import ZMQInteractiveShell
from grader.runner.snapshots import Snapshots
from grader.values.calls import CallServer
from grader.values.messages import (
    Author,
    CallFunction,
    ReadFiles,
    ReadVariable,
    Reply,
    Request,
    Resume,
    RunCell,
    Snapshot,
    Start,
    from_plain,
    to_plain,
)
from grader.values.simple import Passed

_OPEN_FILES = 1024
_FILE_BYTES = 10 * MB  # in all, of images that the notebook saved and its Markdown shows


def enter(plan: Plan, confinement: Confinement | None, scratch: Path, opening_bytes: int = 0) -> int | None:
    """Move into `scratch` and give up everything else. Returns what `Confinement.enter` does."""
    move_into(scratch)
    _set_limits(plan.limits, opening_bytes)
    if sys.platform == "linux":
        kernel.die_with_parent()
        with suppress(PermissionError):  # a confined warm process has done it already
            kernel.be_killed_first()
    listener = confinement.enter([str(scratch), plan.cache][: 1 + plan.trusted]) if confinement else None
    if not plan.trusted:
        samplers.make_private(scratch)
    sys.path.insert(0, "")
    sys.argv = ["ipykernel_launcher.py"]
    return listener


def _set_limits(limits: Limits, opening_bytes: int) -> None:
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: limits.disk_mb * MB,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
    }
    if sys.platform == "linux":
        wanted[resource.RLIMIT_DATA] = (
            psutil.Process().memory_info().data - opening_bytes + limits.memory_mb * MB
        )
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (value, value))


def serve(shell: ZMQInteractiveShell, channel: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    agent = _Agent(shell, channel, from_plain(wire.receive(channel), Start))
    reply = Reply()
    while os.getpid() == shell.outputs.owner:  # or else a cell forked, and this is the other process
        wire.send(channel, to_plain(reply))
        reply = agent.answer(from_plain(wire.receive(channel), Request))


class _Agent:
    def __init__(self, shell: ZMQInteractiveShell, channel: socket.socket, start: Start) -> None:
        self.shell, self.start = shell, start
        self.folder = Path.cwd()
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.server = CallServer(shell.user_ns)
        self.snapshots = Snapshots(channel, self.loop)
        shell.outputs.owner = os.getpid()
        shell.open_store()
        seeding.seed(start.seed)
        authors.add_modules(start.lab_modules, Author.LAB)
        authors.add_modules(start.student_modules, Author.STUDENT)

    def answer(self, request: Request) -> Reply:
        match request:
            case Snapshot():
                number = self.snapshots.take()
                self.shell.outputs.owner = os.getpid()
                asyncio.set_event_loop(self.loop)
                return Reply(number)
            case Resume(None):
                self.snapshots.leave()
            case Resume(int(number)) if self.snapshots.is_alone():
                self.snapshots.resume(number)  # the copy replies to this request, and we to its last
            case ReadFiles(names):
                return Reply(_read_files(self.folder, names))
            case RunCell() | ReadVariable() | CallFunction():
                signal.signal(signal.SIGINT, signal.default_int_handler)
                reply = self._run(request) if isinstance(request, RunCell) else self._call(request)
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                return reply
        return Reply()

    def _run(self, cell: RunCell) -> Reply:
        drawing.enabled = self.start.figures and cell.is_shown
        if cell.later_names is None:
            return self.shell.execute(cell, self.loop)
        before = State(self.shell, cell.source, cell.later_names, str(self.folder))
        reply = self.shell.execute(cell, self.loop)
        return replace(reply, has_side_effects=before.has_changed() or not self.snapshots.is_alone())

    def _call(self, request: Request) -> Reply:
        if isinstance(request, CallFunction) and isinstance(request.function, Passed):
            seeding.seed(request.seed)  # the key's reply must not depend on which calls came before
        reply = self.shell.context.run(self.server.answer, request)
        _discard_what_the_call_showed(self.shell)
        return reply


def _read_files(folder: Path, names: list[str]) -> dict[str, np.ndarray]:
    found, room = {}, _FILE_BYTES
    for name in names:
        with suppress(OSError, ValueError):
            if (path := folder / name).is_file() and path.stat().st_size <= room:
                found[name] = np.fromfile(path, np.uint8)
                room -= found[name].size
    return found


def _discard_what_the_call_showed(shell: ZMQInteractiveShell) -> None:
    shell.outputs.clear()
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
