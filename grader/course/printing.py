"""Keep what a course's own code prints off standard output, which may be a file of scores."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress

_redirecting = threading.RLock()


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    with _redirecting, ExitStack() as undo:
        stdout = sys.stdout
        # The descriptor too, for programs that the code starts. A daemon may have none.
        with suppress(OSError, AttributeError):
            stdout.flush()
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            undo.callback(stdout.flush)
            os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
