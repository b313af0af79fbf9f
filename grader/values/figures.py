"""What a matplotlib figure shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.values.simple import is_instance, require


@dataclass(frozen=True, eq=False)
class Figure:
    """Each curve is an array of (x, y) rows: a line, points, the tops of bars or the edge of an area."""

    curves: list[np.ndarray]
    x_labels: list[str]
    y_labels: list[str]

    def __post_init__(self) -> None:
        require(all(isinstance(field, list) for field in (self.curves, self.x_labels, self.y_labels)))
        require(all(isinstance(label, str) for label in self.x_labels + self.y_labels))
        for curve in self.curves:
            require(isinstance(curve, np.ndarray) and curve.dtype.kind == "f")
            require(curve.ndim == 2 and curve.shape[1] == 2)

    @classmethod
    def of(cls, value: Any) -> "Figure | None":
        if is_instance(value, "matplotlib.figure", "FigureBase"):
            figure, panels = value, value.axes
        elif is_instance(value, "matplotlib.artist", "Artist") and value.axes is not None:
            figure, panels = value.axes.figure, [value.axes]  # axes, or something drawn on them
        else:
            return None
        x_labels = [figure.get_supxlabel(), *(panel.get_xlabel() for panel in panels)]
        y_labels = [figure.get_supylabel(), *(panel.get_ylabel() for panel in panels)]
        return cls(
            [np.array(curve, float).reshape(-1, 2) for panel in panels for curve in _curves(panel)],
            [label for label in x_labels if label.strip()],
            [label for label in y_labels if label.strip()],
        )


def _curves(panel: Any) -> Iterator[Any]:
    yield from (line.get_xydata() for line in panel.lines if line.get_visible())
    for bars in panel.containers:
        if is_instance(bars, "matplotlib.container", "BarContainer"):
            yield [(bar.get_center()[0], bar.get_height()) for bar in bars]
    for collection in panel.collections:
        if is_instance(collection, "matplotlib.collections", "PathCollection"):
            yield collection.get_offsets()
        elif paths := collection.get_paths():
            outline = np.concatenate([path.vertices for path in paths])
            yield outline[outline[:, 1] != 0]  # an area or a stem, without its foot on the axis
