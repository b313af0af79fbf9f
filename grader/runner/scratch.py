"""A submission's scratch folder: the only place where it can write."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

Files = Mapping[str, Path | bytes]  # by relative name
OPENING_FOLDER = "scratch-of-the-opening"
FOLDER_VARIABLES = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "JOBLIB_TEMP_FOLDER": "tmp",
    "GRADER_SHARED_MEMORY": "tmp",
}


def fill_folder(scratch: Path, files: Files) -> None:
    for name in ("work", "home", "tmp"):
        (scratch / name).mkdir(parents=True)
    for name, content in files.items():
        target = scratch / "work" / name
        # A student's file and the lab's folder may share a name; the lab's come first.
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                target.write_bytes(content)
            else:
                shutil.copyfile(content, target)
                target.chmod(content.stat().st_mode & 0o777 | 0o600)


def move_into(scratch: Path) -> None:
    os.chdir(scratch / "work")
    os.environ.update({variable: str(scratch / name) for variable, name in FOLDER_VARIABLES.items()})
    tempfile.tempdir = None


def remove_tree(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # folders made unreadable, or nested deeper than Python recurses
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)
