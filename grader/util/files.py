"""File writes that a crash cannot leave half done."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes | Path, mode: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next run reuses what a killed one left.
    partial = path.with_name(f".{path.name[:200]}.partial")
    partial.unlink(missing_ok=True)
    try:
        if isinstance(content, Path):
            shutil.copyfile(content, partial)
        else:
            partial.write_bytes(content)
        if mode is not None:
            partial.chmod(mode)
        os.replace(partial, path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)
