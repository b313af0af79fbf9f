"""Inline figures, drawn once. Jupyter draws each twice: first only to find its edges."""

import base64
import sys
from io import BytesIO
from typing import Any

import numpy as np
from IPython.core import pylabtools

_jupyter_print_figure = pylabtools.print_figure
_SPARE_INCHES, _PAD_INCHES = 0.5, 0.1
_KNOWN_MATPLOTLIBS = {(3, 10), (3, 11)}  # the shortcuts use its private parts; others draw Jupyter's way
_quick_text: Any = None  # None where figures are drawn Jupyter's way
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
"""


def install() -> None:
    """Before any import can select the inline backend, which keeps the function that it finds."""
    pylabtools.print_figure = _print_figure


def load_shortcuts() -> None:
    """After the lab's imports and before the fork: a confined child cannot import from this package."""
    global _quick_text
    matplotlib = sys.modules.get("matplotlib")
    if matplotlib is None or matplotlib.__version_info__[:2] not in _KNOWN_MATPLOTLIBS:
        return
    from matplotlib import pyplot

    from grader.runner import lettering, ticks

    _quick_text = lettering.quick_text
    ticks.install()
    lettering.shape_round_numbers()
    # Jupyter calls this after each cell, and so draws a figure without `show()` a third time, for no screen.
    pyplot.draw_all = lambda force=False: None


def _print_figure(
    fig: Any, fmt: str = "png", bbox_inches: Any = "tight", base64: bool = False, **options: Any
) -> Any:
    if not enabled:
        return None
    usual = (fmt, bbox_inches, base64) == ("png", "tight", True) and not options
    pixels = _draw_once(fig) if usual and fig.axes and _quick_text else None
    png = None if pixels is None else _cropped_png(pixels, round(_PAD_INCHES * fig.dpi), fig.get_facecolor())
    return png or _jupyter_print_figure(fig, fmt, bbox_inches, base64, **options)


class _Sink(BytesIO):
    """Keeps the renderer's own pixels: in a fork, each fresh megabyte costs a millisecond."""

    pixels: np.ndarray = np.empty(0)

    def write(self, pixels: Any) -> int:
        self.pixels = np.asarray(pixels)
        return self.pixels.nbytes


def _draw_once(figure: Any) -> np.ndarray | None:
    """RGBA rows, with room to spare around the figure. None if some text lies beyond even that."""
    sheet = figure.bbox_inches.padded(_SPARE_INCHES)
    layout, sink = figure.get_layout_engine(), _Sink()
    colours = {"facecolor": figure.get_facecolor(), "edgecolor": figure.get_edgecolor()}
    with _quick_text() as places:
        if layout:
            layout.execute(figure)
        # With a layout engine still set, matplotlib would rehearse the whole drawing.
        figure._layout_engine = None
        try:
            figure.canvas.print_figure(sink, format="rgba", dpi=figure.dpi, bbox_inches=sheet, **colours)
        finally:
            figure._layout_engine = layout
    if sink.pixels.ndim != 3:  # a backend other than Agg
        return None
    height, width, _ = sink.pixels.shape
    return sink.pixels if all(0 <= x < width and 0 <= y < height for x, y in places) else None


def _cropped_png(pixels: np.ndarray, pad: int, background: tuple[float, ...]) -> str | None:
    """Cropped to the ink, as base64. None if the ink reaches an edge, so that some may be missing."""
    from PIL import Image

    height, width, _ = pixels.shape
    colours = pixels.view(np.uint32)[..., 0]
    ink = colours != colours[0, 0]
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    if not rows.size or min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) < pad:
        return None
    size = int(np.ptp(columns)) + 2 * pad + 1, int(np.ptp(rows)) + 2 * pad + 1
    from_corner = pixels.reshape(-1)[4 * ((rows[0] - pad) * width + columns[0] - pad) :]
    mode, stored_as = ("RGB", "RGBX") if background[3] == 1 else ("RGBA", "RGBA")
    png = BytesIO()
    Image.frombytes(mode, size, from_corner.data, "raw", stored_as, 4 * width).save(
        png, "png", compress_level=1
    )
    return base64.b64encode(png.getvalue()).decode()
