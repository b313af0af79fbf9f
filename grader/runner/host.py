"""The grader's handle on the warm process."""

import os
import shutil
import site
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.model.limits import MB
from grader.runner import samplers, wire
from grader.runner.plan import Opening, Plan
from grader.runner.scratch import OPENING_FOLDER, Files, fill_folder, remove_tree

# Settings that libraries need in order to load. Nothing else of the TA's environment is passed on.
_INHERITED = "TZ LD_LIBRARY_PATH CONDA_PREFIX NLTK_DATA OPENBLAS_CORETYPE OPENBLAS_L2_SIZE"
_ONE_THREAD = "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS NUMBA_NUM_THREADS VECLIB_MAXIMUM_THREADS"


class RunnerError(Exception):
    """The machinery failed, through no fault of the notebook's."""


def _write_startup(folder: Path, is_confined: bool) -> None:
    """What each Python that a notebook starts runs first. A confined one cannot read this package."""
    here = Path(__file__).parent
    folder.mkdir()
    shutil.copy(here / "cores.py", folder / "grader_cores.py")
    source = "import grader_cores\ngrader_cores.install()\n"
    if is_confined:
        shutil.copy(here / "startup" / "shared_memory.py", folder / "grader_shared_memory.py")
        source += "import grader_shared_memory\n"
    (folder / "sitecustomize.py").write_text(source)


class WarmProcess:
    """Starts at once and warms up in the background. If it dies, the next notebook starts another."""

    def __init__(self, plan: Plan, files: Files) -> None:
        """`files` are for the plan's opening."""
        self.plan = plan
        self.lock = threading.Lock()
        self.closed = False
        self.folder = Path(tempfile.mkdtemp(prefix="grader-"))
        _write_startup(self.folder / "startup", is_confined=bool(plan.abi))
        fill_folder(self.folder / OPENING_FOLDER, files if plan.opening else {})
        self._launch()

    def _launch(self) -> None:
        self.ready = False
        self.control, theirs = socket.socketpair()
        with theirs, open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "grader.runner.warm", str(self.folder)],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self._environment(),
                start_new_session=True,  # so that it survives the grader long enough to clean up
            )
        wire.send(self.control, self.plan.to_message())

    def _environment(self) -> dict[str, str]:
        cache = Path(self.plan.cache)
        return {
            **{name: os.environ[name] for name in _INHERITED.split() if name in os.environ},
            **dict.fromkeys(_ONE_THREAD.split(), "1"),
            **samplers.environment(cache),
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(cache),
            "GRADER_SHARED_MEMORY": str(self.folder),
            # Reuse freed buffers: in a fork, fresh pages cost a tenth of the time that a figure takes.
            "MALLOC_MMAP_THRESHOLD_": str(16 * MB),
            "MALLOC_TRIM_THRESHOLD_": str(32 * MB),
            "LANG": "C.UTF-8",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "NBGRADER_EXECUTION": "autograde",
            "PIP_NO_INDEX": "1",  # an installer should fail at once, not wait for a network
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": str(self.folder / "startup"),
            "PYTHONUSERBASE": site.getuserbase(),
        }

    def _await_ready(self) -> None:
        if self.closed:
            raise RunnerError("grading was stopped")
        if self.ready and self.process.poll() is not None:
            self._relaunch()
        while not self.ready:
            try:
                report = wire.receive(self.control)
            except EOFError:
                log = (self.folder / "log").read_text(errors="replace")
                raise RunnerError(f"the warm process did not start: {log[-2000:]}") from None
            self.ready = "ready" in report
            if self.ready:
                self._opening = Opening.from_message(report["ready"])
                return
            # Leave to each child what could not be done before the fork.
            modules = [module for module in self.plan.modules if module != report.get("module")]
            self.plan = replace(self.plan, modules=modules, opening=[])
            self._relaunch()

    def _relaunch(self) -> None:
        self.control.close()
        self.process.wait()
        self._launch()

    def opening(self) -> Opening:
        with self.lock:
            self._await_ready()
            return self._opening

    def fork(self, descriptors: list[int]) -> None:
        with self.lock:
            self._await_ready()
            socket.send_fds(self.control, [b"!"], descriptors)

    def close(self) -> None:
        """End every child. Threads that wait on one get a RunnerError."""
        self.closed = True
        if not self.ready:
            self.process.kill()
        with suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        with self.lock:
            self.control.close()
            self.process.wait()
        remove_tree(self.folder)
