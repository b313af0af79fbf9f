"""Limits on a whole family of processes. The kernel's own limits count each process apart."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from grader.model.limits import MB, SLEEP_FACTOR, Limits, Stop

_BLOCK = 4096  # what even an empty file or folder is charged
_LONGEST_GAP = 0.25  # seconds between looks; after a longer one, the grader itself was held up
_CLOCK_STEP, _CORES = 0.02, os.cpu_count() or 1


class Meter:
    """`seconds` is the family's own time: its CPU time, and a share of the time that it sleeps.

    Time spent waiting for a core, or while the grader itself is paused, does not count.
    """

    def __init__(self, group: int, scratch: Path, limits: Limits, opening_bytes: int) -> None:
        """What the process and folder hold at the start is not counted, unless the opening made it."""
        self.group, self.scratch, self.limits = group, scratch, limits
        resident, allocated = _memory_of(group)
        self.allocated_at_start = allocated - opening_bytes
        self.max_memory = limits.memory_mb * MB + max(resident - opening_bytes, 0)
        self.max_disk = limits.disk_mb * MB + folder_bytes(scratch)
        self.seconds = self.cpu_seconds = 0.0
        self.last_look = time.monotonic()
        self.look(thorough=False)

    def start_request(self) -> None:
        self.seconds, self.last_look = 0.0, time.monotonic()

    def is_short_of_memory(self) -> bool:
        return _memory_of(self.group)[1] - self.allocated_at_start > self.limits.memory_mb * MB / 2

    def look(self, thorough: bool) -> Stop | None:
        """Updates `seconds`, and names any other broken limit. Disk is measured only when `thorough`."""
        family = [pid for pid in psutil.pids() if _group_of(pid) == self.group]
        if len(family) > self.limits.processes:
            return Stop.PROCESSES
        processes, threads, resident, cpu_seconds, is_busy = [], 0, 0, 0.0, False
        for pid in family:
            with suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                threads += process.num_threads()
                resident += process.memory_info().rss
                cpu_seconds += sum(process.cpu_times()[:4])  # with the children that it has waited for
                is_busy = is_busy or _is_runnable(process)
                processes.append(process)
        self._count_time(cpu_seconds, is_busy)
        if threads > self.limits.processes:
            return Stop.PROCESSES
        if resident > self.max_memory and sum(map(_own_share, processes)) > self.max_memory:
            return Stop.MEMORY
        if thorough and folder_bytes(self.scratch, self.max_disk) + _deleted_bytes(family) > self.max_disk:
            return Stop.DISK
        return None

    def _count_time(self, cpu_seconds: float, is_busy: bool) -> None:
        now = time.monotonic()
        elapsed, self.last_look = now - self.last_look, now
        # The cap leaves out earlier requests that were too quick to be looked at.
        used = min(max(cpu_seconds - self.cpu_seconds, 0), (elapsed + _CLOCK_STEP) * _CORES)
        slept = 0 if is_busy else max(min(elapsed, _LONGEST_GAP) - used, 0)
        self.seconds += used + slept / SLEEP_FACTOR
        self.cpu_seconds = cpu_seconds


def _is_runnable(process: psutil.Process) -> bool:
    if process.num_threads() > 1:
        with suppress(psutil.Error):  # Linux lists each thread as a process too
            return any(
                psutil.Process(each.id).status() == psutil.STATUS_RUNNING for each in process.threads()
            )
    return process.status() == psutil.STATUS_RUNNING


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
