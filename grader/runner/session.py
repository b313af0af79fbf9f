"""One notebook's run. When a request kills the process, a new one catches up and goes on without it."""

import errno
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.model.limits import MB
from grader.runner.child import Child, Died
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.outputs import CUT
from grader.values.calls import Message

OUT_OF_TIME = "notebook time"


@dataclass
class Session:
    """`ask` always gives a reply. Its "stopped" names what cut the request short, or is empty."""

    warm: WarmProcess
    scratch: Path
    reset_folder: Callable[[], None]
    greeting: Message  # the seed, and whether to draw figures
    time_factor: float = 1  # stretches time limits while more notebooks run than there are cores

    def __post_init__(self) -> None:
        self.limits = self.warm.plan.limits
        self.child: Child | None = None
        self.already_run = self.warm.opening()
        self.survived: list[Message] = []
        self.durations: list[float | None] = []  # None for a request that failed
        self.seconds_left = self.limits.notebook_seconds * self.time_factor
        self.bytes_left = self.limits.output_mb * MB

    def ask(self, request: Message) -> Message:
        reply: Message = {"stopped": OUT_OF_TIME}
        if self.already_run:
            reply = self.already_run.pop(0) | {"stopped": ""}
        elif self._catch_up():
            reply = self._attempt(request)
            if self.child and (request["op"] == "run" or not reply["stopped"]):
                self.survived.append(request)
        return self._checked(reply) if request["op"] == "run" else reply

    def _catch_up(self) -> bool:
        while self.child is None and self.seconds_left > 0:
            self.child = Child(self.warm, self.scratch, self.greeting)
            for position, request in enumerate(self.survived):
                self._attempt(request)
                if self.child is None:
                    del self.survived[position]
                    break
        return self.seconds_left > 0

    def _attempt(self, request: Message) -> Message:
        assert self.child
        allowed = self.limits.cell_seconds * self.time_factor
        late = "time" if allowed <= self.seconds_left else OUT_OF_TIME
        started = time.monotonic()
        try:
            reply, interrupted = self.child.ask(request, min(allowed, self.seconds_left))
            reply |= {"stopped": late if interrupted else "", "printed": self.child.printed()}
        except Died as death:
            self.close()
            reply = {"stopped": late if death.args[0] == "time" else death.args[0]}
            if reply["stopped"] == "disk":
                self.reset_folder()
        if reply.get("error") and _is_disk_full(reply):
            raise RunnerError(f"the disk that holds {self.warm.folder.parent} is full. Free some space.")
        seconds = time.monotonic() - started
        self.seconds_left -= seconds
        self.durations.append(None if reply["stopped"] or reply.get("error") else seconds)
        return reply

    def _checked(self, reply: Message) -> Message:
        """A cell's reply with every field present, of the right type and within the limits."""
        outputs = reply.get("outputs")
        outputs = [*outputs] if isinstance(outputs, list) else []
        outputs += [_stream(name, text) for name, text in reply.get("printed", {}).items() if text]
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
        texts = {
            key: reply[key][:2000] for key in ("error", "text", "subject") if isinstance(reply.get(key), str)
        }
        line, number = reply.get("line"), reply.get("number")
        return {
            "stopped": reply["stopped"],
            "outputs": kept,
            # Only a reply that says so counts as free of errors.
            "error": "" if reply.get("error", True) is None else texts.get("error") or "Error",
            "text": texts.get("text", ""),
            "subject": texts.get("subject", ""),
            "line": line if isinstance(line, int) else None,
            "number": number if isinstance(number, bool | float) else None,
        }

    def clean_start(self, cells: int) -> float | None:
        """The seconds that the first `cells` requests took, if all went well."""
        first = self.durations[:cells]
        return None if None in first else sum(filter(None, first))

    def close(self) -> None:
        if self.child:
            self.child.close()
            self.child = None


def _is_disk_full(reply: Message) -> bool:
    """The grading machine's fault, which must not become the student's zero."""
    said = f"{reply.get('text')} {reply.get('detail')}"
    return any(f"[Errno {number}]" in said for number in (errno.ENOSPC, errno.EDQUOT))


def _stream(name: str, text: str) -> Message:
    return {"output_type": "stream", "name": name, "text": text}
