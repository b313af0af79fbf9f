"""Inline figures, drawn once. Jupyter draws each twice: first only to find its edges."""

import base64
from io import BytesIO
from typing import Any

import numpy as np
from IPython.core import pylabtools

_jupyter_print_figure = pylabtools.print_figure
_SPARE_INCHES, _PAD_INCHES = 0.5, 0.1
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
    pylabtools.print_figure = _print_figure


def after_rehearsal() -> None:
    from matplotlib import pyplot

    from grader.runner import lettering, ticks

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
    png = _draw_once(fig) if usual and fig.axes else None
    return png or _jupyter_print_figure(fig, fmt, bbox_inches, base64, **options)


def _draw_once(figure: Any) -> str | None:
    """Draw with room to spare, and crop to the ink. None if even that room was too little."""
    from PIL import Image

    from grader.runner.lettering import quick_text

    sheet = figure.bbox_inches.padded(_SPARE_INCHES)
    width, height = (int(side * figure.dpi) for side in sheet.size)
    layout, raw = figure.get_layout_engine(), BytesIO()
    colours = {"facecolor": figure.get_facecolor(), "edgecolor": figure.get_edgecolor()}
    with quick_text() as places:
        if layout:
            layout.execute(figure)
        # With a layout engine still set, matplotlib would rehearse the whole drawing.
        figure._layout_engine = None
        try:
            figure.canvas.print_figure(raw, format="rgba", dpi=figure.dpi, bbox_inches=sheet, **colours)
        finally:
            figure._layout_engine = layout
    if raw.tell() != 4 * width * height or not all(0 <= x < width and 0 <= y < height for x, y in places):
        return None
    pixels = np.frombuffer(raw.getbuffer(), np.uint32).reshape(height, width)
    ink = pixels != pixels[0, 0]
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    pad = round(_PAD_INCHES * figure.dpi)
    if not rows.size or min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) < pad:
        return None
    cropped = pixels[rows[0] - pad : rows[-1] + pad + 1, columns[0] - pad : columns[-1] + pad + 1]
    png = BytesIO()
    image = Image.frombytes("RGBA", cropped.shape[::-1], cropped.tobytes())
    (image.convert("RGB") if figure.get_facecolor()[3] == 1 else image).save(png, "png", compress_level=1)
    return base64.b64encode(png.getvalue()).decode()
