"""The runner's shortcuts give matplotlib's own pixels."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from grader.runner import ticks
from grader.runner.lettering import quick_text


def lettered(text, style, angle):
    renderer = RendererAgg(400, 400, 100)
    renderer.draw_text(renderer.new_gc(), 60, 340, text, style, angle)
    width, _, _ = renderer.get_text_width_height_descent(text, style, False)
    return np.asarray(renderer.buffer_rgba())[..., 3].astype(float), width


def centre(ink):
    return [np.average(np.arange(400), weights=ink.sum(axis)) for axis in (0, 1)]


@seed(0)
@settings(max_examples=150, deadline=None, database=None)
@given(
    st.text("0123456789.,−-_ AVTfigjy()θμσéЖ≤", min_size=1, max_size=12).filter(str.strip),
    st.sampled_from([7, 10, 14.4, 50]),
    st.sampled_from(["sans-serif", "serif", "monospace"]),
    st.sampled_from(["normal", "bold"]),
    st.sampled_from([0, 90, 30]),
)
def test_text_has_the_same_ink_in_the_same_place(text, size, family, weight, angle):
    style = FontProperties(family=[family], size=size, weight=weight)
    theirs, their_width = lettered(text, style, angle)
    with quick_text():
        ours, our_width = lettered(text, style, angle)
    assert our_width == pytest.approx(their_width, abs=1)
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.05)
    assert centre(ours) == pytest.approx(centre(theirs), abs=1.5)


def test_a_new_font_setting_is_not_hidden_by_text_shaped_earlier():
    pictures = []
    for font in ("DejaVu Sans", "DejaVu Serif"):
        with rc_context({"font.sans-serif": font}), quick_text():
            pictures.append(lettered("posterior", FontProperties(), 0)[0])
    assert not np.array_equal(*pictures)


def pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def test_texts_that_differ_only_in_alignment_keep_their_own_layout():
    figure = Figure()
    ways = [{}, {"ha": "right"}, {"va": "top"}, {"rotation": 90}, {"size": 20}, {"linespacing": 3}]
    texts = [figure.text(0.5, 0.5, "two\nlines", **way) for way in ways]
    with quick_text():
        pixels(figure)
        assert len({tuple(text.get_window_extent().bounds) for text in texts}) == len(ways)


def one_label_changed(panel):
    panel.get_xticklabels()[3].set(color="red", size=20, weight="bold")
    panel.get_ygridlines()[4].set(visible=True, marker="o", linestyle=":")


@pytest.mark.parametrize(
    "style",
    [
        one_label_changed,
        lambda panel: panel.set(yscale="log", xticks=[1, 2, 3, 4], xticklabels=[*"abcd"]),
        lambda panel: panel.tick_params(direction="in", labelrotation=45, top=True, labelright=True),
        lambda panel: panel.twinx().grid(color="green"),
    ],
)
def test_copied_ticks_draw_as_built_ones_do(monkeypatch, style):
    def drawn():
        figure = Figure()
        panel = figure.subplots()
        panel.plot([1, 20, 3, 400, 5])
        style(panel)
        return pixels(figure)

    built = drawn()
    monkeypatch.setattr(Axis, "get_major_ticks", Axis.get_major_ticks)  # to be put back afterwards
    ticks.install()
    assert np.array_equal(drawn(), built)
