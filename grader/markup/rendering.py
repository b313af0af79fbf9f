"""Markdown, code and outputs as safe HTML."""

import base64
import html
import re
from functools import lru_cache
from typing import Any

from markupsafe import Markup
from nbconvert.filters.ansi import strip_ansi
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grader.markup.mathematics import with_mathml
from grader.markup.sanitising import IMAGE_TYPES, SanitisingRenderer, sanitise_attachments, sanitise_html

_MAX_COLOURED_CHARACTERS = 20_000
_MAX_CACHED_CHARACTERS = 5_000
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter()
CODE_STYLE = Markup("\n".join(_FORMATTER.get_token_style_defs(".highlight")))


def markdown_html(source: str, attachments: Any = None) -> Markup:
    # Most of each notebook is the master's text, the same for the whole class.
    cached = not attachments and len(source) <= _MAX_CACHED_CHARACTERS
    return (_markdown_html if cached else _markdown_html.__wrapped__)(source, attachments or None)


@lru_cache(maxsize=1024)
def _markdown_html(source: str, attachments: Any) -> Markup:
    attached = sanitise_attachments(attachments)
    return Markup(with_mathml(sanitise_html(SanitisingRenderer(attached).render_source(source), attached)))


def code_html(source: str) -> Markup:
    if len(source) > _MAX_COLOURED_CHARACTERS:
        return Markup('<div class="highlight"><pre>{}</pre></div>').format(source)
    return _coloured(source)


@lru_cache(maxsize=512)
def _coloured(source: str) -> Markup:
    return Markup(highlight(source, _LEXER, _FORMATTER))


def output_html(output: dict[str, Any]) -> Markup:
    """`output` comes from `sanitise_outputs`."""
    if output["output_type"] == "stream":
        return _preformatted(output["text"], output["name"])
    if output["output_type"] == "error":
        return _preformatted(
            "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}", "error"
        )
    data = output["data"]
    if "text/html" in data:
        return Markup(with_mathml(data["text/html"]))
    if "text/markdown" in data:
        return markdown_html(data["text/markdown"])
    if "text/latex" in data:
        return Markup(with_mathml(html.escape(data["text/latex"])))
    for kind in IMAGE_TYPES:
        if kind in data:
            return _figure(kind, data[kind], output["metadata"].get(kind, {}).get("width"))
    if "image/svg+xml" in data:
        return _figure("image/svg+xml", base64.b64encode(data["image/svg+xml"].encode()).decode(), None)
    return _preformatted(data["text/plain"], "result")


def _figure(kind: str, encoded: str, width: float | None) -> Markup:
    size = f' width="{width:.0f}"' if width else ""
    return Markup(f'<img alt="Figure" src="data:{kind};base64,{encoded}"{size}>')


def _preformatted(text: str, kind: str) -> Markup:
    # A progress bar redraws its line after each carriage return.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in strip_ansi(text).split("\n"))
    return Markup('<pre class="{}">{}</pre>').format(kind, "\n".join(lines))


def message_html(text: str) -> Markup:
    """A check's message is plain text, but for the names that it puts in backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text)))
