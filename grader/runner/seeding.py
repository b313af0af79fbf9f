"""Make a notebook's randomness repeat, also where it sets no seed."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_entropy = random.Random()
_STREAMS: dict[str, tuple[Any, Any]] = {
    "entropy": (_entropy.getstate, _entropy.setstate),
    "random": (random.getstate, random.setstate),
    "numpy": (np.random.get_state, np.random.set_state),
}
_kept: dict[str, Any] = {}


def install() -> None:
    # What `np.random.default_rng()` draws on when it is given no seed.
    vars(np.random.bit_generator)["randbits"] = _entropy.getrandbits
    os.register_at_fork(after_in_parent=_entropy.random, after_in_child=_diverge)


def seed(value: int) -> None:
    _entropy.seed(value)
    random.seed(_entropy.getrandbits(64))
    np.random.seed(_entropy.getrandbits(32))
    for stream, state in _kept.items():
        _STREAMS[stream][1](state)


@contextmanager
def kept_for_children(value: int) -> Iterator[None]:
    """Streams that this block seeds or draws on go on from there in every child."""
    seed(value)
    before = {stream: repr(get()) for stream, (get, _) in _STREAMS.items()}
    yield
    _kept.update({stream: get() for stream, (get, _) in _STREAMS.items() if repr(get()) != before[stream]})


def global_state() -> object:
    """Changes when `random` or `np.random` is seeded or drawn on."""
    return random.getstate(), np.random.get_state(legacy=False)


@contextmanager
def unchanged() -> Iterator[None]:
    """For a fork that must go on exactly as its parent would."""
    states = [(put, get()) for get, put in _STREAMS.values()]
    yield
    for put, state in states:
        put(state)


def _diverge() -> None:
    """Processes that a notebook forks differ from each other, as they do in Jupyter."""
    _entropy.seed(_entropy.getrandbits(64))
    random.seed(_entropy.getrandbits(64))
