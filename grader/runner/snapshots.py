"""Paused copies of a notebook's process, in which hidden work runs once the notebook has finished.

A copy is only quicker than running the cells again, so none is made where it would not be exact.
"""

import asyncio
import fcntl
import os
import socket
import stat
from contextlib import suppress

import psutil

from grader.runner import seeding

_GO = b"!"


class Snapshots:
    def __init__(self, channel: socket.socket, loop: asyncio.AbstractEventLoop) -> None:
        self.channel, self.loop = channel, loop
        self.links: list[socket.socket] = []  # to each copy; in a copy, to the original
        self.is_copy = self.is_copying = False
        self.own_descriptors = _descriptors()
        os.register_at_fork(after_in_child=self._close_sockets)

    def _close_sockets(self) -> None:
        """In any process that the notebook forks."""
        if not self.is_copying:
            self.channel.close()
        while self.links:
            self.links.pop().close()

    def is_alone(self) -> bool:
        """Whether nothing of the notebook's runs between its cells."""
        with suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return False
        return psutil.Process().num_threads() == 1 and not asyncio.all_tasks(self.loop)

    def file_positions(self) -> dict[int, int] | None:
        """Of the files that the notebook holds open to read. None if it holds anything else."""
        positions = {}
        for descriptor in _descriptors() - self.own_descriptors - {link.fileno() for link in self.links}:
            is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
            if not (is_read_only and stat.S_ISREG(os.fstat(descriptor).st_mode)):
                return None
            positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
        return positions

    def take(self) -> int | None:
        """The copy's number, if one was made. In the copy this returns when it is resumed."""
        if not self.is_alone() or (positions := self.file_positions()) is None:
            return None
        ours, theirs = socket.socketpair()
        self.is_copying = True
        with seeding.unchanged():
            # Forked twice, so that the notebook has no child that it did not start.
            if (between := os.fork()) == 0 and os.fork():
                os._exit(0)
        self.is_copying = False
        if between:
            with suppress(ChildProcessError):
                os.waitpid(between, 0)
            theirs.close()
            self.links.append(ours)
            return len(self.links) - 1
        ours.close()
        self.links, self.is_copy = [theirs], True
        if not theirs.recv(1):
            os._exit(0)
        for descriptor, position in positions.items():  # the original has read on
            with suppress(OSError):  # matplotlib closes its fonts at a fork
                os.lseek(descriptor, position, os.SEEK_SET)
        return 0

    def resume(self, number: int) -> None:
        """Returns when that copy has left. If it crashes, so does this process."""
        link = self.links[number]
        link.sendall(_GO)
        if not link.recv(1):
            os._exit(1)

    def leave(self) -> None:
        self.links[0].sendall(_GO)
        os._exit(0)


def _descriptors() -> set[int]:
    listed = os.listdir("/dev/fd")  # which opens one more while it lists
    return {int(name) for name in listed if os.path.exists(f"/dev/fd/{name}")}
