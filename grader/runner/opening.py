"""Run a lab's leading locked cells once, before the fork, instead of once per submission.

That is the same as running them in each child only if they run as confined, and leave nothing behind but
Python objects.
"""

import asyncio
import gc
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from grader.runner import seeding
from grader.runner.plan import Opening, Plan
from grader.runner.scratch import FOLDER_VARIABLES, OPENING_FOLDER, move_into
from grader.runner.shell import ZMQInteractiveShell
from grader.util.digests import digest
from grader.values.messages import Author, RunCell


class NotShareable(Exception):
    """The cells failed, or left files, threads, processes, open files or their folder's path behind."""


def run_opening(shell: ZMQInteractiveShell, plan: Plan) -> Opening:
    origin, folder = os.getcwd(), Path(OPENING_FOLDER).resolve()
    move_into(folder)
    shell.open_store()
    sys.path.insert(0, "")
    loop = asyncio.new_event_loop()
    started, memory = time.process_time(), psutil.Process().memory_info().data
    before = digest(_traces(folder))
    with seeding.kept_for_children(plan.seed):
        replies = [shell.execute(RunCell(source, Author.LAB), loop) for source in plan.opening]
    gc.collect()
    unchanged = digest(_traces(folder)) == before and not asyncio.all_tasks(loop)
    loop.close()
    # Forget the folder wherever this module put it, so that what remains is the cells' doing.
    sys.path.remove("")
    sys.path_importer_cache.pop(str(folder / "work"), None)
    os.chdir(origin)
    os.environ.update(dict.fromkeys(FOLDER_VARIABLES, origin))
    tempfile.tempdir = None
    shell.open_store()
    del folder
    if not unchanged or any(reply.error for reply in replies) or _remembers(OPENING_FOLDER, shell.user_ns):
        raise NotShareable
    gc.freeze()
    return Opening(
        replies, time.process_time() - started, max(0, psutil.Process().memory_info().data - memory)
    )


def _traces(folder: Path) -> tuple[object, ...]:
    me = psutil.Process()
    files = sorted(
        (str(path), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.parent != folder
    )
    return files, os.getcwd(), me.num_threads(), me.num_fds(), me.children()


def _remembers(name: str, namespace: dict[str, Any]) -> bool:
    """Whether an object made since the last freeze holds the folder's `name`. No child may use that path."""
    holders: list[Any] = [*gc.get_objects(), namespace, sys.path, [*os.environ.values()]]
    while holders:
        for item in gc.get_referents(holders.pop()):
            kind = type(item)  # `isinstance` asks the object itself, and a dead weak proxy raises
            if issubclass(kind, str) and name in item:
                return True
            if issubclass(kind, dict | tuple) and not gc.is_tracked(item):
                holders.append(item)
    return False
