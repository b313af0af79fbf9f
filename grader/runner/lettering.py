"""Figures' text, shaped once per string. matplotlib shapes and hints it anew for each use in each figure.

That is over a third of a simple figure's time. The letters stay the same, but start on a whole pixel.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.backends import backend_agg
from matplotlib.text import Text

_Agg: Any = backend_agg.RendererAgg
_Text: Any = Text
_draw, _measure, _lay_out = _Agg.draw_text, _Agg.get_text_width_height_descent, _Text._get_layout

# One line of Latin, Greek, Cyrillic and symbols. Anything else, or larger, is left to matplotlib.
_SIMPLE = re.compile(r"[ -\u052f\u2010-\u2027\u2030-\u2bff]{1,200}")
_LARGEST_PIXELS = 40
_SETTINGS: Any = ("text.hinting", "text.hinting_factor", "text.kerning_factor", "font.enable_last_resort")
_PLACEMENT = ("_horizontalalignment", "_verticalalignment", "_multialignment", "_rotation_mode")
_LAYOUT_FIELDS = ("_text", "_linespacing", "_usetex", "_parse_math", *_PLACEMENT)


@dataclass(frozen=True)
class _Stamp:
    """A string's ink. Its baseline starts `left` pixels from the left edge and `top` from the top."""

    ink: np.ndarray
    left: int
    top: int
    extent: tuple[float, float, float]  # width, height and descent


@lru_cache(maxsize=2048)
def _stamp(text: str, fonts: tuple[Any, ...], points: float, dpi: float, settings: tuple[Any, ...]) -> _Stamp:
    font = font_manager.get_font(fonts)
    font.clear()
    font.set_size(points, dpi)
    # Without a space before it, the first letter is rounded differently from the rest.
    font.set_text(f" {text}", 0.0, flags=backend_agg.get_hinting_flag())
    width, height, descent = (size / 64 for size in (*font.get_width_height(), font.get_descent()))
    font.draw_glyphs_to_bitmap(antialiased=True)
    ink = np.array(font.get_image())
    space = _stamp("", fonts, points, dpi, settings).extent[0] if text else 0
    return _Stamp(ink, round(space), int(height - descent) + 1, (width - space, height, descent))


class _Letterer:
    """Serves one drawing, during which no font is added and no setting changes."""

    def __init__(self) -> None:
        self.places: list[tuple[float, float]] = []
        self.layouts: dict[tuple[Any, ...], Any] = {}
        self.fonts: dict[int, tuple[Any, ...]] = {}
        self.settings = tuple(map(rcParams.get, _SETTINGS))

    def stamp(self, text: str, style: Any, dpi: float) -> _Stamp | None:
        points, key = style.get_size_in_points(), hash(style)
        if not _SIMPLE.fullmatch(text) or points * dpi / 72 > _LARGEST_PIXELS:
            return None
        if key not in self.fonts:
            self.fonts[key] = tuple(font_manager.fontManager._find_fonts_by_props(style))
        return _stamp(text, self.fonts[key], points, dpi, self.settings)

    def measure(self, renderer: Any, text: str, style: Any, ismath: Any) -> tuple[float, float, float]:
        stamp = None if ismath else self.stamp(text, style, renderer.dpi)
        return stamp.extent if stamp else _measure(renderer, text, style, ismath)

    def draw(
        self, renderer: Any, pen: Any, x: float, y: float, text: str, style: Any, angle: float,
        ismath: bool = False, mtext: Any = None,
    ) -> None:  # fmt: skip
        self.places.append((x, y))
        tuned = getattr(mtext, "_features", None) or getattr(mtext, "_language", None)
        usual = angle in (0, 90) and pen.get_antialiased() and not ismath and not tuned
        stamp = self.stamp(text, style, renderer.dpi) if usual else None
        if stamp is None or not (0 <= x < renderer.width and 0 <= y < renderer.height):
            _draw(renderer, pen, x, y, text, style, angle, ismath, mtext)
        elif angle:
            ink = np.ascontiguousarray(np.rot90(stamp.ink))
            renderer._renderer.draw_text_image(ink, round(x) - stamp.top, round(y) + stamp.left, 0, pen)
        else:
            bottom = round(y) - stamp.top + len(stamp.ink)
            renderer._renderer.draw_text_image(stamp.ink, round(x) - stamp.left, bottom, 0, pen)

    def lay_out(self, text: Any, renderer: Any) -> Any:
        if text.get_wrap():  # then it depends on the text's place
            return _lay_out(text, renderer)
        fields = map(vars(text).get, _LAYOUT_FIELDS)
        key = (*fields, text.get_rotation(), text.figure.dpi, hash(text.get_fontproperties()), type(renderer))
        if key not in self.layouts:
            self.layouts[key] = _lay_out(text, renderer)
        return self.layouts[key]


@contextmanager
def quick_text() -> Iterator[list[tuple[float, float]]]:
    """Within this, Agg reuses shaped text. Yields a list that fills with the place of each string drawn."""
    letterer = _Letterer()
    before = _Agg.draw_text, _Agg.get_text_width_height_descent, _Text._get_layout
    _Agg.draw_text = lambda *given, **named: letterer.draw(*given, **named)
    _Agg.get_text_width_height_descent = lambda *given, **named: letterer.measure(*given, **named)
    _Text._get_layout = lambda text, renderer: letterer.lay_out(text, renderer)
    try:
        yield letterer.places
    finally:
        _Agg.draw_text, _Agg.get_text_width_height_descent, _Text._get_layout = before


def shape_round_numbers() -> None:
    """Most strings of any figure are these tick labels, so the warm process shapes them for every child."""
    letterer, style = _Letterer(), font_manager.FontProperties(size=rcParams["xtick.labelsize"])
    for step, decimals in [(1, 0), (5, 0), (0.1, 1), (0.5, 1), (0.05, 2)]:
        for multiple in range(-10, 21):
            label = f"{multiple * step:.{decimals}f}".replace("-", "\N{MINUS SIGN}")
            letterer.stamp(label, style, rcParams["figure.dpi"])
