import nbformat
import pandas as pd
import pytest
from browsers import chromium_page
from hypothesis import given, settings
from hypothesis import strategies as st
from markups import ACTIVE_MARKDOWN, ACTIVE_OUTPUTS, FIND_ACTIVE, PNG, display
from nbconvert import HTMLExporter
from nbconvert.filters import markdown2html_mistune
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.markup.sanitising import (
    MAX_MARKDOWN_CHARACTERS,
    sanitise_attachments,
    sanitise_markdown,
    sanitise_outputs,
)


@pytest.mark.parametrize(
    "source",
    [
        "Plain *prose*, with a < b and c > d & more.",
        r"$a<b$ and $$\begin{aligned} x &<y \\ y &>z \end{aligned}$$",
        "```python\nif a<b:\n\n    print('<script>')\n```\nand `<b>`",
        "| a | b |\n|---|--:|\n| 1<2 | 2 |",
        "[A paper](https://example.org/a?b=1&c=2), <https://example.org> and [above](#top)",
        "![plot](figures/plot.png)",
        f"![pasted](data:image/png;base64,{'A' * 3 * MAX_MARKDOWN_CHARACTERS})",
    ],
    ids=lambda source: source[:20],
)
def test_ordinary_markdown_is_untouched(source):
    assert sanitise_markdown(source) == source


def test_prose_beside_html_keeps_its_meaning():
    source = "As x<y and y>z,<br>**so** $a<b$.\n\n```\nif a<b:\n\n  go()\n```\n![p](attachment:p.png)"
    shown = markdown2html_mistune(sanitise_markdown(source, {"p.png": {"image/png": PNG}}))
    for part in ("x&lt;y and y&gt;z,<br><strong>so</strong> $a&lt;b$", "if a&lt;b:&#10;&#10;  go()", PNG):
        assert part in shown


def test_an_overlong_cell_is_shown_as_text():
    assert sanitise_markdown("<b>" + "[" * MAX_MARKDOWN_CHARACTERS).startswith("<div><pre>&lt;b&gt;[[")


def test_figures_and_data_frames_come_through():
    figure = display({"image/png": PNG, "text/plain": "<Figure>"}, {"image/png": {"width": 8, "height": 6}})
    kept = sanitise_outputs([figure, display({"text/html": pd.DataFrame({"a<b": [1.5]})._repr_html_()})])
    assert kept[0] == figure
    for part in ('<table class="dataframe">', "<th>a&lt;b</th>", "<td>1.5</td>"):
        assert part in kept[1]["data"]["text/html"]


def test_html_that_was_all_script_gives_way_to_the_picture():
    [kept] = sanitise_outputs(
        [display({"text/html": "<div><script>draw()</script></div>", "image/png": PNG})]
    )
    assert kept["data"] == {"image/png": PNG}


def test_only_images_stay_attached():
    attached = {"a": {"image/png": PNG, "text/html": PNG}, "b": {"image/png": '"><b>'}, "c": 3}
    assert sanitise_attachments(attached) == {"a": {"image/png": PNG}}


def stock_page(markdown, outputs):
    cells = [*map(new_markdown_cell, markdown), new_code_cell("1", outputs=nbformat.from_dict(outputs))]
    body, _ = HTMLExporter(template_name="basic").from_notebook_node(new_notebook(cells=cells))
    return f"<!DOCTYPE html><body>{body}"


def test_nothing_runs_in_nbconverts_own_page():
    cleaned = stock_page(map(sanitise_markdown, ACTIVE_MARKDOWN), sanitise_outputs(ACTIVE_OUTPUTS))
    with chromium_page() as page:
        page.set_content(cleaned)
        assert page.evaluate(FIND_ACTIVE, "body") == []
        assert "\\href" not in page.inner_text("body")
        page.set_content(stock_page(ACTIVE_MARKDOWN[:2], []))
        assert "a script ran" in page.evaluate(FIND_ACTIVE, "body")


_KEYS = st.sampled_from(
    ["text/plain", "text/html", "text/markdown", "text/latex", "image/png", "image/svg+xml", "width", "x"]
)
_TEXT = st.text(st.sampled_from('<>ab/$\\[]()!&#;\n"\0\ud800'))
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)
_FIELDS = ["name", "text", "data", "metadata", "execution_count", "ename", "evalue", "traceback", "transient"]
_KINDS = st.sampled_from(["stream", "error", "display_data", "execute_result"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.fixed_dictionaries({"output_type": _KINDS | _JSON}, optional=dict.fromkeys(_FIELDS, _JSON)))
def test_any_data_becomes_valid_outputs(output):
    notebook = new_notebook(cells=[new_code_cell("1")])
    notebook.cells[0].outputs = nbformat.from_dict(sanitise_outputs([output]))
    nbformat.validate(notebook)
    assert "NaN" not in nbformat.writes(notebook).encode().decode()
