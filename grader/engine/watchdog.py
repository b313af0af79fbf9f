"""Stop a hidden check that never returns. Checks run in the grader's threads, which no signal reaches."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class CheckTimeout(BaseException):
    """Not an Exception, so that no check mistakes it for its own failure."""


class Watchdog:
    """Raises `CheckTimeout` in the thread that entered it, once that has spent `seconds` outside `paused`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.lock = threading.Lock()
        self.done = threading.Event()
        self.has_fired = False

    def __enter__(self) -> Self:
        self.deadline = time.monotonic() + self.seconds
        threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.done.set()
        if self.has_fired:  # a bare `except` may have caught it, and skipped the rest of the check
            raise CheckTimeout

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self.lock:
            started = time.monotonic()
            try:
                yield
            finally:
                self.deadline += time.monotonic() - started

    def _watch(self, thread: int) -> None:
        while not self.done.wait(self.deadline - time.monotonic()):
            with self.lock:
                if not self.done.is_set() and time.monotonic() >= self.deadline:
                    self.has_fired = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(CheckTimeout)
                    )
                    return
