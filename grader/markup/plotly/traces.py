"""Draw one trace with matplotlib. A trace that would come out wrong raises, and is described instead."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_rgba

from grader.markup.plotly.arrays import Scale, array
from grader.markup.plotly.fields import label, number, part

Trace = dict[str, Any]
Colour = tuple[float, float, float, float]

_MAX_BINS = 500
_MAX_BOXES = 100  # in a figure
_MAX_GRID = 120  # bins on each side
_DASHES = {"dash": "--", "longdash": "--", "dot": ":", "dashdot": "-.", "longdashdot": "-."}
_STEPS = {"hv": "steps-post", "vh": "steps-pre", "hvh": "steps-mid"}


@dataclass
class Drawing:
    """What all panels of a figure share."""

    layout: dict[str, Any]
    points: int  # that one trace may draw
    boxes_left: int = _MAX_BOXES
    coloured: dict[str, tuple[dict[str, Any], list[Any]]] = field(default_factory=dict)  # by colour axis
    drawn: int = 0  # points
    thinned: bool = False

    def every(self, count: int, most: int | None = None) -> slice:
        step = max(1, math.ceil(count / (most or self.points)))
        self.thinned |= step > 1
        self.drawn += count // step
        return slice(None, None, step)


@dataclass
class Panel:
    axes: Axes
    x: Scale
    y: Scale
    drawing: Drawing
    traces: list[Trace]
    tops: dict[Any, float] = field(default_factory=dict)  # of what is stacked so far
    edges: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)  # by kind of trace, and side
    last_line: tuple[np.ndarray, np.ndarray] | None = None

    def place(self, trace: Trace, side: str, count: int = 0) -> np.ndarray:
        """Without an array, `count` positions in equal steps."""
        values = array(trace.get(side))
        if not values.size:
            return number(trace.get(f"{side}0"), 0) + number(trace.get(f"d{side}"), 1) * np.arange(count)
        return self.scale(side).place(values)

    def scale(self, side: str) -> Scale:
        return self.x if side == "x" else self.y

    def points(self, trace: Trace) -> tuple[np.ndarray, np.ndarray]:
        count = min(filter(None, (len(array(trace.get(side))) for side in "xy")), default=0)
        return self.place(trace, "x", count)[:count], self.place(trace, "y", count)[:count]

    def alike(self, trace: Trace) -> list[Trace]:
        return [each for each in self.traces if each.get("type") == trace.get("type")]

    def side_by_side(self, trace: Trace, width: float) -> tuple[float, float]:
        """The trace's offset within its group, and its share of the width."""
        alike = self.alike(trace)
        position = next(at for at, each in enumerate(alike) if each is trace)
        return width * ((position + 0.5) / len(alike) - 0.5), width / len(alike)

    def stack(self, group: Any, places: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Where each of `heights` begins."""
        starts = []
        for place, height in zip(places.tolist(), np.nan_to_num(heights).tolist(), strict=True):
            key = group, place, height < 0 and self.drawing.layout.get("barmode") == "relative"
            starts.append(self.tops.get(key, 0))
            self.tops[key] = starts[-1] + height
        return np.array(starts, float)


def colour(value: Any, default: Any) -> Colour:
    if isinstance(value, str) and (found := re.fullmatch(r"rgba?\(([\d.,\s]{5,80})\)", value)):
        red, green, blue, alpha = [*map(float, found[1].split(",")), 1.0][:4]
        return min(red / 255, 1), min(green / 255, 1), min(blue / 255, 1), min(alpha, 1)
    return to_rgba(value if isinstance(value, str) and is_color_like(value) else default)


def line_style(line: dict[str, Any], default: Any) -> dict[str, Any]:
    return {
        "color": colour(line.get("color"), default),
        "linewidth": 0.72 * number(line.get("width"), 2, 0, 8),
        "linestyle": _DASHES.get(str(line.get("dash")), "-") if line.get("width") != 0 else "-",
    }


def _colour_map(panel: Panel, owner: dict[str, Any]) -> Colormap | str:
    stops = (part(panel.drawing.layout, str(owner.get("coloraxis"))) or owner).get("colorscale")
    if not isinstance(stops, list):
        return "plasma"
    return LinearSegmentedColormap.from_list("", [(at, colour(name, "grey")) for at, name in stops[:256]])


def _note_colours(panel: Panel, owner: dict[str, Any], shown: Any) -> None:
    """Traces that name one colour axis share its range."""
    axis = owner.get("coloraxis")
    settings = part(panel.drawing.layout, str(axis)) or owner
    name = str(axis or len(panel.drawing.coloured))
    panel.drawing.coloured.setdefault(name, (settings, []))[1].append(shown)


def _scatter(panel: Panel, trace: Trace, default: Colour) -> None:
    x, y = panel.points(trace)
    kept, axes, marker = panel.drawing.every(len(x)), panel.axes, part(trace, "marker")
    mode = str(trace.get("mode") or ("lines+markers" if len(x) < 20 else "lines"))
    x, y, fill = x[kept], y[kept], trace.get("fill")
    style = line_style(part(trace, "line"), default)
    shade = colour(trace.get("fillcolor"), (*style["color"][:3], 0.4))
    if trace.get("stackgroup"):
        y, fill = y + panel.stack(str(trace["stackgroup"]), x, y), fill or "tonexty"
    if fill == "toself":
        axes.fill(x, y, color=shade, linewidth=0)
    elif fill in ("tonexty", "tonextx") and panel.last_line:
        before_x, before_y = panel.last_line
        axes.fill(np.r_[x, before_x[::-1]], np.r_[y, before_y[::-1]], color=shade, linewidth=0)
    elif fill in ("tozeroy", "tonexty"):
        axes.fill_between(x, y, color=shade, linewidth=0)
    elif fill in ("tozerox", "tonextx"):
        axes.fill_betweenx(y, x, color=shade, linewidth=0)
    panel.last_line = x, y
    alpha = number(trace.get("opacity"), 1, 0, 1)
    if "lines" in mode:
        steps = _STEPS.get(str(part(trace, "line").get("shape")), "default")
        axes.plot(x, y, drawstyle=steps, alpha=alpha * style["color"][3], **style)
    if "markers" in mode:
        values, sizes = array(marker.get("color"))[kept][: len(x)], array(marker.get("size"))[kept][: len(x)]
        area = 200 * sizes / np.nanmax(sizes) if sizes.size else number(marker.get("size"), 6, 1, 25) ** 2 / 2
        alpha *= number(marker.get("opacity"), 1, 0, 1)
        look: dict[str, Any] = {"s": area, "alpha": alpha, "linewidths": 0}
        if values.size and values.dtype == float:
            _note_colours(
                panel, marker, axes.scatter(x, y, c=values, cmap=_colour_map(panel, marker), **look)
            )
        else:
            axes.scatter(x, y, color=[colour(each, default) for each in values] or [default], **look)
    if "text" in mode:
        texts = list(zip(x, y, array(trace.get("text"))[kept], strict=False))
        for at_x, at_y, text in texts[panel.drawing.every(len(texts), 1 + panel.drawing.points // 500)]:
            axes.text(at_x, at_y, label(text), fontsize=8, clip_on=True, parse_math=False)
    _error_bars(panel, trace, x, y, kept, default)


def _error_bars(panel: Panel, trace: Trace, x: np.ndarray, y: np.ndarray, kept: slice, shade: Colour) -> None:
    for side, centres in (("x", x), ("y", y)):
        if (error := part(trace, f"error_{side}")) and error.get("visible") is not False:
            above, below = (array(error.get(key))[kept][: len(x)] for key in ("array", "arrayminus"))
            if not above.size:
                unit = np.ones(len(x)) if error.get("type") == "constant" else np.abs(centres) / 100
                above = unit * number(error.get("value"), 10)
            lengths: dict[str, Any] = {f"{side}err": np.abs([below if below.size else above, above])}
            panel.axes.errorbar(x, y, fmt="none", ecolor=np.array(shade[:3]) / 2, linewidth=1, **lengths)


def _bar(panel: Panel, trace: Trace, default: Colour) -> None:
    x, y = panel.points(trace)
    kept, lying = panel.drawing.every(len(x)), trace.get("orientation") == "h"
    places, heights = (y[kept], x[kept]) if lying else (x[kept], y[kept])
    gaps = np.diff(np.unique(places[np.isfinite(places)]))
    width = number(trace.get("width"), 0.8 * (gaps.min() if gaps.size else 1))
    places = _rectangles(panel, trace, places, heights, width, lying, default)
    _error_bars(panel, trace, *((heights, places) if lying else (places, heights)), kept, default)


def _rectangles(
    panel: Panel, trace: Trace, places: Any, heights: Any, width: float, lying: bool, shade: Colour
) -> np.ndarray:
    """Returns their centres."""
    mode, starts = panel.drawing.layout.get("barmode", "group"), np.zeros(len(places))
    if "base" in trace:
        base = array(trace["base"])
        starts += base.astype(float)[: len(places)] if base.size else float(trace["base"])
    elif mode in ("stack", "relative"):
        starts = panel.stack("bars", places, heights)
    if mode == "group":
        offset, width = panel.side_by_side(trace, width)
        places = places + offset
    left, right, ends = places - width / 2, places + width / 2, starts + heights
    corners = np.array([[left, starts], [left, ends], [right, ends], [right, starts]]).transpose(2, 0, 1)
    marker = part(trace, "marker")
    alpha = number(trace.get("opacity"), 1, 0, 1) * number(marker.get("opacity"), 1, 0, 1)
    shades = [colour(each, shade) for each in array(marker.get("color"))[: len(places)]] or [shade]
    bars = PolyCollection(list(corners[..., ::-1] if lying else corners), facecolors=shades, alpha=alpha)
    panel.axes.add_collection(bars)
    return places


def _histogram(panel: Panel, trace: Trace, default: Colour) -> None:
    lying = trace.get("orientation") == "h" or "x" not in trace
    side, other = "yx" if lying else "xy"
    values, function = panel.place(trace, side), trace.get("histfunc", "count")
    edges = _edges(panel, trace, side)
    heights = counts = np.histogram(values, edges)[0].astype(float)
    if function != "count" and other in trace:
        sums = np.histogram(values, edges, weights=array(trace[other]).astype(float))[0]
        heights = {"sum": sums, "avg": sums / np.maximum(counts, 1)}[function]
    width, total, norm = edges[1] - edges[0], heights.sum() or 1, str(trace.get("histnorm"))
    units = {"percent": total / 100, "probability": total, "density": width}
    unit = total * width if norm == "probability density" else units.get(norm, 1)
    if part(trace, "cumulative").get("enabled"):
        heights = np.cumsum(heights) * (width if "density" in norm else 1)
    gap = 0.8 if panel.scale(side).categories else 1
    _rectangles(panel, trace, edges[:-1] + width / 2, heights / unit, width * gap, lying, default)


def _edges(panel: Panel, trace: Trace, side: str, most: int = _MAX_BINS) -> np.ndarray:
    """The same for all histograms of a panel, so that they can be stacked and compared."""
    key = trace["type"], side
    if key not in panel.edges:
        panel.edges[key] = np.empty(0)  # if this fails, the other traces need not try
        panel.edges[key] = _choose_edges(panel, trace, side, most)
    return panel.edges[key]


def _choose_edges(panel: Panel, trace: Trace, side: str, most: int) -> np.ndarray:
    values = np.concatenate([panel.place(each, side) for each in panel.alike(trace)])
    values = values[np.isfinite(values)]
    if categories := panel.scale(side).categories:
        if len(categories) > most:
            raise ValueError("too many categories")
        return np.arange(len(categories) + 1) - 0.5
    bins, low, high = part(trace, f"{side}bins"), values.min(), values.max()
    count = int(number(trace.get(f"nbins{side}") or None, min(math.sqrt(len(values)) + 1, 60), 1, most))
    start, size = number(bins.get("start"), low), number(bins.get("size"), 0)
    if size <= 0 and np.all(values == np.round(values)):  # or bins would hold unequal numbers of integers
        start, size = number(bins.get("start"), low - 0.5), math.ceil((high - low + 1) / max(count, 20))
    span = number(bins.get("end"), high) - start
    if size > 0 and 0 < span / size <= most:
        return start + size * np.arange(math.ceil(span / size) + 1)
    return np.histogram_bin_edges(values, count)


def _distribution(panel: Panel, trace: Trace, default: Colour) -> None:
    """A box or a violin."""
    if "q1" in trace:
        raise ValueError("a box that is given by its quartiles")
    lying = trace.get("orientation") == "h" or "y" not in trace
    side, other = "xy" if lying else "yx"
    values = panel.place(trace, side)
    if other in trace:
        places = panel.place(trace, other)
    else:
        name = label(trace.get(f"{other}0") or trace.get("name")) or f"trace {panel.traces.index(trace)}"
        places = panel.scale(other).place(np.array([name], object)).repeat(len(values))
    known = np.isfinite(values) & np.isfinite(places)
    if len(groups := np.unique(places[known])) > panel.drawing.boxes_left:
        raise ValueError("too many boxes")
    panel.drawing.boxes_left -= len(groups)
    samples = [values[known & (places == group)] for group in groups]
    is_grouped = panel.drawing.layout.get(f"{trace['type']}mode") == "group" and other in trace
    offset, width = panel.side_by_side(trace, 0.7) if is_grouped else (0, 0.6)
    look: dict[str, Any] = {"positions": groups + offset, "widths": width}
    look["orientation"] = "horizontal" if lying else "vertical"
    if trace["type"] == "box":
        look |= {f"{each}props": {"color": default} for each in ("box", "whisker", "cap", "median")}
        dots = {"markersize": 3, "markeredgecolor": default}
        panel.axes.boxplot(samples, manage_ticks=False, flierprops=dots, **look)
    else:
        samples = [each[panel.drawing.every(len(each), 5000)] for each in samples]
        bodies: Any = panel.axes.violinplot(samples, showextrema=False, **look)["bodies"]
        for body in bodies:
            body.set(color=default, alpha=0.6)


def _grid(panel: Panel, trace: Trace, _: Colour) -> None:
    """A heat map or contours, of given values or of counts."""
    if trace["type"].startswith("histogram"):
        if "z" in trace or trace.get("histnorm"):
            raise ValueError("anything but counts")
        edges = [_edges(panel, trace, side, _MAX_GRID) for side in "xy"]
        z = np.histogram2d(*panel.points(trace), edges)[0].T
        x, y = ((each[1:] + each[:-1]) / 2 for each in edges)
    else:
        z = array(trace.get("z")).astype(float)
        z = z.T if trace.get("transpose") else z
        x, y = panel.place(trace, "x", z.shape[1]), panel.place(trace, "y", z.shape[0])
    rows, columns = (panel.drawing.every(side, math.isqrt(panel.drawing.points)) for side in z.shape)
    panel.drawing.drawn += z[rows, columns].size
    paint = panel.axes.contourf if trace["type"].endswith("contour") else panel.axes.pcolormesh
    shown = paint(x[columns], y[rows], z[rows, columns], cmap=_colour_map(panel, trace))
    _note_colours(panel, trace, shown)


def _pie(panel: Panel, trace: Trace, _: Colour) -> None:
    names = Scale({"type": "category"})
    values = array(trace.get("values")).astype(float)
    places = names.place(array(trace["labels"]) if "labels" in trace else np.arange(float(len(values))))
    totals = np.bincount(places.astype(int), values if values.size else None)
    if len(totals) > 30:
        raise ValueError("too many slices")
    labels = list(map(label, names.categories))
    panel.axes.pie(totals, labels=labels, autopct="%.3g%%", textprops={"parse_math": False})


PAINTERS: dict[str, Callable[[Panel, Trace, Colour], None]] = {
    **dict.fromkeys(("scatter", "scattergl"), _scatter),
    **dict.fromkeys(("box", "violin"), _distribution),
    **dict.fromkeys(("heatmap", "contour", "histogram2d", "histogram2dcontour"), _grid),
    "bar": _bar,
    "histogram": _histogram,
    "pie": _pie,
}
