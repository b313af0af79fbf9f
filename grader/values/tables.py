"""pandas objects as plain data, and back."""

from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require

Entries = list[Any] | np.ndarray


@dataclass(frozen=True, eq=False)
class Column:
    """A series."""

    values: Entries
    index: Entries
    index_names: list[Any]
    name: Any

    def __post_init__(self) -> None:
        require(is_flat(self.values) and is_flat(self.index) and len(self.values) == len(self.index))

    @classmethod
    def of(cls, value: Any) -> "Column | None":
        if not is_instance(value, "pandas", "Series"):
            return None
        return cls(entries(value), entries(value.index), list(value.index.names), _entry(value.name))

    def rebuilt(self) -> Any:
        import pandas as pd

        return pd.Series(self.values, index_of(self.index, self.index_names), name=self.name)


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame: equally long columns by name, and the row labels."""

    columns: dict[Any, Entries]
    index: Entries
    index_names: list[Any] = field(default_factory=list)
    header: Entries | None = None  # the columns' labels, which may repeat, in place of their keys
    header_names: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        require(isinstance(self.columns, dict) and is_flat(self.index))
        require(all(is_flat(column) and len(column) == len(self.index) for column in self.columns.values()))

    @classmethod
    def of(cls, value: Any) -> "Table | None":
        if not is_instance(value, "pandas", "DataFrame"):
            return None
        columns = {place: entries(column) for place, (_, column) in enumerate(value.items())}
        rows, header = value.index, value.columns
        return cls(columns, entries(rows), list(rows.names), entries(header), list(header.names))

    def rebuilt(self) -> Any:
        import pandas as pd

        frame = pd.DataFrame(self.columns, index_of(self.index, self.index_names))
        if self.header is not None:
            frame.columns = index_of(self.header, self.header_names)
        return frame


def is_flat(values: Any) -> bool:
    return isinstance(values, list) or (isinstance(values, np.ndarray) and values.ndim == 1)


def entries(values: Any) -> Entries:
    """Of a series or an index."""
    array = values.to_numpy()
    return array if array.dtype.kind in "biufcmM" else list(map(_entry, array))


def _entry(item: Any) -> Any:
    """Intervals, periods and dates with a zone become text."""
    if item is None or isinstance(item, str | Number | np.ndarray | np.bool_ | list | dict | set):
        return item
    if isinstance(item, tuple):
        return tuple(map(_entry, item))
    return None if type(item).__name__ in ("NAType", "NaTType") else str(item)


def index_of(labels: Entries, names: list[Any]) -> Any:
    import pandas as pd

    if len(names) > 1:
        return pd.MultiIndex.from_tuples(labels, names=names)
    return pd.Index(labels, name=names[0] if names else None, tupleize_cols=False)
