"""What one submission may use."""

from dataclasses import dataclass
from enum import StrEnum, auto

MB = 1 << 20
SLEEP_FACTOR = 3  # time limits count CPU time, and code may sleep or wait this many times as long


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 30
    notebook_seconds: float = 900
    memory_mb: int = 2048
    processes: int = 128  # threads count too
    disk_mb: int = 512
    text_kb: int = 100  # printed text kept per cell
    output_mb: int = 20  # all output kept per notebook, figures included


class Stop(StrEnum):
    """What cut a cell or a call short."""

    TIME = auto()
    NOTEBOOK_TIME = auto()
    MEMORY = auto()
    PROCESSES = auto()
    DISK = auto()
    CRASH = auto()
