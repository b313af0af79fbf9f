"""One notebook's run. When a request kills the process, a new one catches up and goes on without it."""

import errno
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from grader.model.limits import MB, Stop
from grader.runner.child import Child, Died
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.outputs import CUT
from grader.values.messages import Output, Reply, Request, RunCell, Start


@dataclass
class Session:
    """`ask` always gives a reply."""

    warm: WarmProcess
    scratch: Path
    reset_folder: Callable[[], None]
    start: Start
    time_factor: float = 1  # stretches time limits while more notebooks run than there are cores

    def __post_init__(self) -> None:
        self.limits = self.warm.plan.limits
        self.child: Child | None = None
        self.already_run = self.warm.opening()
        self.survived: list[Request] = []
        self.durations: list[float | None] = []  # None for a request that failed
        self.seconds_left = self.limits.notebook_seconds * self.time_factor
        self.bytes_left = self.limits.output_mb * MB

    def ask(self, request: Request) -> Reply:
        reply = Reply(stopped=Stop.NOTEBOOK_TIME)
        if self.already_run:
            reply = self.already_run.pop(0)
        elif self._catch_up():
            reply = self._attempt(request)
            if self.child and (isinstance(request, RunCell) or not reply.stopped):
                self.survived.append(request)
        if not isinstance(request, RunCell):
            return replace(reply, outputs=[])
        number = reply.value if isinstance(reply.value, bool | float) else None
        return replace(reply, value=number, outputs=self._within_limit(reply.outputs))

    def _catch_up(self) -> bool:
        while self.child is None and self.seconds_left > 0:
            self.child = Child(self.warm, self.scratch, self.start)
            for position, request in enumerate(self.survived):
                self._attempt(request)
                if self.child is None:
                    del self.survived[position]
                    break
        return self.seconds_left > 0

    def _attempt(self, request: Request) -> Reply:
        assert self.child
        allowed = self.limits.cell_seconds * self.time_factor
        started = time.monotonic()
        try:
            reply = self.child.ask(request, min(allowed, self.seconds_left))
            reply.outputs.extend(_stream(name, text) for name, text in self.child.printed().items() if text)
        except Died as death:
            self.close()
            reply = Reply(stopped=death.cause)
            if death.cause is Stop.DISK:
                self.reset_folder()
        if reply.stopped is Stop.TIME and allowed > self.seconds_left:
            reply = replace(reply, stopped=Stop.NOTEBOOK_TIME)
        if reply.error and reply.error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise RunnerError(f"the disk that holds {self.warm.folder.parent} is full. Free some space.")
        seconds = time.monotonic() - started
        self.seconds_left -= seconds
        self.durations.append(None if reply.failed else seconds)
        return reply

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
        if self.child:
            self.child.close()
            self.child = None


def _stream(name: str, text: str) -> Output:
    return {"output_type": "stream", "name": name, "text": text}
