"""A submission's scratch folder: the only place where it can write."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.util.archives import folder_entries

Files = Mapping[str, Path | bytes]  # by relative name
OPENING_FOLDER = "scratch-of-the-opening"
IPYTHON_STORE = (
    ".ipython/store"  # in the home folder; made early, so as not to count as the notebook's writing
)
FOLDER_VARIABLES = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "JOBLIB_TEMP_FOLDER": "tmp",
    "GRADER_SHARED_MEMORY": "tmp",
}


def fill_folder(scratch: Path, files: Files) -> None:
    for name in ("work", f"home/{IPYTHON_STORE}", "tmp"):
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


def listing(scratch: Path, with_folders: bool = False) -> set[tuple[object, ...]]:
    """Differs once a file has changed, or `with_folders`, has even come and gone. Caches do not count."""
    found: set[tuple[object, ...]] = set()
    pending, home = [str(scratch)], scratch / "home"
    try:
        while pending:
            for entry in list(os.scandir(pending.pop())):
                if entry.name != "__pycache__" and not entry.path.startswith(f"{home}/."):
                    status, is_folder = entry.stat(follow_symlinks=False), entry.is_dir(follow_symlinks=False)
                    details = () if is_folder and not with_folders else (status.st_size, status.st_ctime_ns)
                    found.add((entry.path, *details))
                    pending += [entry.path] * is_folder
    except OSError:
        return {(object(),)}
    return found


def copy_folder(source: Path, target: Path) -> None:
    """The notebook's processes may still be at work in `source`, so no link there is followed."""
    for entry in folder_entries(source, max_files=1 << 20):
        path = target / entry.path
        path.parent.mkdir(parents=True, exist_ok=True)
        if not entry.problem:
            with path.open("wb") as file:
                file.writelines(entry.chunks())
            path.chmod((source / entry.path).lstat().st_mode & 0o700 | 0o600)
    for folder, _, _ in os.walk(source):
        (target / Path(folder).relative_to(source)).mkdir(parents=True, exist_ok=True)
