"""The system-call filter, which closes what Landlock leaves open."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
from contextlib import suppress

import pyseccomp
from pyseccomp import EQ, ERRNO, MASKED_EQ, NE, Arg

from grader.runner import kernel, landlock

_REFUSED = """
    io_uring_setup ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd
    pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo tkill unshare setns mount bpf perf_event_open
    userfaultfd keyctl add_key request_key open_by_handle_at fanotify_init syslog ioprio_set
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink
    setpriority sched_setscheduler sched_setparam sched_setattr migrate_pages move_pages
"""
# Memory and disk that the limits would not see; libraries fall back to plain files and writes.
_ABSENT = "memfd_create memfd_secret fallocate"
# Landlock does not guard a file's mode, owner or times. Reporting success keeps shutil.copy working.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr
"""
_GROUPS = "setsid setpgid"  # ignored too, since its process group is how a family is found and ended
_NEWER_THAN_REVIEWED = range(452, 512)  # fchmodat2, setxattrat, file_setattr and whatever follows
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
# Ways to aim SIGIO (FIOSETOWN, SIOCSPGRP), and to change a file's flags (SETFLAGS, FSSETXATTR).
_REFUSED_IOCTLS = (0x8901, 0x8902, 0x40086602, 0x401C5820)
_LOW_32_BITS = 0xFFFFFFFF
_SET_FILTER, _WITH_LISTENER, _CONTINUE = 1, 8, 1
_RECEIVE_NOTICE, _SEND_RULING = 0xC0502100, 0xC0182101


def compile_filter(abi: int, is_parent: bool = False) -> bytes:
    """A BPF program for a kernel whose Landlock has version `abi`. A parent may start and end families."""
    ignored = _IGNORED if is_parent else f"{_IGNORED} {_GROUPS}"
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    refuse = ERRNO(errno.EPERM)
    for action, names in ((refuse, _REFUSED), (ERRNO(errno.ENOSYS), _ABSENT), (ERRNO(0), ignored)):
        for name in names.split():
            with suppress(OSError, ValueError):  # unknown to this libseccomp or architecture
                rules.add_rule(action, name)
    for number in _NEWER_THAN_REVIEWED:
        rules.add_rule(ERRNO(errno.ENOSYS), number)
    for name in ("prlimit64", "sched_setaffinity"):
        rules.add_rule(refuse, name, Arg(0, NE, 0))
    for command in (_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE):
        rules.add_rule(refuse, "fcntl", Arg(1, MASKED_EQ, _LOW_32_BITS, command))
    for command in _REFUSED_IOCTLS:
        rules.add_rule(refuse, "ioctl", Arg(1, MASKED_EQ, _LOW_32_BITS, command))
    rules.add_rule(refuse, "socketpair", Arg(0, NE, socket.AF_UNIX))
    if abi >= landlock.UNIX_SOCKETS:
        rules.add_rule(refuse, "socket", Arg(0, NE, socket.AF_UNIX))
    else:
        rules.add_rule(refuse, "socket")
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # these can send to any named socket
            rules.add_rule(refuse, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, kind))
    if abi < landlock.SCOPES and not is_parent:
        for name in ("kill", "tgkill"):
            rules.add_rule(pyseccomp.NOTIFY, name)
    if abi < landlock.TRUNCATION:
        rules.add_rule(refuse, "truncate")
        rules.add_rule(ERRNO(errno.ENOSYS), "openat2")
        for name, flags in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):  # truncating needs no right to write
                rules.add_rule(
                    refuse, name, Arg(flags, MASKED_EQ, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode)
                )
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def load(program: bytes, listens: bool) -> int | None:
    """Apply the filter. If it `listens` for signals, which Landlock cannot scope, return the listener."""
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    flags = _WITH_LISTENER if listens else 0
    number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")
    listener = kernel.call("syscall", number, _SET_FILTER, flags, header)
    return listener if flags else None


def allow_or_deny_signal(listener: int, group: int) -> None:
    """Let one waiting kill() go ahead only if its target is in the process group `group`."""
    notice = bytearray(80)
    with suppress(OSError):  # the sender has died meanwhile
        fcntl.ioctl(listener, _RECEIVE_NOTICE, notice)
        (ticket,) = struct.unpack_from("Q", notice)
        target = ctypes.c_int(struct.unpack_from("q", notice, 32)[0]).value
        try:
            inside = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
            error = 0 if inside else errno.EPERM
        except OSError:
            error = errno.ESRCH
        fcntl.ioctl(listener, _SEND_RULING, struct.pack("QqiI", ticket, 0, -error, 0 if error else _CONTINUE))
