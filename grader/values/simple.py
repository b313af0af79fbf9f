"""Small stand-ins for objects that cannot cross as they are, and helpers for all such records."""

import sys
from dataclasses import dataclass

import numpy as np


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a library that the notebook has not loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def require(condition: object) -> None:
    """Records validate their fields, since the sender may have forged them."""
    if not condition:
        raise ValueError("malformed record")


@dataclass(frozen=True)
class Opaque:
    """An object with no plain form. It equals no answer."""

    type_name: str

    def __post_init__(self) -> None:
        require(isinstance(self.type_name, str) and len(self.type_name) <= 100)


@dataclass(frozen=True)
class Function:
    """A callable that stays in the student's process."""

    handle: int

    def __post_init__(self) -> None:
        require(isinstance(self.handle, int))


@dataclass(frozen=True, eq=False)
class Pickled:
    """A callable of the answer key. The judge only passes these bytes on."""

    content: np.ndarray

    def __post_init__(self) -> None:
        require(isinstance(self.content, np.ndarray))


@dataclass(frozen=True)
class Passed:
    """The place of a check's own function or object among those that go with a call."""

    position: int

    def __post_init__(self) -> None:
        require(isinstance(self.position, int))
