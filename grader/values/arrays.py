"""xarray objects and samplers' results as plain data, and back."""

import warnings
from dataclasses import dataclass
from typing import Any

from grader.values.simple import is_instance, require
from grader.values.tables import Entries, entries, index_of, is_flat

_MAX_EXTRA_BYTES = 32 << 20  # of a fit's groups besides its posterior


@dataclass(frozen=True, eq=False)
class LabelledArray:
    """A DataArray."""

    values: Any
    dims: list[Any]
    indexes: dict[Any, tuple[Entries, list[Any]]]  # by dimension: its labels, and the names of their levels
    name: Any

    def __post_init__(self) -> None:
        require(isinstance(self.dims, list) and isinstance(self.indexes, dict))
        require(all(is_flat(labels) for labels, _ in self.indexes.values()))

    @classmethod
    def of(cls, value: Any) -> "LabelledArray | None":
        if not is_instance(value, "xarray", "DataArray"):
            return None
        found = {dim: value.indexes[dim] for dim in value.dims if dim in value.indexes}
        indexes = {dim: (entries(index), list(index.names)) for dim, index in found.items()}
        return cls(value.to_numpy(), list(value.dims), indexes, value.name)

    def rebuilt(self) -> Any:
        import xarray as xr

        plain = {dim: index_of(*index) for dim, index in self.indexes.items() if len(index[1]) < 2}
        array = xr.DataArray(self.values, plain, self.dims, self.name)
        for dim in (dim for dim in self.indexes if dim not in plain):
            levels = xr.Coordinates.from_pandas_multiindex(index_of(*self.indexes[dim]), dim)
            array = array.assign_coords(levels)
        return array


@dataclass(frozen=True, eq=False)
class LabelledArrays:
    """A Dataset."""

    arrays: dict[Any, Any]

    def __post_init__(self) -> None:
        require(isinstance(self.arrays, dict))

    @classmethod
    def of(cls, value: Any) -> "LabelledArrays | None":
        is_group = is_instance(value, "xarray", "DataTree") and not value.children
        return cls(dict(value.data_vars)) if is_group or is_instance(value, "xarray", "Dataset") else None

    def rebuilt(self) -> Any:
        import xarray as xr

        return xr.Dataset(self.arrays)


@dataclass(frozen=True, eq=False)
class Fit:
    """An InferenceData or a DataTree. Groups too large to cross are left out, but never the posterior."""

    groups: dict[str, Any]
    is_tree: bool

    def __post_init__(self) -> None:
        require(isinstance(self.groups, dict))

    @classmethod
    def of(cls, value: Any) -> "Fit | None":
        is_tree = is_instance(value, "xarray", "DataTree")
        if not (is_tree or is_instance(value, "arviz.data.inference_data", "InferenceData")):
            return None
        names = value.children if is_tree else value.groups()
        groups = {name: value[name].to_dataset() if is_tree else value[name] for name in names}
        room = _MAX_EXTRA_BYTES
        for name in sorted((name for name in groups if name != "posterior"), key=lambda n: groups[n].nbytes):
            if (room := room - groups[name].nbytes) < 0:
                del groups[name]
        return cls(groups, is_tree)

    def rebuilt(self) -> Any:
        if self.is_tree:
            import xarray as xr

            return xr.DataTree.from_dict(self.groups)
        with warnings.catch_warnings(action="ignore"):  # ArviZ announces its next version
            import arviz as az

            return az.InferenceData(**self.groups)
