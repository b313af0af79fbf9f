"""Say in plain words why a cell failed, where the traceback alone would mislead."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath

from grader.model.lab import Lab
from grader.model.limits import Limits, Stop
from grader.model.notes import Note, NoteKind
from grader.values.messages import Reply

_NETWORK_ERRORS = ("URLError", "gaierror", "ConnectionError")


def stop_reason(stopped: Stop, limits: Limits) -> str:
    """Completes "The cell ..."."""
    in_all = f"{limits.notebook_seconds:g}"
    return {
        Stop.TIME: f"ran for over {limits.cell_seconds:g} seconds and was stopped",
        Stop.NOTEBOOK_TIME: f"was not finished when the notebook's {in_all} seconds ran out",
        Stop.MEMORY: f"used over {limits.memory_mb} MB of memory and was stopped",
        Stop.PROCESSES: f"started over {limits.processes} processes or threads and was stopped",
        Stop.DISK: f"wrote over {limits.disk_mb} MB of files and was stopped",
        Stop.CRASH: "crashed or ended Python",
    }[stopped]


def cause(where: str, reply: Reply, defined_later: Collection[str], lab: Lab, limits: Limits) -> Note | None:
    """`reply` is from a cell, or from a call made by a check."""
    error, subject = (reply.error.name, reply.error.subject[:500]) if reply.error else ("", "")
    if reply.stopped and reply.stopped != Stop.NOTEBOOK_TIME:
        return Note(
            NoteKind.STOPPED, f"{where} {stop_reason(reply.stopped, limits)}. Grading went on without it."
        )
    if error == "MemoryError":
        return Note(NoteKind.STOPPED, f"{where} {stop_reason(Stop.MEMORY, limits)}.")
    if error in ("StdinNotImplementedError", "EOFError"):
        return Note(
            NoteKind.WAITS_FOR_INPUT,
            f"{where} waits for input(), which nobody can type while a notebook is graded.",
        )
    if error == "NameError" and subject in defined_later:
        return Note(
            NoteKind.OUT_OF_ORDER,
            f"{where} uses `{subject}`, which only a later cell defines: the cells were run out of order. "
            "Restart the kernel and run all cells before submitting.",
        )
    if error == "ModuleNotFoundError":
        package = f"`{subject}`" if re.fullmatch(r"[\w.]+", subject) else "a package"
        return Note(
            NoteKind.MISSING_PACKAGE,
            f"{where} imports {package}, which is not installed on the grading machine.",
            review=True,
            about=subject,
        )
    if error in ("FileNotFoundError", "PermissionError", "OSError"):
        path = PureWindowsPath(subject.removesuffix(" not found."))  # it reads both kinds of slash
        for name in lab.files:
            if path.name.lower() == PureWindowsPath(name).name.lower():
                return Note(
                    NoteKind.OWN_PATH,
                    f"{where} reads {PureWindowsPath(name).name} from a path on the student's own machine. "
                    f"The lab has it at {name}.",
                    review=True,
                    about=name,
                )
    if error in _NETWORK_ERRORS:
        return Note(
            NoteKind.NETWORK,
            f"{where} uses the network, which is closed while a notebook is graded.",
            review=True,
        )
    if error == "PermissionError":
        return Note(
            NoteKind.ACCESS_DENIED,
            f"{where} was denied access to something outside its own folder.",
            review=True,
        )
    return None
