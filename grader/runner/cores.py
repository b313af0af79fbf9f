"""Show every notebook the same number of CPUs, so that no score depends on the grading machine.

Libraries take defaults from the count: PyMC its chains, gensim its workers. A copy of this file is on
the PYTHONPATH of every Python that a notebook starts, so it imports only the standard library.
"""

import os
import sys

COUNT = 8  # the fewest for which PyMC, which halves it, runs four chains

_sysconf = os.sysconf
_CPU_SETTINGS = ("SC_NPROCESSORS_ONLN", "SC_NPROCESSORS_CONF")


def install() -> None:
    """Never in the grader's own process, whose jobs and time limits need the true count."""
    # multiprocessing, concurrent.futures and joblib all ask `os`. What this Python lacks stays missing.
    vars(os).update(cpu_count=_count, sysconf=_setting)
    if hasattr(os, "process_cpu_count"):
        vars(os).update(process_cpu_count=_count)
    if hasattr(os, "sched_getaffinity"):
        vars(os).update(sched_getaffinity=_affinity)
    # Importing psutil would slow every subprocess, and its logical count comes from `sysconf` anyway.
    if psutil := sys.modules.get("psutil"):
        vars(psutil).update(cpu_count=_logical_or_physical)


def _count() -> int:
    return COUNT


def _affinity(pid: int, /) -> set[int]:
    return set(range(COUNT))


def _setting(name: str | int, /) -> int:
    return COUNT if name in _CPU_SETTINGS else _sysconf(name)


def _logical_or_physical(logical: bool = True) -> int:
    return COUNT if logical else COUNT // 2
