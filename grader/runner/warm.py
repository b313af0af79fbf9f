"""The warm process: it imports once, forks a child per notebook, and ends each child's whole family.

It is started with a control socket as standard input. Each request on it brings four descriptors:
a watch socket for this process, and the child's channel, standard output and standard error. When
a watch closes its family is ended, so nothing outlives the grader, even after `kill -9`.
"""

import json
import os
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from grader.runner import agent, kernel, landlock, wire
from grader.runner.confinement import Confinement
from grader.runner.opening import NotShareable, run_opening
from grader.runner.plan import Opening, Plan
from grader.runner.preload import StartsThreads, preload
from grader.runner.scratch import remove_tree

_REAP_EVERY_MS = 100


@dataclass
class _Family:
    watch: socket.socket
    listener: int | None = None

    def close(self) -> None:
        self.watch.close()
        if self.listener:
            os.close(self.listener)


class _Server:
    def __init__(self, control: socket.socket, plan: Plan) -> None:
        self.control, self.plan = control, plan
        self.shell = None if plan.fresh else preload(plan)
        self.confinement = (
            Confinement([*plan.readable, plan.cache], plan.hidden, plan.abi) if plan.abi else None
        )
        self.opening = Opening()
        if self.shell and plan.opening:
            if self.confinement:
                self.confinement.enter_as_parent(Path.cwd(), plan.cache)
            self.opening = run_opening(self.shell, plan)
        self.families: dict[int, _Family] = {}

    def serve(self) -> None:
        while True:
            poller = select.poll()
            for source in (
                self.control,
                *(s for f in self.families.values() for s in (f.watch, f.listener) if s),
            ):
                poller.register(source, select.POLLIN)
            ready = dict(poller.poll(_REAP_EVERY_MS if self.families else None))
            for pid, family in list(self.families.items()):
                if family.watch.fileno() in ready:
                    self.end(pid)
                elif self.confinement and family.listener and ready.get(family.listener, 0) & select.POLLIN:
                    self.confinement.seccomp.allow_or_deny_signal(family.listener, pid)
            self.reap()
            if self.control.fileno() in ready:
                _, descriptors, _, _ = socket.recv_fds(self.control, 1, 4)
                if not descriptors:
                    return
                with suppress(EOFError, ConnectionError):
                    self.begin(socket.socket(fileno=descriptors[0]), descriptors[1:])

    def begin(self, watch: socket.socket, descriptors: list[int]) -> None:
        scratch = Path(wire.receive(watch))
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            self.become_child(scratch, [watch, ours, theirs], descriptors)
        theirs.close()
        for descriptor in descriptors:
            os.close(descriptor)
        family = self.families[pid] = _Family(watch)
        with ours:
            if 0 < self.plan.abi < landlock.SCOPES:
                family.listener = next(iter(socket.recv_fds(ours, 1, 1)[1]), None)
        wire.send(watch, pid)

    def become_child(self, scratch: Path, inherited: list[socket.socket], descriptors: list[int]) -> NoReturn:
        try:
            os.setsid()
            *unwanted, parent = inherited
            for family in self.families.values():
                family.close()
            for inherited_socket in (self.control, *unwanted):
                inherited_socket.close()
            channel, *consoles = descriptors
            for target, console in enumerate(consoles, 1):
                os.dup2(console, target)
                os.close(console)
            if self.shell is None:
                os.set_inheritable(channel, True)
                os.execv(
                    sys.executable,
                    [*sys.orig_argv, json.dumps([self.plan.to_message(), str(scratch), channel])],
                )
            listener = agent.enter(self.plan, self.confinement, scratch, self.opening.memory)
            if listener is not None:
                socket.send_fds(parent, [b"!"], [listener])
                os.close(listener)
            parent.close()
            agent.serve(self.shell, socket.socket(fileno=channel))
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(1)

    def reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self.families:
                    self.end(*ended)

    def end(self, pid: int, status: int | None = None) -> None:
        family = self.families.pop(pid)
        if status is None:
            os.kill(pid, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        if status is None:
            status = os.waitpid(pid, 0)[1]
        with suppress(ChildProcessError):
            while os.waitpid(-pid, 0):
                pass
        with suppress(ConnectionError):
            wire.send(family.watch, os.waitstatus_to_exitcode(status))
        family.close()


def _serve_one_fresh_child(message: dict[str, Any], scratch: str, channel: int) -> None:
    plan = Plan.from_message(message)
    shell = preload(plan)
    agent.enter(plan, None, Path(scratch))
    agent.serve(shell, socket.socket(fileno=channel))


def main(run_folder: str, fresh_child: str = "") -> None:
    if fresh_child:
        return _serve_one_fresh_child(*json.loads(fresh_child))
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform == "linux":
        kernel.adopt_orphans()
    try:
        server = _Server(control, Plan.from_message(wire.receive(control)))
        try:
            wire.send(control, {"ready": server.opening.to_message()})
            server.serve()
        finally:
            for pid in list(server.families):
                server.end(pid)
    except (StartsThreads, NotShareable) as obstacle:
        wire.send(control, {"module": str(obstacle)} if isinstance(obstacle, StartsThreads) else {})
        os._exit(0)
    except (EOFError, ConnectionError):
        pass
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    remove_tree(Path(run_folder))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
