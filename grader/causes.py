"""Say in plain words why a cell failed, where the traceback alone would mislead."""

import re
from pathlib import PureWindowsPath
from typing import Any

from grader.lab import Lab
from grader.placement import Step
from grader.results import Note
from grader.runner.limits import Limits
from grader.runner.session import OUT_OF_TIME

_NETWORK_ERRORS = ("URLError", "gaierror", "ConnectionError")


def stop_reason(stopped: str, limits: Limits) -> str:
    """Completes "The cell ..."."""
    return {
        "time": f"ran for over {limits.cell_seconds:g} seconds and was stopped",
        OUT_OF_TIME: f"was not finished when the notebook's {limits.notebook_seconds:g} seconds ran out",
        "memory": f"used over {limits.memory_mb} MB of memory and was stopped",
        "processes": f"started over {limits.processes} processes or threads and was stopped",
        "disk": f"wrote over {limits.disk_mb} MB of files and was stopped",
    }.get(stopped, "crashed or ended Python")


def cause(where: str, reply: dict[str, Any], later: list[Step], lab: Lab, limits: Limits) -> Note | None:
    """`reply` is from a cell, or from a call made by a check; `later` are the cells that follow."""
    error, subject = reply.get("error"), str(reply.get("subject", ""))[:500]
    if reply["stopped"] and reply["stopped"] != OUT_OF_TIME:
        return Note(f"{where} {stop_reason(reply['stopped'], limits)}. Grading went on without it.")
    if error == "MemoryError":
        return Note(f"{where} {stop_reason('memory', limits)}.")
    if error in ("StdinNotImplementedError", "EOFError"):
        return Note(f"{where} waits for input(), which nobody can type while a notebook is graded.")
    if error == "NameError" and any(step.is_students and subject in step.names.binds for step in later):
        return Note(
            f"{where} uses `{subject}`, which only a later cell defines: the cells were run out of order. "
            "Restart the kernel and run all cells before submitting."
        )
    if error == "ModuleNotFoundError" and re.fullmatch(r"[\w.]+", subject):
        return Note(
            f"{where} imports `{subject}`, which is not installed on the grading machine.", review=True
        )
    if error in ("FileNotFoundError", "PermissionError", "OSError"):
        path = PureWindowsPath(subject.removesuffix(" not found."))  # it reads both kinds of slash
        for name in lab.files:
            if path.name.lower() == PureWindowsPath(name).name.lower():
                return Note(
                    f"{where} reads {path.name} from a path on the student's own machine. "
                    f"The lab has it at {name}.",
                    True,
                )
    if error in _NETWORK_ERRORS:
        return Note(f"{where} uses the network, which is closed while a notebook is graded.", review=True)
    if error == "PermissionError":
        return Note(f"{where} was denied access to something outside its own folder.", review=True)
    return None
