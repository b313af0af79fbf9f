"""The exchange with a student's process, kept so that a changed check can be judged without running it.

A recording is reused only while the requests are the same ones in the same order. Then the process
would have given the same replies, and the result equals that of a full run. A run that hit a limit is
never kept, since the machine may have had a part in that.
"""

import hashlib
from collections import deque

import numpy as np

from grader.engine.watchdog import Interruption
from grader.values import BadMessage, decode, encode
from grader.values.messages import Ask, Reply, Request, pack, unpack

FORMAT = 2
_MAX_BYTES = 64 << 20


class RecordingMismatch(Interruption):
    """The recording cannot answer."""


def _fingerprint(request: Request) -> str:
    return hashlib.sha256(pack(request)).hexdigest()


class Recorder:
    def __init__(self, conditions: str) -> None:
        """`conditions` is a hash of all, besides the requests, that the replies depend on."""
        self.conditions = conditions
        self.entries: list[tuple[str, np.ndarray]] = []
        self.size = 0
        self.hit_limit = False

    def around(self, ask: Ask) -> Ask:
        def recorded(request: Request) -> Reply:
            reply = ask(request)
            self.hit_limit |= bool(reply.stopped or reply.error and reply.error.name == MemoryError.__name__)
            if self.size <= _MAX_BYTES:
                self.entries.append((_fingerprint(request), np.frombuffer(pack(reply), np.uint8)))
                self.size += self.entries[-1][1].size
            return reply

        return recorded

    def to_bytes(self) -> bytes:
        is_usable = self.size <= _MAX_BYTES and not self.hit_limit
        return encode([FORMAT, self.conditions, self.entries if is_usable else []])


class Player:
    def __init__(self, recording: bytes, conditions: str) -> None:
        try:
            version, recorded_under, entries = decode(recording)
        except (BadMessage, TypeError, ValueError):
            raise RecordingMismatch from None
        if (version, recorded_under) != (FORMAT, conditions):
            raise RecordingMismatch
        self.entries = deque(entries)

    def ask(self, request: Request) -> Reply:
        if not self.entries or self.entries[0][0] != _fingerprint(request):
            raise RecordingMismatch
        try:
            return unpack(self.entries.popleft()[1].tobytes(), Reply)
        except BadMessage:
            raise RecordingMismatch from None
