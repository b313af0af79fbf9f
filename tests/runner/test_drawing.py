"""The runner's figures against a real Jupyter kernel's: the same pixels, and the same figure left behind."""

import base64
import io

import nbformat
import pytest
from courses import KERNEL, Classroom, Probe, cell, locked, plain_cells, write_master
from nbclient import NotebookClient
from PIL import Image, ImageChops

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine

IMPORTS = "import matplotlib.pyplot as plt\nimport numpy as np"
START = """
fig, ax = plt.subplots(figsize=(4, 3))
ax.plot([0, 1, 4], label="line")
ax.set(xlabel="x", ylabel="y")
draws = []
fig.canvas.mpl_connect("draw_event", draws.append)
"""
LIVE_STATE = """
print(type(fig.get_layout_engine()).__name__, fig.bbox.bounds, fig.dpi, fig.stale, plt.get_fignums())
for panel in fig.axes:
    print(np.round(panel.get_position().bounds, 9), panel.get_xlim(), panel.get_axes_locator() is None)
    print(panel.get_xticklabels(), panel.get_yticklabels(), len(panel.get_children()))
plt.rcParams["figure.autolayout"] = False
"""
DRAWN_ONCE = {
    "plain": "",
    "legend outside": "ax.legend(loc=(1.6, 0))",
    "text far away": "ax.text(-4, 9, 'far away')",
    "line outside": "ax.plot([1.5, 1.6], [1.5, 1.6], transform=ax.transAxes, clip_on=False)",
    "arrow from outside": "ax.annotate('peak', (2, 4), (4, 7), arrowprops={})",
    "label far away": "ax.set_xlabel('x', labelpad=150); fig.suptitle('all', y=1.6)",
    "tight_layout": "ax.set_title(r'$\\alpha$ and β', rotation=20); fig.tight_layout()",
    "constrained": "fig.set_layout_engine('constrained'); fig.colorbar(ax.imshow(np.eye(3)))",
    "transparent": "fig.set(facecolor='none', dpi=150)",
    "offset and log": "ax.plot([1e9, 2e9]); ax.twinx().set_yscale('log'); ax.set_title('title')",
    "areas": "ax.hist([0, 1, 1]); ax.stairs([1, 2]); ax.fill_between([0, 1], [1, 2]); ax.fill([0, 1, 1], [0, 0, 2])",
    "marks": "ax.scatter([3], [9]); ax.errorbar([1], [2], 3); ax.violinplot([1, 2, 4]); ax.legend()",
    "fields": "ax.pcolormesh(np.eye(3)); ax.clabel(ax.contour(np.eye(3))); ax.hexbin([0, 1], [0, 1], gridsize=3)",
    "figure legend": "fig.legend(loc='upper right')",
    "inset": "ax.inset_axes((1.3, 0, 0.4, 0.4)).plot([1, 2])",
}
DRAWN_JUPYTERS_WAY = {
    "3d": "fig.add_subplot(122, projection='3d').plot([0, 1], [0, 1], [0, 1])",
    "polar": "fig.set_layout_engine('constrained'); fig.clear(); fig.add_subplot(polar=True).plot([1, 2])",
    "table": "ax.table([['a', 'b']], loc='right')",
    "layout by setting": "plt.rcParams['figure.autolayout'] = True; fig.set_layout_engine('tight')",
}
FIGURES = DRAWN_ONCE | DRAWN_JUPYTERS_WAY
ENDINGS = {"shown": "plt.show()", "left open": "pass"}


def source(name, ending):
    return f"{START}{FIGURES[name]}\n{ENDINGS[ending]}"


def picture(outputs):
    (shown,) = outputs
    return Image.open(io.BytesIO(base64.b64decode(shown.data["image/png"])))


def first_outputs(probe):
    """`probe.outputs` are those of the last cell."""
    cells = nbformat.reads(probe.result.notebooks["lab"].decode(), 4).cells
    return next(
        each.outputs for each in cells if each.metadata.get("nbgrader", {}).get("grade_id") == "square"
    )


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"))
    write_master(room.folder, [locked(IMPORTS, "plotting"), *plain_cells()])
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        yield Probe(engine)


@pytest.fixture(scope="module")
def in_jupyter():
    """By figure and ending: the cell that draws it, and the next."""
    pairs = {
        (name, ending): (cell(source(name, ending)), cell(LIVE_STATE))
        for name in FIGURES
        for ending in ENDINGS
    }
    notebook = nbformat.v4.new_notebook(metadata=KERNEL)
    notebook.cells = [cell(IMPORTS), *(each for pair in pairs.values() for each in pair)]
    NotebookClient(notebook).execute()
    return pairs


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_looks_and_is_left_as_in_jupyter(probe, in_jupyter, name, ending):
    drawn, later = in_jupyter[name, ending]
    probe(source(name, ending), f"{LIVE_STATE}print(len(draws))")
    ours, theirs = picture(first_outputs(probe)), picture(drawn.outputs)
    assert ours.size == theirs.size
    assert ImageChops.difference(ours, theirs).getbbox(alpha_only=False) is None
    *state, draws = probe.text.splitlines()
    assert state == "".join(each.text for each in later.outputs).splitlines()
    assert (draws == "1") == (name in DRAWN_ONCE)


def test_a_figure_that_cannot_be_drawn_keeps_its_layout_and_costs_no_later_cell(probe):
    broken = f"{START}fig.set_layout_engine('constrained')\nax.set_title(r'$\\nonsense$');"
    probe(broken, "print(type(fig.get_layout_engine()).__name__)")
    assert (first_outputs(probe)[0].ename, probe.points) == ("ValueError", 6)
    assert probe.text == "ConstrainedLayoutEngine\n"


def test_another_format_is_honoured(probe):
    (shown,) = probe(f"%config InlineBackend.figure_formats = ['svg']\n{START}pass").outputs
    assert "image/svg+xml" in shown.data and "image/png" not in shown.data
