"""Lay out a Plotly figure with matplotlib: its panels, axes, titles, guide lines and legend."""

import base64
import io
import math
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Transform, blended_transform_factory

from grader.markup.plotly.arrays import Scale, array
from grader.markup.plotly.fields import label, number, part, parts
from grader.markup.plotly.traces import PAINTERS, Colour, Drawing, Panel, Trace, colour, line_style

MAX_TRACES = 200
MAX_PANELS = 25
MAX_POINTS = 30_000
_MAX_EXTRAS = 50  # guide lines, or annotations
_MAX_LABELS = 25  # on an axis, or in the legend
_COLOURS = ("#636efa", "#ef553b", "#00cc96", "#ab63fa", "#ffa15a", "#19d3f3", "#ff6692", "#b6e880")
_LOCK = threading.Lock()  # matplotlib's caches of fonts are not safe in threads

# Such as of a letter that the font lacks, which is nothing for staff to act on.
warnings.filterwarnings("ignore", module=r"grader\.markup\.plotly\.")


@dataclass(frozen=True)
class Picture:
    png: str  # in base 64; empty if nothing could be drawn
    cost: int  # in units of about the time that an empty panel takes
    left_out: list[Trace]
    thinned: bool = False


def draw(figure: dict[str, Any]) -> Picture:
    traces = [each for each in parts(figure, "data") if each.get("visible") not in (False, "legendonly")]
    page = _Page(part(figure, "layout"), traces[:MAX_TRACES])
    with _LOCK, np.errstate(all="ignore"):
        left_out = [each for at, each in enumerate(traces) if at >= MAX_TRACES or not page.add(each, at)]
        cost = 2 + len(page.panels) + len(page.traces) // 20 + page.drawing.drawn // 5000
        if len(left_out) < len(traces):
            with suppress(Exception):  # whatever is in the figure, the notebook must still be graded
                return Picture(page.finish(), cost, left_out, page.drawing.thinned)
    return Picture("", cost, traces)


def _place(trace: Trace) -> tuple[str, str]:
    """The names of its axes, such as x2 and y2."""
    if trace.get("type") == "pie":
        return "pie", str(trace.get("domain"))
    return str(trace.get("xaxis", "x")), str(trace.get("yaxis", "y"))


