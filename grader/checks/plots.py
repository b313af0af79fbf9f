"""Expectations about what a figure shows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.checks.answers import Malformed, reading, subject, wrong_type
from grader.checks.core import Mistake
from grader.checks.exact import that
from grader.statistics.references import is_scipy
from grader.values import Figure

_VISIBLE = 0.005  # of the curve's height: about the width of its line
_BULK = 0.9
_FEWEST_POINTS = 10


def curve(
    figure: Any, expected: Any, mistakes: Mapping[Mistake, Any] | None = None, *, what: str = ""
) -> bool:
    """Some line, set of points, set of bars or filled area in `figure` draws `expected`.

    `expected` is a function of x, or a SciPy distribution, whose density or mass function must then
    be drawn over the bulk of its probability. The grid and the style are the student's choice.
    """
    with reading(what, mistakes):
        curves = [each for shown in _figures(figure) for each in shown.curves]
        if not curves:
            raise Malformed("shows no curve.")
        matching = [each for each in curves if _lies_on(each, expected)]
        problem = "draws too little of the curve: widen the range, or use more points."
        return that(
            any(_covers(each, expected) for each in matching),
            f"{subject(what)} {problem if matching else 'does not show the right curve.'}",
            {
                mistake: any(_lies_on(each, stated) and _covers(each, stated) for each in curves)
                for mistake, stated in (mistakes or {}).items()
            },
        )
    return False


def labelled(figure: Any, *, what: str = "") -> bool:
    """`figure` has a label on its x axis and on its y axis. Panels may share them."""
    with reading(what):
        figures = _figures(figure)
        labels = {"x": any(each.x_labels for each in figures), "y": any(each.y_labels for each in figures)}
        missing = " or its ".join(f"{axis} axis" for axis, found in labels.items() if not found)
        return that(not missing, f"{subject(what)} has no label on its {missing}.")
    return False


def _figures(value: Any) -> list[Figure]:
    """A figure, or any nesting of them, such as the pair that `plt.subplots` returns."""
    if isinstance(value, list | tuple) and value:
        return [figure for item in value for figure in _figures(item)]
    if not isinstance(value, Figure):
        raise wrong_type(value, "a matplotlib figure or axes")
    return [value]


def _masses(distribution: Any, x: np.ndarray) -> np.ndarray:
    return distribution.pmf(x.round(9)) if hasattr(distribution, "pmf") else np.zeros_like(x)


def _lies_on(points: np.ndarray, expected: Any) -> bool:
    x, y = points[np.isfinite(points).all(axis=1)].astype(float).T
    with np.errstate(all="ignore"):
        if not is_scipy(expected):
            heights = np.broadcast_to(np.asarray(expected(x), float), x.shape)
        elif not (heights := _masses(expected, x)).any() and hasattr(expected, "pdf"):
            heights = expected.pdf(x)
    known = np.isfinite(heights)
    y, heights = y[known], heights[known]
    if len(y) < 2 or not heights.any():
        return False
    # Not the peak, which says little about a density that is unbounded.
    height = np.quantile(np.abs(heights[heights != 0]), 0.9)
    return np.allclose(y, heights, rtol=_VISIBLE, atol=_VISIBLE * height)


def _covers(points: np.ndarray, expected: Any) -> bool:
    x = np.unique(points[np.isfinite(points[:, 0]), 0]).astype(float)
    if not is_scipy(expected):
        return len(x) >= _FEWEST_POINTS
    if (masses := _masses(expected, x)).any():
        return masses.sum() >= _BULK
    steps = np.diff(expected.cdf(x))
    return len(x) >= _FEWEST_POINTS and steps.sum() >= _BULK and steps.max() <= 0.5
