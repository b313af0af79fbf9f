import base64
import io
import json
import re
import subprocess
import sys

import numpy as np
import plotly.express as px
import plotly.graph_objects as go
import pytest
from browsers import chromium_page
from courses import Paper
from hypothesis import given, settings
from hypothesis import strategies as st
from markups import FIND_ACTIVE, RUN, display
from matplotlib.figure import Figure
from PIL import Image

from grader.markup.plotly.outputs import ALLOWANCE, PlotlyPictures
from grader.markup.plotly.traces import PAINTERS
from grader.pages.feedback import write_feedback

TYPE = "application/vnd.plotly.v1+json"
X = np.linspace(0, 1, 50)
TIPS = px.data.tips()


def shown(figure, pictures=None):
    fields = figure if isinstance(figure, dict) else json.loads(figure.to_json())
    (output,) = (pictures or PlotlyPictures()).replace([display({TYPE: fields})])
    return output["data"]["text/html"]


@pytest.fixture
def panels(monkeypatch):
    """Gives the panels that matplotlib drew for a figure."""
    drawn, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (drawn.append(self), save(self, *a, **k)))

    def draw(figure):
        assert "Not drawn" not in shown(figure)
        return drawn[-1].axes[1:]

    return draw


def test_a_curve_keeps_its_values_and_labels(panels):
    figure = px.line(
        x=X, y=X**2, title="<b>Cost</b> in $ and $", labels={"x": "θ", "y": "density"}, log_x=True
    )
    (axes,) = panels(figure.add_vline(0.3))
    curve, guide = axes.lines
    assert np.array_equal(curve.get_xydata(), np.c_[X, X**2]) and list(guide.get_xdata()) == [0.3, 0.3]
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale()) == ("θ", "density", "log")
    assert axes.figure.get_suptitle() == "Cost in $ and $"


def test_a_density_histogram_has_area_one(panels):
    (axes,) = panels(px.histogram(x=X**2, histnorm="probability density"))
    boxes = [path.get_extents() for path in axes.collections[0].get_paths()]
    assert sum(box.width * box.height for box in boxes) == pytest.approx(1)


def test_bars_stack_over_their_categories(panels):
    (axes,) = panels(px.bar(x=["a", "b", "a"], y=[1, 2, 4], color=["p", "p", "q"]))
    assert [each.get_text() for each in axes.get_xticklabels()] == ["a", "b"]
    assert list(axes.collections[1].get_paths()[0].get_extents().intervaly) == [1, 5]


def test_facets_lie_side_by_side_on_one_scale(panels):
    left, right, _ = panels(px.scatter(TIPS, "total_bill", "tip", color="tip", facet_col="sex"))
    assert left.collections[0].get_clim() == right.collections[0].get_clim() == (1, 10)
    assert left.get_position().x1 < right.get_position().x0 and left.get_ylim() == right.get_ylim()


def test_a_typed_matrix_keeps_its_shape(panels):
    axes, _ = panels(px.imshow(np.arange(6.0).reshape(2, 3)))
    assert axes.collections[0].get_array().tolist() == [[0, 1, 2], [3, 4, 5]] and axes.yaxis_inverted()


FIGURES = {
    "box": px.box(TIPS, "day", "tip", color="sex"),
    "violin": px.violin(TIPS, y="tip"),
    "marginal": px.histogram(TIPS, "tip", color="sex", marginal="box"),
    "bubbles": px.scatter(TIPS, "total_bill", "tip", color="size", size="size"),
    "errors": px.scatter(x=[1, 2], y=["a", "b"], error_x=[0.5, 1]),
    "counts": px.density_heatmap(TIPS, "total_bill", "tip"),
    "contour": go.Figure(go.Contour(z=np.outer(X, X), x=X, y=X)),
    "dates": px.area(px.data.stocks(), "date", ["GOOG", "AAPL"]),
    "pie": px.pie(TIPS, "day", "tip"),
}


@pytest.mark.parametrize("name", FIGURES)
def test_common_figures_are_drawn_whole(name):
    markup = shown(FIGURES[name])
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', markup)[1])))
    assert "Not drawn" not in markup and np.ptp(np.array(picture.convert("RGB")), axis=2).max() > 50


def test_what_cannot_be_drawn_is_described():
    markup = shown(go.Figure(go.Surface(z=[[1, 2], [3, 9]], name="joint"), {"title": "Posterior"}))
    assert "<img" not in markup and "Posterior" in markup
    assert "surface “joint” (z: 4 values from 1 to 9)" in markup


def test_the_work_is_bounded():
    assert "Only some of its points" in shown(go.Figure(go.Scatter(y=np.arange(10.0**5))))
    pictures = PlotlyPictures()
    for _ in range(ALLOWANCE // 2):
        shown({"data": [{"type": "surface"}]}, pictures)
    assert "too many" in shown({"data": [{"y": [1, 2]}]}, pictures)


_KEYS = "x y z name marker color size line width text title range domain bdata dtype xaxis fill mode values"
_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["a", "$\\x$", "f8", "x2", "markers", "<b>"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)
_FIELDS = st.dictionaries(st.sampled_from(_KEYS.split()), _JSON, max_size=4)


@settings(max_examples=60)
@given(st.sampled_from(list(PAINTERS)), _FIELDS, _FIELDS)
def test_any_figure_gets_a_caption(kind, trace, layout):
    assert "Plotly figure" in shown({"data": [{"type": kind, "y": [1, 2]} | trace], "layout": layout})


def test_other_notebooks_do_not_load_matplotlib():
    code = "import sys, grader.engine.autograded as a\na.PlotlyPictures().replace([{}])\nprint('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.slow
def test_feedback_shows_each_figure_and_runs_nothing(plain):
    code = f"""
        import plotly.graph_objects as go
        from IPython.display import HTML
        fig = go.Figure(go.Scatter(y=np.arange(3.0)), {{"title": "<img src=x onerror={RUN}>"}})
        fig.show()
        fig.show(renderer="colab")
        fig.show(renderer="notebook")
        display(HTML(fig.to_html(include_plotlyjs="cdn")))
        go.Figure(go.Surface(name="&lt;img src=x onerror={RUN}&gt;")).show()
        fig
    """
    plain.hand_in("ann", Paper(plain.lab).add(code, after="square_check"))
    plain.grade()
    (path,) = write_feedback(plain.course, "lab").pages["ann"]
    with chromium_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        drawn = page.get_by_alt_text("Plotly figure").evaluate_all(
            "all => all.map(each => each.naturalWidth)"
        )
        assert len(drawn) == 5 and min(drawn) > 500 and "not shown" not in page.inner_text("body")
        assert page.evaluate(FIND_ACTIVE, ".output") == [] and requests == [path.as_uri()]
