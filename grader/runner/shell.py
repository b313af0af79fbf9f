"""An IPython shell that behaves as Jupyter's does, with no kernel or sockets around it."""

import asyncio
import builtins
import contextvars
import getpass
import logging
import os
import re
import shutil
import subprocess
import sys
import traceback
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from traitlets.config import Config

from grader import PACKAGE_FOLDER
from grader.runner import authors, stderr
from grader.runner.outputs import Outputs, Stream
from grader.runner.scratch import IPYTHON_STORE
from grader.runner.tampering import Tampering
from grader.values.calls import number_of
from grader.values.messages import Author, Raised, Reply, RunCell, Sign

_CELL_FILE = re.compile(r"<ipython-input-(\d+)-\w+>")
_MACHINERY = re.compile(r"/IPython/core/|/grader/runner/")
_FOR_THE_BROWSER = ("autosave", "clear", "less", "more", "man")  # magics that only a kernel has


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        output = {"output_type": "display_data", "data": data, "metadata": metadata or {}}
        display_id = (options.get("transient") or {}).get("display_id")
        _outputs(self).add(output, display_id, options.get("update", False))

    def clear_output(self, wait: bool = False) -> None:
        _outputs(self).clear(wait)


class _ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook shows no `Out[n]:` in the text."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        output = {"output_type": "execute_result", "data": format_dict, "metadata": md_dict or {}}
        _outputs(self).add(output | {"execution_count": None})


def _outputs(part: Any) -> Outputs:
    return part.shell.outputs


class ZMQInteractiveShell(InteractiveShell):
    """pandas, rich and tqdm recognise a notebook by this class name."""

    outputs: Outputs
    shown_error: BaseException | None = None  # magics such as %%capture show an error and do not raise it
    streams: tuple[Any, Any]
    tampering: Tampering
    context: contextvars.Context  # lasts from cell to cell, with NumPy's print options in it

    @classmethod
    def start(cls, outputs: Outputs) -> "ZMQInteractiveShell":
        sys.stdout, sys.stderr = Stream(outputs, "stdout", 1), Stream(outputs, "stderr", 2)
        builtins.input = getpass.getpass = _no_input
        config = Config({"HistoryManager": {"hist_file": ":memory:"}})  # as nbgrader has it
        shell = cls.instance(
            config=config,
            displayhook_class=_ResultHook,
            display_pub_class=_Publisher,
            compiler_class=authors.Compiler,
        )
        shell.outputs, shell.streams, shell.context = (
            outputs,
            (sys.stdout, sys.stderr),
            contextvars.copy_context(),
        )
        shell.tampering = Tampering(shell)
        shell.add_kernel_features()
        stderr.install()
        return shell

    def add_kernel_features(self) -> None:
        """Most do nothing where nobody watches, but the rest of their cell must still run."""
        self.set_hook("show_in_pager", _ignore)  # as for `len?`
        for name in _FOR_THE_BROWSER:
            self.register_magic_function(_ignore, magic_name=name)
        os.environ["PYTHONBREAKPOINT"] = "0"
        self.register_magics(StoreMagics)
        # `%load_ext autoreload` reads every module's source, and would complain that ours is closed to it.
        logging.getLogger("autoreload").addFilter(
            lambda record: str(PACKAGE_FOLDER) not in record.getMessage()
        )
        self.open_store()

    def open_store(self) -> None:
        """`%cd`, `%store` and `%bookmark` write to it, so it must follow the home folder."""
        self.db = type(self.db)(os.path.expanduser(f"~/{IPYTHON_STORE}"))

    def enable_gui(self, gui: Any = None) -> None:
        """Inline figures need no event loop."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, command: str) -> None:
        """IPython's own version needs a pseudo-terminal."""
        with subprocess.Popen(
            [shutil.which("bash") or "sh", "-c", self.var_expand(command, depth=1)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            assert process.stdout
            shutil.copyfileobj(process.stdout, sys.stdout)
        self.user_ns["_exit_code"] = process.returncode

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Python's plain traceback, which takes a hundredth of the time of IPython's."""
        error = (exc_tuple or sys.exc_info())[1]
        if error is None:
            return
        self.shown_error = self.shown_error or error
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if not _MACHINERY.search(each.filename)
        ]
        lines = traceback.format_list(frames[:5] + frames[5:][-5:]) + traceback.format_exception_only(error)
        text = _CELL_FILE.sub(r"cell \1", "".join(line[:2000] for line in lines[:50]))
        self.outputs.add(
            {
                "output_type": "error",
                "ename": type(error).__name__,
                "evalue": Raised.of(error).text,
                "traceback": ["Traceback (most recent call last):", *text.splitlines()],
            }
        )

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        """IPython would format its own traceback anyway, for its history."""
        return {}

    def _tee(self, channel: str) -> Any:
        """For the same history, it would keep all that a cell prints."""
        return nullcontext()

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def execute(self, cell: RunCell, loop: asyncio.AbstractEventLoop, store_history: bool = True) -> Reply:
        authors.current = cell.author
        if cell.author is not Author.TEST:
            return self._execute(cell.source, loop, store_history)
        with stderr.watching() as written, self.tampering.watching(cell.source, cell.tools):
            reply = self._execute(cell.source, loop, store_history)
        signs = self.tampering.signs | ({Sign.LIBRARY_STDERR} if written.by_library else set())
        return replace(written.applied_to(reply), signs=sorted(signs))

    def _execute(self, source: str, loop: asyncio.AbstractEventLoop, store_history: bool) -> Reply:
        self.shown_error = None
        # As in Jupyter, every cell runs inside the event loop.
        task = loop.create_task(self._run(source, store_history), context=self.context)
        error: BaseException | None
        try:
            result = loop.run_until_complete(task)
            error, value = result.error_before_exec or result.error_in_exec or self.shown_error, result.result
        except BaseException as escaped:
            task.cancel()
            self.showtraceback()
            error, value = escaped, None
        outputs = self.outputs.take()
        return (
            Reply(number_of(value), None, outputs)
            if error is None
            else Reply(None, _describe(error), outputs)
        )

    async def _run(self, source: str, store_history: bool) -> ExecutionResult:
        python = ""
        with suppress(Exception):  # `run_cell` reports it, and counts the cell
            python = self.transform_cell(source) if "await" in source or "async" in source else ""
        if not python or not self.should_run_async(source, transformed_cell=python):
            return self.run_cell(source, store_history)
        result = await self.run_cell_async(source, store_history, transformed_cell=python)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result


def _ignore(*_: Any, **__: Any) -> None:
    pass


def _no_input(*_: Any, **__: Any) -> str:
    raise StdinNotImplementedError("input() cannot be answered while a notebook is graded")


def _describe(error: BaseException) -> Raised:
    """With the line of the cell itself."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in frames if _CELL_FILE.match(frame.filename)), None)
    return Raised.of(error, line)
