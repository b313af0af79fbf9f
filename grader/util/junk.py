"""Files and folders that programs leave beside a person's work."""

from fnmatch import fnmatchcase
from pathlib import PurePath

# They hold nothing of the person's, so they are not even collected.
SYSTEM_JUNK = ("__MACOSX", "._*", ".DS_Store", "Thumbs.db", "desktop.ini")
# The others may hold an earlier version of the work: they are kept, but never graded or handed out.
JUNK = (*SYSTEM_JUNK, ".git", ".venv", ".ipynb_checkpoints", "__pycache__")


def is_junk(path: PurePath, patterns: tuple[str, ...] = JUNK) -> bool:
    return any(fnmatchcase(part, pattern) for part in path.parts for pattern in patterns)
