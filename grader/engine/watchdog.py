"""Stop a hidden check that never returns. Checks run in the grader's threads, which no signal reaches."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import psutil

_TICK = 0.2  # seconds
_WALL_FACTOR = 10  # for a check that waits, and so uses no CPU


class Interruption(BaseException):
    """The judge's own business. No check may take it for its own failure, or catch it."""


class CheckTimeout(Interruption):
    """The check has used up its time."""


class Watchdog:
    """Raises `CheckTimeout` in the entering thread, once that has worked `seconds` outside `paused`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.lock = threading.Lock()
        self.done = threading.Event()
        self.has_fired = False

    def __enter__(self) -> Self:
        self.cpu_limit = time.thread_time() + self.seconds
        threading.Thread(target=self._watch, args=[threading.current_thread()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.done.set()
        if self.has_fired:  # a `finally` may have swallowed it, and skipped the rest of the check
            raise CheckTimeout

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self.lock:
            started = time.thread_time()
            try:
                yield
            finally:
                self.cpu_limit += time.thread_time() - started

    def _watch(self, thread: threading.Thread) -> None:
        ticks = 0  # counted, not timed, so that a pause of the whole grader adds only one
        while not self.done.wait(_TICK):
            ticks += 1
            with self.lock:
                is_over = _cpu_seconds(thread) > self.cpu_limit or ticks * _TICK > _WALL_FACTOR * self.seconds
                if is_over and not self.done.is_set():
                    self.has_fired = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(CheckTimeout)
                    )


def _cpu_seconds(thread: threading.Thread) -> float:
    threads = psutil.Process().threads()
    return sum(each.user_time + each.system_time for each in threads if each.id == thread.native_id)
