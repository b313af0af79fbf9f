"""The grader's handle on one submission's process, which it never trusts."""

import os
import select
import signal
import socket
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.model.limits import Stop
from grader.runner import wire
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.usage import Meter
from grader.values import BadMessage
from grader.values.codec import MAX_BYTES
from grader.values.messages import Reply, Request, Resume, Snapshot, Start, pack, unpack

_TICK = 0.05  # seconds between looks at the family's usage
_DISK_EVERY = 4  # ticks
_TOO_QUICK_TO_MATTER = 0.004
_GRACE = 1.0  # seconds for an interrupted cell to stop before its process is ended
_START_SECONDS = 300


class Died(Exception):
    """The process is gone."""

    def __init__(self, cause: Stop, was_killed: bool = False) -> None:
        self.cause = cause
        self.was_killed = was_killed  # by a signal that the system sends when memory runs out


class Child:
    def __init__(self, warm: WarmProcess, scratch: Path, start: Start) -> None:
        self.warm, self.limits = warm, warm.plan.limits
        self.pid = 0
        self.exit_code: int | None = None
        self.in_snapshot = False  # a copy answers, and not the process itself
        self.meter: Meter | None = None
        self.watch, their_watch = socket.socketpair()
        self.channel, their_channel = socket.socketpair()
        (out, their_out), (err, their_err) = os.pipe(), os.pipe()
        self.consoles = {out: bytearray(), err: bytearray()}
        self.poller = select.poll()
        for source in (self.watch, self.channel, out, err):
            self.poller.register(source, select.POLLIN)
        try:
            with their_watch, their_channel, open(their_out, "wb"), open(their_err, "wb"):
                wire.send(self.watch, str(scratch))
                warm.fork([their_watch.fileno(), their_channel.fileno(), their_out, their_err])
            self.pid = wire.receive(self.watch)
            self.channel.setblocking(False)
            self.ask(start, _START_SECONDS)
            self.meter = Meter(self.pid, scratch, self.limits, warm.opening().memory)
        except BaseException as error:
            said = self.printed()["stderr"]
            self.close()
            if isinstance(error, Died | EOFError | OSError):
                raise RunnerError(f"a notebook's process did not start: {said or repr(error)}") from error
            raise

    def ask(self, request: Start | Request, seconds: float) -> Reply:
        """The reply says that it was stopped if the request had to be interrupted to get it."""
        outgoing, incoming = memoryview(wire.frame(pack(request))), bytearray()
        started = time.monotonic()
        next_look, looks, interrupted = started + _TICK, 0, False
        if self.meter:
            self.meter.start_request()
        while (reply := _complete(incoming)) is None:
            if outgoing:
                with suppress(BlockingIOError, ConnectionError):
                    outgoing = outgoing[self.channel.send(outgoing) :]
                self.poller.modify(self.channel, select.POLLIN | (select.POLLOUT if outgoing else 0))
            self._listen(incoming)
            if time.monotonic() < next_look:
                continue
            looks += 1
            self._enforce(thorough=looks % _DISK_EVERY == 0)
            next_look = time.monotonic() + _TICK
            if (self.meter.seconds if self.meter else looks * _TICK) > seconds:
                if interrupted:
                    raise Died(Stop.TIME)
                with suppress(ProcessLookupError):
                    os.killpg(self.pid, signal.SIGINT)
                seconds, interrupted = self.seconds + _GRACE, True
        # Blame the request that went over a limit, not the one that runs at the next look.
        if time.monotonic() - started > _TOO_QUICK_TO_MATTER and not isinstance(request, Snapshot | Resume):
            self._enforce(thorough=True)
        # A runaway cell that keeps what it gathered would leave too little for the cells after it.
        ran_away = interrupted or (reply.error and reply.error.name == MemoryError.__name__)
        if ran_away and self.meter and (self.in_snapshot or self.meter.is_short_of_memory()):
            raise Died(Stop.TIME if interrupted else Stop.MEMORY)
        return replace(reply, stopped=Stop.TIME if interrupted else None)

    @property
    def seconds(self) -> float:
        """That the last request used."""
        return self.meter.seconds if self.meter else 0

    def _listen(self, incoming: bytearray) -> None:
        for source, event in self.poller.poll(_TICK * 1000):
            if event == select.POLLOUT:
                continue
            if source == self.watch.fileno():
                raise self._lost()
            try:
                chunk = os.read(source, 1 << 20)
            except ConnectionError:
                chunk = b""
            if source in self.consoles:
                kept = self.consoles[source]
                kept += chunk[: self.limits.text_kb * 1024 - len(kept)]
                if not chunk:
                    self.poller.unregister(source)
            elif chunk:
                incoming += chunk
            else:
                raise self._lost()

    def _enforce(self, thorough: bool) -> None:
        if self.meter and (limit := self.meter.look(thorough)):
            raise Died(limit)

    def _lost(self) -> Exception:
        if self._end() and not self.warm.closed:
            return Died(Stop.CRASH, was_killed=self.exit_code == -signal.SIGKILL)
        return RunnerError("the warm process ended while a notebook ran")

    def _end(self) -> bool:
        """Have the warm process end the family, and wait for it to confirm. False if it could not."""
        pid, self.pid = self.pid, 0
        if not pid:
            return True
        with suppress(OSError):
            self.watch.shutdown(socket.SHUT_WR)
        try:
            self.exit_code = wire.receive(self.watch)
        except EOFError:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            return False
        return True

    def printed(self) -> dict[str, str]:
        """What subprocesses and compiled code have written since the last call."""
        texts = [kept.decode(errors="replace") for kept in self.consoles.values()]
        for kept in self.consoles.values():
            kept.clear()
        return dict(zip(("stdout", "stderr"), texts, strict=True))

    def close(self) -> None:
        self._end()
        self.watch.close()
        self.channel.close()
        for console in self.consoles:
            os.close(console)


def _complete(incoming: bytearray) -> Reply | None:
    """The reply, once all of it has arrived. Anything but one well-formed reply counts as a crash."""
    if len(incoming) < wire.LENGTH.size:
        return None
    (length,) = wire.LENGTH.unpack_from(incoming)
    if length > MAX_BYTES:
        raise Died(Stop.CRASH)
    if len(incoming) < wire.LENGTH.size + length:
        return None
    try:
        return unpack(bytes(memoryview(incoming)[wire.LENGTH.size :]), Reply)
    except BadMessage:
        raise Died(Stop.CRASH) from None
