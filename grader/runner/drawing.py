"""Inline figures, drawn once and with Jupyter's own pixels.

Jupyter draws a figure just to find its edges, and once more, for no screen, if its cell has no `show()`.
The usual artists can tell their edges without that. A figure with any other is drawn Jupyter's way.
"""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from IPython.core import pylabtools
from IPython.core.interactiveshell import InteractiveShell

_jupyter_print_figure = pylabtools.print_figure
_before_screen_draw = False  # whether Jupyter would by now have drawn the open figures for the screen
enabled = True

# Fills matplotlib's caches of fonts, glyphs and its formula parser before the fork.
REHEARSAL = r"""
import matplotlib.pyplot as plt
figure, (left, right) = plt.subplots(1, 2)
left.plot([0, 1], [0, 1], label="line")
left.fill_between([0, 1], [0, 1], alpha=0.3)
left.set(title=r"$\alpha, \beta, \theta, \mu, \tau, \sigma^2_j \mid \hat{y}$", xlabel="x", ylabel="y")
left.legend()
right.hist([0, 1, 1], density=True)
right.scatter([0], [1])
right.axvline(0)
figure.tight_layout()
plt.show()
plt.draw_if_interactive.called = False  # or the first %run would show an empty figure
"""


def install(shell: InteractiveShell) -> None:
    """Before any import can select the inline backend, which keeps the function that it finds."""
    pylabtools.print_figure = _print_figure
    shell.events.register("post_execute", _show_open_figures)


def _show_open_figures() -> None:
    """Runs before pyplot's own callback, which then finds no open figure to draw for the screen."""
    global _before_screen_draw
    if inline := sys.modules.get("matplotlib_inline.backend_inline"):
        _before_screen_draw = sys.modules["matplotlib"].is_interactive()
        try:
            inline.flush_figures()
        finally:
            _before_screen_draw = False


def _print_figure(
    fig: Any, fmt: str = "png", bbox_inches: Any = "tight", base64: bool = False, **options: Any
) -> Any:
    if not enabled:
        return None
    if (fmt, bbox_inches) == ("png", "tight") and not options and _is_measurable(fig):
        return _draw_once(fig, base64)
    if _before_screen_draw and fig.stale:
        fig.canvas.draw_idle()
    return _jupyter_print_figure(fig, fmt, bbox_inches, base64, **options)


def _draw_once(figure: Any, base64: bool) -> Any:
    from matplotlib import rcParams

    layout = figure.get_layout_engine()
    if layout:
        # As often as Jupyter would, since each pass moves the panels a little.
        for _ in range(2 if _before_screen_draw and figure.stale else 1):
            with suppress(ValueError):  # as in `Figure.draw`
                layout.execute(figure)
    edges = figure.get_tightbbox().padded(rcParams["savefig.pad_inches"])
    figure.set_layout_engine(None)  # or matplotlib would rehearse the whole drawing
    try:
        return _jupyter_print_figure(figure, "png", edges, base64, pil_kwargs={"compress_level": 1})
    finally:
        figure.set_layout_engine(layout)


def _is_measurable(figure: Any) -> bool:
    """Whether the figure has the same edges before it is drawn as after."""
    from matplotlib import rcParams

    # With these settings, a figure cannot be left without a layout engine.
    if rcParams["figure.autolayout"] or rcParams["figure.constrained_layout.use"]:
        return False
    return bool(figure.axes) and all(map(_is_usual, figure.get_children()))


def _is_usual(artist: Any) -> bool:
    from matplotlib.axes import Axes
    from matplotlib.spines import Spine

    if type(artist) is Axes:
        return all(map(_is_usual, artist.get_children()))
    return type(artist) in _usual_artists() or isinstance(artist, Spine)  # a colour bar has its own kind


@cache
def _usual_artists() -> set[type]:
    """Not their subclasses, which may place themselves only as they are drawn."""
    from matplotlib import axis, collections, contour, image, legend, lines, patches, text

    return {
        axis.XAxis,
        axis.YAxis,
        collections.FillBetweenPolyCollection,
        collections.LineCollection,
        collections.PathCollection,
        collections.PolyCollection,
        collections.QuadMesh,
        contour.QuadContourSet,
        image.AxesImage,
        legend.Legend,
        lines.Line2D,
        patches.Polygon,
        patches.Rectangle,
        patches.StepPatch,
        text.Annotation,
        text.Text,
    }
