"""TeX to MathML, which browsers draw with no script and no network."""

import html
import re
from functools import lru_cache
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element

MAX_FORMULA_CHARACTERS = 3000

_TAG = re.compile(r"""(<(?:[^">]|"[^"]*")*>)""")
_CODE_TAG = re.compile(r"<(/?)(?:pre|code)\b")
_BODY = rf"(?:\\.|[^\\$]){{1,{MAX_FORMULA_CHARACTERS}}}+"
_FORMULA = re.compile(
    rf"\$\$(?P<block>.{{1,{MAX_FORMULA_CHARACTERS}}}?)\$\$|\$(?P<inline>{_BODY})\$"
    rf"|\\begin\{{(?P<name>[a-z]+\*?)\}}.{{1,{MAX_FORMULA_CHARACTERS}}}?\\end\{{(?P=name)\}}",
    re.DOTALL,
)
# latex2mathml lays out only `align`.
_ALIGNED = re.compile(r"(\\begin|\\end)\{(?:aligned|align|eqnarray|gather|gathered|multline)\*?\}")
# A few nested definitions expand to more than any machine holds.
_DEFINITION = re.compile(r"\\(?:def|let|(?:re)?new[a-z]+|providecommand|Declare[A-Za-z]+)(?![A-Za-z])")
_CLEANER = nh3.Cleaner(
    tags={"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"}
    | {"mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"}
    | {"mtable", "mtr", "mtd"},
    attributes={
        "*": {"display", "displaystyle", "scriptlevel", "mathvariant", "linethickness", "columnalign"}
        | {"stretchy", "fence", "form", "accent", "movablelimits", "minsize", "maxsize", "lspace", "rspace"},
        "mspace": {"width"},
    },
)


def with_mathml(markup: str) -> str:
    """Typeset the formulas in cleaned HTML. Like MathJax, this looks within each run of text outside code."""
    if "$" not in markup and "\\begin" not in markup:
        return markup
    parts = _TAG.split(markup)
    code_depth = 0
    for position, part in enumerate(parts):
        if tag := _CODE_TAG.match(part):
            code_depth += -1 if tag[1] else 1
        elif position % 2 == 0 and not code_depth:
            parts[position] = _FORMULA.sub(_typeset, part)
    return "".join(parts)


def _typeset(found: re.Match[str]) -> str:
    formula = html.unescape(found["block"] or found["inline"] or found[0])
    return _mathml(formula, "inline" if found["inline"] else "block") or f"<code>{found[0]}</code>"


@lru_cache(maxsize=4096)
def _mathml(formula: str, display: str) -> str | None:
    if _DEFINITION.search(formula):
        return None
    try:
        root = convert_to_element(_ALIGNED.sub(r"\1{align*}", formula), display=display)
        for element in root.iter():
            _mend(element)
        return _CLEANER.clean(ElementTree.tostring(root, encoding="unicode", method="html"))
    except Exception:  # latex2mathml's errors share no base class
        return None


def _mend(element: ElementTree.Element) -> None:
    """latex2mathml leaves entities in text, takes a tilde for a letter, and spaces names like log badly."""
    text = element.text = html.unescape(element.text or "")
    if element.tag == "mi" and text == "~":
        element.tag, element.text = "mo", "\N{TILDE OPERATOR}"
    elif element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
        element.tag = "mo"
        element.attrib |= {"lspace": "0.1em", "rspace": "0.1em"}
