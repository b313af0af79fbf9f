"""Limits on a whole family of processes. The kernel's own limits count each process apart."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from grader.model.limits import MB, Limits, Stop

_BLOCK = 4096  # what even an empty file or folder is charged


class Meter:
    def __init__(self, group: int, scratch: Path, limits: Limits, given_bytes: int) -> None:
        """What the process and folder hold at the start is not counted."""
        self.group, self.scratch, self.limits = group, scratch, limits
        resident, self.allocated_at_start = _memory_of(group)
        self.max_memory = limits.memory_mb * MB + resident
        self.max_disk = limits.disk_mb * MB + given_bytes

    def is_short_of_memory(self) -> bool:
        return _memory_of(self.group)[1] - self.allocated_at_start > self.limits.memory_mb * MB / 2

    def exceeded(self, thorough: bool) -> Stop | None:
        """A limit that the family is over, if any. Disk is measured only when `thorough`."""
        family = [pid for pid in psutil.pids() if _group_of(pid) == self.group]
        if len(family) > self.limits.processes:
            return Stop.PROCESSES
        processes, threads, resident = [], 0, 0
        for pid in family:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                threads += process.num_threads()
                resident += process.memory_info().rss
                processes.append(process)
        if threads > self.limits.processes:
            return Stop.PROCESSES
        if resident > self.max_memory and sum(map(_own_share, processes)) > self.max_memory:
            return Stop.MEMORY
        if thorough and folder_bytes(self.scratch, self.max_disk) + _deleted_bytes(family) > self.max_disk:
            return Stop.DISK
        return None


def _memory_of(pid: int) -> tuple[int, int]:
    """Resident bytes, and allocated ones."""
    try:
        memory = psutil.Process(pid).memory_info()
    except psutil.Error:
        return 0, 0
    return memory.rss, getattr(memory, "data", memory.rss)


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _own_share(process: psutil.Process) -> int:
    """Resident memory, with pages shared after a fork counted once. Slow to measure."""
    with suppress(psutil.NoSuchProcess):
        with suppress(psutil.AccessDenied, AttributeError):
            return process.memory_full_info().pss
        return process.memory_info().rss
    return 0


def folder_bytes(folder: Path, enough: float = float("inf")) -> int:
    total, pending = 0, [str(folder)]
    while pending and total <= enough:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        total += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder that cannot be measured could hold anything
            return int(enough) + 1
    return total


def _deleted_bytes(family: list[int]) -> int:
    """Files that are unlinked but still open take space too."""
    sizes = {}
    for pid in family:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    if (file := descriptor.stat()).st_nlink == 0:
                        sizes[file.st_ino] = file.st_size
    return sum(sizes.values())
