"""One notebook's run: first all that its student may see, and only then hidden work.

No process holds anything hidden before the first `Rewind`, so nothing hidden is in any earlier reply.
After it, requests go to a paused copy of the process, or to a new process that has run the same cells again.
A new one also catches up when a request kills the process, and goes on without that request.
"""

import errno
import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from grader.model.limits import MB, Stop
from grader.runner.child import Child, Died
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.outputs import CUT
from grader.runner.scratch import listing
from grader.runner.usage import folder_bytes
from grader.values.messages import (
    Output,
    Reply,
    Request,
    Resume,
    Rewind,
    RunCell,
    Sign,
    Snapshot,
    Start,
)

_MAX_SNAPSHOTS = 32


@dataclass
class Session:
    """`ask` always gives a reply."""

    warm: WarmProcess
    scratch: Path
    reset_folder: Callable[[], None]  # to what the notebook starts with
    start: Start
    after_visible: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.limits = self.warm.plan.limits
        self.child: Child | None = None
        opening = self.warm.opening()
        self.already_run = list(opening.replies)
        self.visible: list[Request | None] = []  # None for one that is not to be repeated
        self.position: int | None = None  # how far hidden work has come among those, once it has begun
        self.history: list[Request] = []  # what made the present state
        self.done = 0  # how much of that the process has run
        self.snapshots: dict[int, tuple[int, object]] = {}  # by position: the number, and the folder then
        self.may_snapshot = not self.warm.plan.fresh
        self.durations: list[float | None] = []  # None for a request that failed
        self.allowed_seconds = self.seconds_left = self.limits.notebook_seconds - opening.seconds
        self.bytes_left = self.limits.output_mb * MB
        self.lacked_room = self.was_killed = False

    def ask(self, request: Request) -> Reply:
        if isinstance(request, Snapshot):
            self._snapshot()
            return Reply()
        if isinstance(request, Rewind):
            self._rewind(request)
            return Reply()
        is_repeatable = not self.already_run
        reply = self.already_run.pop(0) if self.already_run else self._attempt(request)
        is_repeatable &= self.child is not None and (isinstance(request, RunCell) or not reply.stopped)
        if is_repeatable:
            self.history.append(_unshown(request))
            self.done += 1
        if self.position is None:
            self.visible.append(_unshown(request) if is_repeatable else None)
        elif isinstance(request, RunCell):  # it takes the place of the cell as it was released
            self.position += 1
        if not isinstance(request, RunCell):
            return replace(reply, outputs=[])
        number = reply.value if isinstance(reply.value, bool | float) else None
        return replace(reply, value=number, outputs=self._within_limit(reply.outputs))

    def _snapshot(self) -> None:
        if self.may_snapshot and len(self.snapshots) < _MAX_SNAPSHOTS and self._catch_up():
            number = self._control(Snapshot())
            if number is not None:
                self.snapshots[len(self.visible)] = number, listing(self.scratch)

    def _rewind(self, request: Rewind) -> None:
        position, reached = request.position, self.position
        if reached is None:
            self.end_visible()
            self.seconds_left, self.bytes_left = self.allowed_seconds, self.limits.output_mb * MB
        self.position = position
        resumed = (reached is None or not request.keep_effects) and self._resume(position)
        if reached is not None and not resumed:
            self.history += filter(None, self.visible[reached:position])
            return
        self.history = list(filter(None, self.visible[:position]))
        self.done = len(self.history)
        if not resumed:
            self.close()

    def end_visible(self) -> None:
        """Once, while the folder is as the visible cells left it."""
        if self.position is None:
            self.after_visible()

    def _resume(self, position: int) -> bool:
        number, folder = self.snapshots.get(position, (None, None))
        if not self.child or number is None or folder != listing(self.scratch):
            return False
        if self.child.in_snapshot:
            self._control(Resume(None))
        if not self.child or self._control(Resume(number)) is None:
            self.close()
            return False
        self.child.in_snapshot = True
        return True

    def _control(self, request: Snapshot | Resume) -> int | None:
        assert self.child
        try:
            reply = self.child.ask(request, self.limits.cell_seconds)
        except Died:
            self.may_snapshot = False
            self.close()
            return None
        return reply.value if isinstance(reply.value, int) else None

    def _catch_up(self) -> bool:
        """Whether the process is ready for a new request."""
        while self.seconds_left > 0:
            if self.child is None:
                self.reset_folder()
                self.folder_at_start = listing(self.scratch, with_folders=True)
                self.child, self.done = Child(self.warm, self.scratch, self.start), 0
            if self.done == len(self.history):
                return True
            _, deserves_retry = self._send(self.history[self.done])
            if self.child:
                self.done += 1
            elif not deserves_retry:
                del self.history[self.done]
        return False

    def _attempt(self, request: Request) -> Reply:
        while self._catch_up():
            is_watched = isinstance(request, RunCell) and request.later_names is not None
            folder = listing(self.scratch) if is_watched else None
            started = time.monotonic()
            reply, deserves_retry = self._send(request)
            if not deserves_retry:
                self.durations.append(None if reply.failed else time.monotonic() - started)
                return (
                    replace(reply, has_side_effects=True)
                    if is_watched and folder != listing(self.scratch)
                    else reply
                )
        return Reply(stopped=Stop.NOTEBOOK_TIME)

    def _send(self, request: Request) -> tuple[Reply, bool]:
        """The reply, and whether the process died for a reason that may be ours or the machine's."""
        child, deserves_retry = self.child, False
        assert child
        try:
            reply = child.ask(request, min(self.limits.cell_seconds, self.seconds_left))
            printed = child.printed()
            reply.outputs.extend(_stream(name, text) for name, text in printed.items() if text)
            reply.signs.extend([Sign.LIBRARY_STDERR] if printed["stderr"] else [])
        except Died as death:
            reply, deserves_retry = Reply(stopped=death.cause), self._after_death(death)
        if reply.stopped is Stop.TIME and self.limits.cell_seconds > self.seconds_left:
            reply = replace(reply, stopped=Stop.NOTEBOOK_TIME)
        self.seconds_left -= child.seconds
        self._check_room(reply)
        return reply, deserves_retry

    def _after_death(self, death: Died) -> bool:
        """Snapshots count against the limits, and the system may have killed it. Each gets one retry."""
        had_snapshots, self.may_snapshot = bool(self.snapshots), False
        self.close()
        if death.was_killed and psutil.virtual_memory().available < self.limits.memory_mb * MB:
            raise RunnerError("the machine ran out of memory. Free some, or grade with fewer --jobs.")
        first_kill = death.was_killed and not self.was_killed
        self.was_killed |= death.was_killed
        return first_kill or (had_snapshots and death.cause is not Stop.TIME)

    def _check_room(self, reply: Reply) -> None:
        """Libraries report a full disk in many ways, or not at all, so the disk itself is asked."""
        free, allowed = shutil.disk_usage(self.scratch).free, self.limits.disk_mb * MB
        if reply.error and reply.error.errno in (errno.ENOSPC, errno.EDQUOT):
            self.lacked_room = True
        elif free < allowed and not self.lacked_room:
            wrote = listing(self.scratch, with_folders=True) != self.folder_at_start
            self.lacked_room = free < MB or (wrote and free + folder_bytes(self.scratch, allowed) < allowed)

    def _within_limit(self, outputs: list[Output]) -> list[Output]:
        kept = []
        for output in outputs:
            try:
                size = len(json.dumps(output))
            except TypeError:
                continue
            if size > self.bytes_left:
                kept.append(_stream("stdout", CUT))
                break
            self.bytes_left -= size
            kept.append(output)
        return kept

    def clean_start(self, cells: int) -> float | None:
        """The seconds that the first `cells` requests took, if all went well."""
        first = self.durations[:cells]
        return None if None in first else sum(filter(None, first))

    def close(self) -> None:
        self.snapshots = {}
        if self.child:
            self.child.close()
            self.child = None


def _unshown(request: Request) -> Request:
    return replace(request, is_shown=False, later_names=None) if isinstance(request, RunCell) else request


def _stream(name: str, text: str) -> Output:
    return {"output_type": "stream", "name": name, "text": text}
