"""Small stand-ins for objects that cannot cross as they are, and helpers for all such records."""

import sys
from dataclasses import dataclass
from typing import Any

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
class Table:
    """A data frame: equally long columns by name, and the row labels."""

    columns: dict[str, Any]
    index: list[Any]

    def __post_init__(self) -> None:
        require(isinstance(self.columns, dict) and isinstance(self.index, list))
        for name, column in self.columns.items():
            require(isinstance(name, str) and isinstance(column, list | np.ndarray))
            require(len(column) == len(self.index))

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.index)

    @classmethod
    def of(cls, value: Any) -> "Table | None":
        if not is_instance(value, "pandas", "DataFrame"):
            return None
        return cls({str(name): column.to_numpy() for name, column in value.items()}, list(value.index))
