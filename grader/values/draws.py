"""Posterior draws, from any sampler's container."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require


@dataclass(frozen=True, eq=False)
class Draws:
    """Arrays of shape (chain, draw, ...) by variable name, and how many transitions diverged."""

    variables: dict[str, np.ndarray]
    divergences: int = 0

    def __post_init__(self) -> None:
        require(isinstance(self.variables, dict) and isinstance(self.divergences, int))
        for name, draws in self.variables.items():
            require(isinstance(name, str) and _is_numeric(draws) and draws.ndim >= 2)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.variables[name]

    @classmethod
    def of(cls, value: Any) -> "Draws | None":
        """From an InferenceData, a DataTree, or the posterior group of either."""
        if not (_is_xarray(value) or is_instance(value, "arviz.data.inference_data", "InferenceData")):
            return None
        posterior = getattr(value, "posterior", value)
        arrays = posterior.data_vars if _is_xarray(posterior) else {}
        variables = {
            str(name): array.transpose("chain", "draw", ...).to_numpy()
            for name, array in arrays.items()
            if {"chain", "draw"} <= set(array.dims) and _is_numeric(array.to_numpy())
        }
        diverging = getattr(getattr(value, "sample_stats", None), "diverging", 0)
        return cls(variables, int(np.count_nonzero(diverging)))

    @classmethod
    def of_arrays(cls, named: dict[Any, Any]) -> "Draws":
        """From pyjags's (entry, draw, chain) arrays or, where they cannot be that, (chain, draw, ...)."""
        arrays = {
            name: array
            for name, array in named.items()
            if isinstance(name, str) and _is_numeric(array) and array.ndim >= 2
        }
        ends = {array.shape[-2:] for array in arrays.values()}
        if len(ends) == 1 and all(array.ndim >= 3 for array in arrays.values()):
            return cls({name: np.moveaxis(array, (-1, -2), (0, 1)) for name, array in arrays.items()})
        return cls(arrays)


def _is_xarray(value: Any) -> bool:
    return is_instance(value, "xarray", "Dataset") or is_instance(value, "xarray", "DataTree")


def _is_numeric(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
