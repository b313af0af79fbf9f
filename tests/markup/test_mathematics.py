import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.markup.rendering import markdown_html


@pytest.mark.parametrize(
    ("source", "part"),
    [
        ("so $a<b$", "<mi>a</mi><mo>&lt;</mo><mi>b</mi>"),
        ("<b>bold</b> $x_1 * y_1 * z$", "<msub><mi>y</mi><mn>1</mn></msub>"),
        ("$$\n\\frac12\n$$", '<math display="block"><mrow><mfrac>'),
        ("$$\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}$$", "</mtr><mtr>"),
        ("\\begin{equation} x \\end{equation}", '<math display="block">'),
        (r"$y \sim x$", "<mo>∼</mo>"),
        ("\\\\(x\\\\)", '<math display="inline">'),
        (r"$\text{a<b>c}$", "<mtext>a&lt;b&gt;c</mtext>"),
    ],
)
def test_formulas_become_mathml(source, part):
    assert part in markdown_html(source)


@pytest.mark.parametrize(
    "source", ["`$x$`", "```\n$x$\n```", r"\$5 or \$6", "only $5", "$x^$", r"$\def\a{xx}\def\b{\a\a}\b$"]
)
def test_code_prices_and_broken_formulas_stay_text(source):
    assert "<math" not in markdown_html(source) and "$" in markdown_html(source)


_PIECES = [
    "$",
    "$$",
    "\\text{",
    "\\href{",
    "\\color{",
    "}",
    "{",
    "<",
    ">",
    '"',
    "<img src=x onerror=1>",
    "`",
    "x",
]
_PIECES += [
    "<script>",
    "</math>",
    "&lt;",
    "&#60;",
    "\\begin{align}",
    "\\end{align}",
    "&",
    "\n\n",
    '<a title="',
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_no_formula_lets_a_script_or_handler_through(source):
    bare = re.sub(r'(?<==)"[^"<]*"', "", markdown_html(source))
    assert not re.search(r"<script|<[^>]*\b(?:onerror|href|style)", bare)