class _Page:
    def __init__(self, layout: dict[str, Any], traces: list[Trace]) -> None:
        self.layout, self.traces = layout, traces
        self.drawing = Drawing(layout, MAX_POINTS // max(len(traces), 1))
        width = number(layout.get("width"), 700, 400, 1400)
        height = number(layout.get("height"), 450, 300, 1400)
        self.figure = Figure((width / 90, height / 90), dpi=90)
        self.paper = self.figure.add_axes((0.1, 0.12, 0.8, 0.76))
        self.paper.set_axis_off()
        self.panels: dict[tuple[str, str], Panel] = {}
        self.scales: dict[str, Scale] = {}
        self.legend: dict[str, Colour] = {}

    def add(self, trace: Trace, position: int) -> bool:
        painter = PAINTERS.get(str(trace.get("type", "scatter")))
        if painter is None or _place(trace) not in self.panels and len(self.panels) >= MAX_PANELS:
            return False
        try:
            given = part(trace, "marker").get("color") or part(trace, "line").get("color")
            shade = colour(given, _COLOURS[position % len(_COLOURS)])
            painter(self._panel(trace), trace, shade)
        except Exception:  # its fields may hold anything
            return False
        if trace.get("showlegend") is not False and (name := label(trace.get("name"))):
            self.legend.setdefault(name, shade)
        return True

    def _settings(self, axis: str) -> dict[str, Any]:
        return part(self.layout, f"{axis[:1]}axis{axis[1:]}")

    def _panel(self, trace: Trace) -> Panel:
        place = _place(trace)
        if place not in self.panels:
            x, y = (self.scales.setdefault(name, Scale(self._settings(name))) for name in place)
            spans = [part(trace, "domain").get(side) for side in "xy"] if place[0] == "pie" else None
            (left, right), (bottom, top) = map(_span, spans or map(self._domain, place))
            axes = self.figure.add_axes(
                (0.1 + 0.8 * left, 0.12 + 0.76 * bottom, 0.8 * (right - left), 0.76 * (top - bottom))
            )
            axes.patch.set_visible(False)  # it may lie over another
            axes.tick_params(labelsize=8)
            traces = [each for each in self.traces if _place(each) == place]
            self.panels[place] = Panel(axes, x, y, self.drawing, traces)
        return self.panels[place]

    def _domain(self, axis: str) -> Any:
        return self._settings(str(self._settings(axis).get("overlaying", axis))).get("domain")

    def finish(self) -> str:
        panels = {place: panel for place, panel in self.panels.items() if place[0] != "pie"}
        for at, side in enumerate("xy"):
            leaders: dict[str, Axes] = {}
            for place, panel in panels.items():
                leader = leaders.setdefault(
                    str(self._settings(place[at]).get("matches", place[at])), panel.axes
                )
                if leader is not panel.axes:
                    getattr(panel.axes, f"share{side}")(leader)
        for shape in parts(self.layout, "shapes")[:_MAX_EXTRAS]:
            with suppress(KeyError, ValueError, TypeError):
                self._add_shape(shape)
        for panel in panels.values():
            _finish_axis(panel.axes, panel.axes.xaxis, "x", panel.x)
            _finish_axis(panel.axes, panel.axes.yaxis, "y", panel.y)
        for note in parts(self.layout, "annotations")[:_MAX_EXTRAS]:
            with suppress(KeyError, ValueError, TypeError):
                self._add_annotation(note)
        self.figure.suptitle(label(self.layout.get("title")), x=0.1, ha="left", parse_math=False)
        self._add_colour_bar()
        self._add_legend()
        # Room for long labels and the legend, but never more than a page, wherever the figure puts its text.
        edges = self.figure.get_tightbbox().padded(0.1)
        edges = edges.intersection(edges, self.figure.bbox_inches.padded(3)) or self.figure.bbox_inches
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=90, bbox_inches=edges)
        return base64.b64encode(png.getvalue()).decode()

    def _locate(self, item: dict[str, Any], *ends: str) -> tuple[Axes, Transform, list[list[float]]]:
        """The panel of a shape or an annotation, its coordinate system, and its x and y values."""
        references = [str(item.get(f"{side}ref", side)) for side in "xy"]
        names = [each.removesuffix(" domain") for each in references]
        fitting = (
            panel.axes
            for place, panel in self.panels.items()
            if all(name in ("paper", own) for name, own in zip(names, place, strict=True))
        )
        axes = next(fitting, self.paper)
        systems, values = [], []
        for side, reference, name in zip("xy", references, names, strict=True):
            given = [item[side + end] for end in ends]
            if name == "paper" or reference != name:
                systems.append((self.paper if name == "paper" else axes).transAxes)
                values.append(list(map(float, given)))
            else:
                systems.append(axes.transData)
                values.append(self.scales[name].place(array(given)).tolist())
        return axes, blended_transform_factory(*systems), values

    def _add_shape(self, shape: dict[str, Any]) -> None:
        axes, system, (x, y) = self._locate(shape, "0", "1")
        if shape.get("type") == "line":
            axes.add_line(Line2D(x, y, transform=system, **line_style(part(shape, "line"), "#2a3f5f")))
        elif shape.get("type") == "rect":
            look: dict[str, Any] = {"transform": system, "color": colour(shape.get("fillcolor"), "grey")}
            axes.add_patch(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], alpha=0.2, **look))

    def _add_annotation(self, note: dict[str, Any]) -> None:
        axes, system, ([x], [y]) = self._locate(note, "")
        look: dict[str, Any] = {
            "ha": note["xanchor"] if note.get("xanchor") in ("left", "right") else "center",
            "va": note["yanchor"] if note.get("yanchor") in ("top", "bottom") else "center",
            "rotation": -number(note.get("textangle"), 0),
        }
        axes.text(x, y, label(note.get("text")), transform=system, fontsize=9, parse_math=False, **look)

    def _add_colour_bar(self) -> None:
        for position, (settings, shown) in enumerate(self.drawing.coloured.values()):
            limits = np.array([each.get_clim() for each in shown], float)
            for each in shown:
                each.set_clim(np.nanmin(limits), np.nanmax(limits))
            if position == 0:
                bar = self.figure.colorbar(shown[0], cax=self.figure.add_axes((0.94, 0.12, 0.02, 0.76)))
                bar.set_label(label(part(settings, "colorbar").get("title")), parse_math=False)

    def _add_legend(self) -> None:
        wanted = self.layout.get("showlegend", len(self.traces) > 1 or self.traces[0].get("showlegend"))
        if self.legend and wanted:
            names = list(self.legend)[:_MAX_LABELS]
            legend = self.figure.legend(
                [Patch(color=self.legend[name]) for name in names],
                [f" {name[:40]}" for name in names],  # matplotlib hides a name that begins with _
                title=label(part(self.layout, "legend").get("title")),
                loc="upper left",
                bbox_to_anchor=(1.05 if self.drawing.coloured else 0.95, 0.9),
                fontsize=8,
                frameon=False,
            )
            for text in [*legend.get_texts(), legend.get_title()]:
                text.set_parse_math(False)


def _span(domain: Any) -> tuple[float, float]:
    low, high = domain or (0, 1)
    return number(low, 0, 0, 1), number(high, 1, 0, 1)


def _finish_axis(axes: Axes, axis: Axis, side: str, scale: Scale) -> None:
    settings, is_log = scale.settings, scale.settings.get("type") == "log"
    axis.set_label_text(label(settings.get("title")), fontsize=9, parse_math=False)
    if is_log:
        axes.set(**{f"{side}scale": "log"})
    axes.autoscale(axis="x" if side == "x" else "y")
    if scale.categories:
        names = list(scale.categories)
        step = math.ceil(len(names) / _MAX_LABELS)
        shown = [label(name)[:30].replace("$", r"\$") for name in names[::step]]
        is_crowded = side == "x" and sum(map(len, shown)) > 80 * axes.get_position().width
        axis.set_ticks(range(0, len(names), step), shown, rotation=90 * is_crowded)
    elif scale.has_dates:
        axis.axis_date()
        axis.set_tick_params(labelrotation=30 * (side == "x"))
    if "range" in settings and not scale.categories:
        with suppress(ValueError, TypeError):  # the automatic range stays
            low, high = scale.place(array(settings["range"]))
            axes.set(**{f"{side}lim": (10**low, 10**high) if is_log else (low, high)})
    if settings.get("autorange") == "reversed":
        axis.set_inverted(True)
    if settings.get("side") == "right" and side == "y":
        axes.yaxis.tick_right()
        axes.yaxis.set_label_position("right")
    if settings.get("showticklabels") is False:
        axis.set_tick_params(label1On=False, label2On=False)
