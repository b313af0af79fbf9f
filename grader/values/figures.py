"""What a matplotlib figure shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require


@dataclass(frozen=True, eq=False)
class Figure:
    """Each curve is an array of (x, y) rows."""

    curves: list[np.ndarray]

    def __post_init__(self) -> None:
        require(isinstance(self.curves, list))
        for curve in self.curves:
            require(isinstance(curve, np.ndarray) and curve.ndim == 2 and curve.shape[1] == 2)

    @classmethod
    def of(cls, value: Any) -> "Figure | None":
        if is_instance(value, "matplotlib.figure", "Figure"):
            axes = value.axes
        elif is_instance(value, "matplotlib.axes", "Axes"):
            axes = [value]
        else:
            return None
        return cls([line.get_xydata() for panel in axes for line in panel.lines])
