"""Which warm process a notebook is forked from, and what that process does beforehand."""

import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from grader.analysis.imports import imports_in
from grader.engine.conditions import Conditions, package_set
from grader.model.lab import Cell, Lab, Role
from grader.runner import confinement, landlock, samplers
from grader.runner.host import RunnerError, WarmProcess
from grader.runner.plan import Plan
from grader.util.digests import digest
from grader.util.errors import UserError
from grader.util.files import write_atomically

_WORTH_SHARING = 2.0  # seconds that an opening must save in all, about the cost of a warm process


def imported_modules(lab: Lab) -> list[str]:
    """What the lab's own cells import, with submodules that load on first use, such as `scipy.stats`."""
    cells = [cell for notebook in lab.notebooks for cell in notebook.cells if cell.kind == "code"]
    sources = [cell.released if cell.judged else cell.solution for cell in cells]
    modules = []
    for each in (found for source in sources for found in imports_in(source)):
        modules.append(each.path)
        if each.path == "scipy":
            modules += [
                f"scipy.{part}" for part in re.findall(rf"\b{each.name}\.([a-z]+)", "\n".join(sources))
            ]
    local = {Path(name).parts[0].removesuffix(".py") for name in lab.files} | {
        "grader",
        "this",
        "antigravity",
    }
    return [module for module in dict.fromkeys(modules) if module.split(".")[0] not in local]


def _is_shareable(cell: Cell) -> bool:
    return cell.role is Role.LOCKED and cell.source == cell.released


class WarmPool:
    """A plain warm process, and one that has also run the lab's opening. Each starts when first needed."""

    def __init__(self, lab: Lab, conditions: Conditions, expected: int) -> None:
        if not conditions.unconfined and (obstacle := confinement.obstacle()):
            raise UserError(
                f"Notebooks cannot be confined here: {obstacle}. Grade on Linux, or add --unconfined to "
                "run students' code with all your own access to files and the network."
            )
        self.expected = expected
        self.files = {name: lab.folder / name for name in lab.files}
        self.notebook_files = [f"{notebook.name}.ipynb" for notebook in lab.notebooks]
        self.temporary_cache: TemporaryDirectory[str] | None = None
        self.cache = self._cache_folder()
        code = [cell for cell in lab.notebooks[0].cells if cell.kind == "code" and cell.source.strip()]
        self.opening = [cell.source for cell in takewhile(_is_shareable, code)]
        self.opening_note = (
            self.cache
            / "openings"
            / digest(self.opening, lab.files, conditions.limits, conditions.unconfined)
        )
        key = [
            cell.solution if cell.is_answer else cell.released
            for nb in lab.notebooks
            for cell in nb.cells
            if cell.kind == "code" and not cell.judged
        ]
        self.primed_note = self.cache / "primed" / digest(key)
        self.opening_seconds: float | None = None
        with suppress(OSError, ValueError):
            self.opening_seconds = json.loads(self.opening_note.read_text())
        self.plan = Plan(
            modules=imported_modules(lab),
            limits=conditions.limits,
            abi=0 if conditions.unconfined else landlock.version(),
            readable=list(conditions.readable),
            hidden=[*conditions.hidden, str(lab.folder), str(Path.home()), str(self.cache.parent)],
            cache=str(self.cache),
            seed=conditions.seed,
            fresh=sys.platform != "linux",
        )
        self.processes: dict[str, WarmProcess] = {}
        self.lock = threading.Lock()
        self.closed = False

    def _cache_folder(self) -> Path:
        """Fonts and compiled code, per Python installation. Only trusted code writes here."""
        folder = user_cache_path("bayes-lab-grader") / f"v2-{digest(sys.prefix, package_set())[:16]}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
        self.temporary_cache = TemporaryDirectory(prefix="grader-cache-")  # an account with no home
        return Path(self.temporary_cache.name, "cache")

    def note_opening(self, seconds: float) -> None:
        """The opening ran without error in a confined child, so it is safe to run before the fork too."""
        with self.lock:
            if self.opening_seconds is None:
                self.opening_seconds = seconds
                write_atomically(self.opening_note, json.dumps(seconds).encode())

    def get(self, starts_with_opening: bool) -> WarmProcess:
        saving = (self.opening_seconds or 0) * (self.expected - 2)
        shared = starts_with_opening and saving > _WORTH_SHARING and not self.plan.fresh
        with self.lock:
            if self.closed:
                raise RunnerError("grading was stopped")
            kind = "opened" if shared else "plain"
            if kind not in self.processes:
                plan = replace(self.plan, opening=self.opening if shared else [])
                # Each student has notebooks of their own, so an opening may list them but cannot read them.
                self.processes[kind] = WarmProcess(plan, self.files | dict.fromkeys(self.notebook_files, b""))
            return self.processes[kind]

    def needs_priming(self) -> bool:
        """Whether the answer key has yet to fill the cache of compiled code."""
        return samplers.needs_priming(self.plan.modules) and not self.primed_note.exists()

    @contextmanager
    def priming(self) -> Iterator[WarmProcess]:
        """For the answer key alone: its children may write the cache, and compiling may take long."""
        limits = replace(self.plan.limits, cell_seconds=self.plan.limits.notebook_seconds)
        with closing(WarmProcess(replace(self.plan, trusted=True, limits=limits), {})) as process:
            self.processes["trusted"] = process
            yield process
        del self.processes["trusted"]
        write_atomically(self.primed_note, b"")

    def close(self) -> None:
        with self.lock:
            self.closed = True
        for process in list(self.processes.values()):
            process.close()
        if self.temporary_cache:
            self.temporary_cache.cleanup()
