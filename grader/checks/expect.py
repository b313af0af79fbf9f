"""What a check may expect of an answer. docs/checks.md is the guide.

An expectation that fails does not stop its check. Each returns whether it held.
"""

from pathlib import Path
from typing import Any

import numpy as np

from grader.checks.choices import choice
from grader.checks.core import current
from grader.checks.estimates import estimate
from grader.checks.exact import close, equal, that
from grader.checks.mcmc import converged, posterior
from grader.checks.models import model
from grader.checks.plots import curve, labelled
from grader.checks.sampling import draws
from grader.checks.topics import STOP_WORDS_KEPT, recovers_topics, same_topics, topic_model

__all__ = [
    "STOP_WORDS_KEPT",
    "choice",
    "close",
    "converged",
    "curve",
    "draws",
    "equal",
    "estimate",
    "file",
    "key",
    "labelled",
    "model",
    "recovers_topics",
    "posterior",
    "rng",
    "same_topics",
    "that",
    "topic_model",
]


def key(name: str) -> Any:
    """The master's own variable or function, as it is at the check's cell."""
    client = current().key
    assert client
    return client.read(name)


def rng() -> np.random.Generator:
    """A new random stream that follows from the course seed, and is the same for every student."""
    return current().rng()


def file(name: str) -> Path:
    """The master's own copy of a file that the lab ships, whatever the student did to theirs."""
    return current().settings.folder / name
