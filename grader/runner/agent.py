"""A submission's process: it confines itself, then runs cells and answers the judge."""

import asyncio
import os
import resource
import signal
import socket
import sys
from pathlib import Path

import psutil

from grader.model.limits import MB, Limits
from grader.runner import drawing, kernel, samplers, seeding, wire
from grader.runner.confinement import Confinement
from grader.runner.plan import Plan
from grader.runner.scratch import move_into
from grader.runner.shell import ZMQInteractiveShell
from grader.values.calls import CallServer
from grader.values.messages import Reply, Request, RunCell, Start, from_plain, to_plain

_OPEN_FILES = 1024


def enter(plan: Plan, confinement: Confinement | None, scratch: Path) -> int | None:
    """Move into `scratch` and give up everything else. Returns what `Confinement.enter` does."""
    move_into(scratch)
    _set_limits(plan.limits)
    if sys.platform == "linux":
        kernel.die_with_parent()
        Path("/proc/self/oom_score_adj").write_text("1000")  # under pressure, lose this and not the grader
    listener = confinement.enter([str(scratch), plan.cache][: 1 + plan.trusted]) if confinement else None
    if not plan.trusted:
        samplers.make_private(scratch)
    sys.path.insert(0, "")
    sys.argv = ["ipykernel_launcher.py"]
    return listener


def _set_limits(limits: Limits) -> None:
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: limits.disk_mb * MB,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
    }
    if sys.platform == "linux":
        wanted[resource.RLIMIT_DATA] = psutil.Process().memory_info().data + limits.memory_mb * MB
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (value, value))


def serve(shell: ZMQInteractiveShell, channel: socket.socket) -> None:
    me = shell.outputs.owner = os.getpid()
    os.register_at_fork(after_in_child=channel.close)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    server = CallServer(shell.user_ns)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start = from_plain(wire.receive(channel), Start)
    seeding.seed(start.seed)
    drawing.enabled = start.figures
    wire.send(channel, to_plain(Reply()))
    while True:
        request = from_plain(wire.receive(channel), Request)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if isinstance(request, RunCell):
            reply = shell.execute(request.source, request.number, request.is_test, loop)
        else:
            reply = server.answer(request)
            _discard_what_the_call_showed(shell)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if os.getpid() != me:  # the cell forked, and this is the copy
            return
        wire.send(channel, to_plain(reply))


def _discard_what_the_call_showed(shell: ZMQInteractiveShell) -> None:
    """It could show the hidden inputs."""
    shell.outputs.clear()
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
