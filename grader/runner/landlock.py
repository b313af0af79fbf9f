"""Landlock: which files a process, and all that it starts, may open. See linux/landlock.h."""

import os
import stat
import struct
import sys
from collections.abc import Iterable

from grader.runner import kernel

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION = _PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1, 2, 4, 8
REMOVE_FOLDER = 16
_TRUNCATE, _IOCTL_DEVICE = 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE
READ = _EXECUTE | _READ_FILE | LIST
EVERYTHING = -1

# The first interface version with each feature.
TRUNCATION, DEVICE_CALLS, SCOPES, UNIX_SOCKETS = 3, 5, 6, 9


def version() -> int:
    """0 where the system has no Landlock."""
    if sys.platform != "linux":
        return 0
    try:
        return kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(rules: Iterable[tuple[str, int]], abi: int) -> None:
    """From now on, allow only the given rights beneath the given paths."""
    right_count = 13 + sum(abi >= first for first in (2, TRUNCATION, DEVICE_CALLS, UNIX_SOCKETS))
    handled = (1 << right_count) - 1
    scopes = 0b11 if abi >= SCOPES else 0  # signals and abstract sockets stay inside
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = kernel.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in rules:
        try:
            place = os.open(path, os.O_PATH)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        if not stat.S_ISDIR(os.fstat(place).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            rule = struct.pack("=Qi", rights & handled, place)
            kernel.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(place)
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
