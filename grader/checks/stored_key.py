"""The key's values where no master can be run: on Gradescope, and under nbgrader's own executor."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from grader.model.verdicts import BadCheck
from grader.values import decode, encode
from grader.values.calls import CallServer
from grader.values.messages import Ask, ReadVariable, Reply, Request, from_plain, to_plain

FOLDER = Path(".grader", "stored-keys")  # in the course, with a file for each lab

# By notebook and test cell: the names of its checks, and the variables that they asked the key for.
Stored = dict[tuple[str, str], tuple[list[str], dict[str, Reply]]]


def to_bytes(stored: Stored) -> bytes:
    return encode(
        {
            cell: (checks, {name: to_plain(each) for name, each in values.items()})
            for cell, (checks, values) in stored.items()
        }
    )


def from_bytes(content: bytes) -> Stored:
    return {
        cell: (checks, {name: from_plain(each, Reply) for name, each in values.items()})
        for cell, (checks, values) in decode(content).items()
    }


def serving(candidates: Iterable[dict[str, Reply]]) -> Ask:
    """Runs the key's functions in this very process."""
    server, found = CallServer({}), list(candidates)

    def ask(request: Request) -> Reply:
        if not isinstance(request, ReadVariable):
            return server.answer(request)
        replies = {encode(to_plain(each[request.name])) for each in found if request.name in each}
        if len(replies) != 1:
            cause = (
                "Two checks of this name use it: rename one" if replies else "Release or build the lab again"
            )
            raise BadCheck(f"The key's `{request.name}` is not at hand outside `grader grade`. {cause}.")
        return from_plain(decode(replies.pop()), Reply)

    return ask


def live_key(check: str, namespace: dict[str, Any]) -> Ask:
    """In the master, the notebook's own values. In a student's, those would make any answer right."""
    if os.environ.get("NBGRADER_EXECUTION") != "autograde":
        return CallServer(namespace).answer

    @cache
    def found() -> Ask:
        here = Path.cwd()
        files = [
            root / FOLDER / lab for root in here.parents for lab in reversed(here.relative_to(root).parts)
        ]
        stored = next((from_bytes(file.read_bytes()) for file in files if file.is_file()), {})
        return serving(values for checks, values in stored.values() if check in checks)

    return lambda request: found()(request)
