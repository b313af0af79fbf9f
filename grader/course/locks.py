"""One writer per lab. The system releases the lock when its holder dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock, Timeout

from grader.course.settings import Course
from grader.util.errors import UserError
from grader.util.files import write_atomically
from grader.util.users import current_user


@contextmanager
def lab_lock(course: Course, lab_name: str) -> Iterator[None]:
    holder = course.state / "locks" / f"{lab_name}.holder"
    lock = FileLock(holder.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        who = holder.read_text() if holder.exists() else "another grader"
        raise UserError(f"{lab_name} is locked by {who}. Wait for that run to end, then try again.") from None
    try:
        since = datetime.now().astimezone().strftime("%H:%M:%S %Z")
        write_atomically(
            holder,
            f"{current_user()} on {socket.gethostname()} (process {os.getpid()}, since {since})".encode(),
        )
        yield
    finally:
        lock.release()
