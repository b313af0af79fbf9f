"""Inline figures, drawn once. Jupyter draws each twice: first only to find its edges."""

import base64
from io import BytesIO
from typing import Any

from IPython.core import pylabtools

_jupyter_print_figure = pylabtools.print_figure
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


def _print_figure(
    fig: Any, fmt: str = "png", bbox_inches: Any = "tight", base64: bool = False, **options: Any
) -> Any:
    if not enabled:
        return None
    usual = (fmt, bbox_inches, base64) == ("png", "tight", True) and not options
    if usual and fig.axes and hasattr(fig.canvas, "get_renderer"):
        return _draw_once(fig)
    return _jupyter_print_figure(fig, fmt, bbox_inches, base64, **options)


def _draw_once(figure: Any) -> str:
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    edges = figure.get_tightbbox(figure.canvas.get_renderer()).padded(0.1)
    png = BytesIO()
    figure.canvas.print_figure(
        png,
        format="png",
        dpi=figure.dpi,
        facecolor=figure.get_facecolor(),
        edgecolor=figure.get_edgecolor(),
        bbox_inches=edges,
        pil_kwargs={"compress_level": 1},
    )
    return base64.b64encode(png.getvalue()).decode()
