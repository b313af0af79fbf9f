"""Posterior draws, from any sampler's container."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require


@dataclass(frozen=True, eq=False)
class Draws:
    """Arrays of shape (chain, draw, ...) by variable name."""

    variables: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        require(isinstance(self.variables, dict))
        for name, draws in self.variables.items():
            require(isinstance(name, str) and isinstance(draws, np.ndarray) and draws.ndim >= 2)

    @classmethod
    def of(cls, value: Any) -> "Draws | None":
        if type(value).__name__ not in ("InferenceData", "DataTree", "Dataset"):
            return None
        posterior = getattr(value, "posterior", value)
        if not (is_instance(posterior, "xarray", "Dataset") or is_instance(posterior, "xarray", "DataTree")):
            return None
        return cls(
            {
                str(name): array.transpose("chain", "draw", ...).to_numpy()
                for name, array in posterior.data_vars.items()
                if {"chain", "draw"} <= set(array.dims)
            }
        )
