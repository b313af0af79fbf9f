"""What a notebook may touch. Planned once in the warm process and applied in each child."""

import glob
import mimetypes
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader import PACKAGE_FOLDER
from grader.runner import kernel, landlock

# Workers need their own entries in /proc. Landlock closes other processes' memory, environment and files.
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store
    /etc/ld.so.* /etc/alternatives /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/localtime
    /etc/timezone /etc/fonts /etc/os-release /etc/debian_version /etc/python* /etc/matplotlibrc
    /etc/ssl/certs /etc/ssl/openssl.cnf /etc/crypto-policies /var/cache/fontconfig
    /proc
    /sys/devices/system/cpu /sys/devices/system/node /sys/fs/cgroup /sys/kernel/mm
    /dev/random /dev/urandom
"""
_SINKS = ("/dev/null", "/dev/zero")


def obstacle() -> str:
    """Why this system cannot confine a notebook, or nothing if it can."""
    if sys.platform != "linux":
        return f"confinement needs Linux, and this is {sys.platform}"
    if not landlock.version():
        return "this kernel offers no Landlock (Linux 5.13 or newer, with Landlock switched on)"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, OSError, RuntimeError):
        return "the system library libseccomp is not installed"
    return ""


class Confinement:
    def __init__(self, readable: list[str], hidden: list[str], abi: int) -> None:
        """The system and Python are readable, and so is `readable`; within those, `hidden` is not."""
        from grader.runner import seccomp

        self.abi = abi
        self.seccomp = seccomp
        self.program = seccomp.compile_filter(abi)
        # The package holds the masters and references, and so does the checkout around an editable one.
        package = PACKAGE_FOLDER
        checkout = [package.parent] if (package.parent / "pyproject.toml").exists() else []
        secrets = {*_resolved(hidden), package, *checkout}
        imports = _resolved(filter(None, sys.path)) - secrets
        system = [path for pattern in _SYSTEM.split() for path in glob.glob(pattern)]
        python = [
            os.path.join(prefix, part)
            for prefix in (sys.prefix, sys.base_prefix)
            for part in ("", "bin", "lib", "pyvenv.cfg")
        ]
        roots = _resolved([*system, *python, *map(str, mimetypes.knownfiles), *readable]) | imports
        allowed = {path for root in roots for path in _around(root, secrets)}
        self.rules = [(str(path), landlock.READ) for path in allowed if allowed.isdisjoint(path.parents)]
        # Importing lists a folder, even one that had to be granted entry by entry.
        self.rules += [(str(path), landlock.LIST) for path in imports if path.name.endswith("-packages")]
        self.rules += [(path, landlock.EVERYTHING) for path in _SINKS]

    def enter(self, writable: list[str]) -> int | None:
        """Confine this process for good. Returns what `seccomp.load` does."""
        kernel.drop_privileges()
        landlock.restrict([*self.rules, *((path, landlock.EVERYTHING) for path in writable)], self.abi)
        return self.seccomp.load(self.program, listens=self.abi < landlock.SCOPES)

    def enter_as_parent(self, folder: Path, cache: str) -> None:
        """For a warm process that runs a lab's opening. Its children's folders lie within `folder`."""
        kernel.be_killed_first()
        program = self.seccomp.compile_filter(self.abi, is_parent=True)
        own = [(str(folder), landlock.EVERYTHING), (str(folder.parent), landlock.REMOVE_FOLDER)]
        kernel.drop_privileges()
        landlock.restrict([*self.rules, *own, (cache, landlock.EVERYTHING)], self.abi)
        self.seccomp.load(program, listens=False)


def _resolved(paths: Iterable[str]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _around(root: Path, secrets: set[Path]) -> Iterator[Path]:
    """Cover `root` but not the secrets in it. Landlock can only allow, so siblings are named one by one."""
    if root in secrets:
        return
    if not any(secret.is_relative_to(root) for secret in secrets):
        yield root
    elif os.access(root, os.R_OK):
        for entry in root.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, secrets)
