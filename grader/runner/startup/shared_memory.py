"""Keep multiprocessing's locks and shared memory in the notebook's own temporary folder.

They normally live in /dev/shm, which every process on the machine shares and a confined one cannot
open. A copy of this file is on the PYTHONPATH of every Python that a notebook starts, so it
imports only the standard library.
"""

import _multiprocessing
import _posixshmem
import ctypes
import mmap
import os
from multiprocessing import heap
from typing import Any

_libc = ctypes.CDLL(None)
_Native: Any = _multiprocessing.SemLock
_SEMAPHORE_BYTES = 64


def _path(name: str) -> str:
    return os.path.join(os.environ["GRADER_SHARED_MEMORY"], name.lstrip("/"))


class SemLock(_Native):
    """A process-shared semaphore in a mapped file."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> "SemLock":
        lock = cls._map(kind, maxvalue, name, os.O_CREAT | os.O_EXCL)
        _libc.sem_init(ctypes.c_void_p(lock.handle), 1, value)
        if unlink:
            _unlink(name)
            lock.__dict__["name"] = None
        return lock

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> "SemLock":
        return cls._map(kind, maxvalue, name, 0)

    @classmethod
    def _map(cls, kind: int, maxvalue: int, name: str, flags: int) -> "SemLock":
        with open(os.open(_path(name), os.O_RDWR | flags, 0o600), "r+b") as file:
            file.truncate(_SEMAPHORE_BYTES)
            memory = mmap.mmap(file.fileno(), _SEMAPHORE_BYTES)
        # Without a name, the native constructor takes the handle for the semaphore's address.
        lock = super()._rebuild(ctypes.addressof(ctypes.c_char.from_buffer(memory)), kind, maxvalue, None)
        lock.__dict__.update(memory=memory, name=name)
        return lock

    @property
    def name(self) -> str | None:
        return self.__dict__["name"]


def _unlink(name: str) -> None:
    os.unlink(_path(name))


def _open(name: str, flags: int, mode: int = 0o777) -> int:
    return os.open(_path(name), flags, mode)


vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=_unlink)
vars(_posixshmem).update(shm_open=_open, shm_unlink=_unlink)
heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
