"""Make students' Markdown and outputs harmless, even for pages that print them unfiltered.

Stock formgrader and stock feedback trust the autograded notebook, so it is cleaned when written.
"""

import html
import re
from typing import Any
from urllib.parse import quote

import nh3
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.token import STANDARD_TYPES

from grader.markup.images import ATTACHED, Attachments, attachment_name, file_name, with_attachments

# Markdown parsing is quadratic at worst, so a longer cell is shown as plain text. Pasted images do not count.
MAX_MARKDOWN_CHARACTERS = 30_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_TAGS = (nh3.ALLOWED_TAGS | {"tfoot"}) - {"area", "map", "wbr"}  # MathJax reads a command across a <wbr>
_BASE64 = r"[A-Za-z0-9+/=\r\n]+"
_LINK = re.compile(r"(?:https?://|mailto:|#).*", re.IGNORECASE)
_EMBEDDED = re.compile(rf"data:image/[\w+]+;base64,{_BASE64}")
_PASTED_IMAGE = re.compile(rf"(\]\(data:image/[\w+]+;base64,)({_BASE64})(?=\))")
_PASTED_PLACE = re.compile(r'(<img src="data:image/[\w+]+;base64,)(\d{1,6})(?=")')
# Older Jupyters write an attachment's name with its spaces, which Markdown does not allow.
_SPACED_ATTACHMENT = re.compile(rf"\]\({ATTACHED}((?=[^\n)]{{0,255}} )[^\n]{{1,255}}?\.\w{{3,4}})\)")
# The MathJax commands that make links, set styles or load code.
_ACTIVE_TEX = re.compile(r"\\(?=(?:href|style|class|cssId|require|unicode|bbox|mmlToken|data)(?![A-Za-z]))")
_MARKUP = re.compile(rf"<|\]\(|\]:|&[#\w]|{_ACTIVE_TEX.pattern}")
_ACTIVE_SVG = re.compile(r"script|foreignObject|<!ENTITY|\bon[a-z]+\s*=", re.IGNORECASE)


def _keep_attribute(tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return _image_address(value)
    return value if name != "href" or _LINK.fullmatch(value) else None


def _image_address(address: str) -> str | None:
    """An image is embedded or lies beside the notebook: fetching another tells a server who is reading."""
    if address.startswith(ATTACHED) or _EMBEDDED.fullmatch(address):
        return address
    name = file_name(address)
    return name and quote(name)


_CELL_ATTRIBUTES = {"colspan", "rowspan", "align", "style"}
_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    attributes={
        "*": set(),
        "a": {"href", "title"},
        "img": {"src", "alt", "title", "width", "height"},
        "ol": {"start"},
        "td": _CELL_ATTRIBUTES,
        "th": _CELL_ATTRIBUTES,
    },
    attribute_filter=_keep_attribute,
    # Formgrader finds its score boxes by class, so only those of tables and coloured code may stay.
    allowed_classes={"table": {"dataframe"}, "div": {"highlight"}, "span": set(STANDARD_TYPES.values())},
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto", "data", "attachment"},
)


def sanitise_html(markup: str, attachments: Attachments | None = None) -> str:
    """`attachments` come from `sanitise_attachments`."""
    return with_attachments(_sanitise_tex(_CLEANER.clean(markup)), attachments or {})


def sanitise_markdown(source: str, attachments: dict[str, Any] | None = None) -> str:
    """`source` itself where it is harmless; otherwise its cleaned rendering, as one block of HTML.

    Pass the cell's `attachments`: nbconvert refuses a whole notebook that refers to a missing one.
    """
    source = _text(source)
    if len(source) <= MAX_MARKDOWN_CHARACTERS and not _MARKUP.search(source):
        return source
    renderer = SanitisingRenderer(sanitise_attachments(attachments))
    rendered = renderer.render_source(source)
    if not renderer.changed and not _ACTIVE_TEX.search(html.unescape(rendered)):
        return source
    return as_markdown(sanitise_html(rendered, renderer.attachments))


def as_markdown(markup: str) -> str:
    """On one line, because a blank line would end the block and hand the rest to the Markdown parser."""
    return "<div>" + markup.strip().replace("\n", "&#10;").replace("\r", "") + "</div>"


class SanitisingRenderer(IPythonRenderer):
    """Renders as formgrader does, and sets `changed` where formgrader's rendering could not be trusted.

    What it returns still needs `sanitise_html`, which embeds the attachments.
    """

    def __init__(self, attachments: dict[str, Any]) -> None:
        super().__init__(escape=False, exclude_anchor_links=True, attachments=attachments)
        self.changed = False

    def render_source(self, source: str) -> str:
        pasted: dict[str, str] = {}

        def set_aside(image: re.Match[str]) -> str:
            place = str(len(pasted))
            pasted[place] = image[2]
            return image[1] + place

        def encode(image: re.Match[str]) -> str:
            if image[1] not in self.attachments:
                return image[0]
            self.changed = True
            return f"]({ATTACHED}{quote(image[1])})"

        short = _SPACED_ATTACHMENT.sub(encode, _PASTED_IMAGE.sub(set_aside, source))
        if len(short) <= MAX_MARKDOWN_CHARACTERS:
            try:
                rendered = MarkdownWithMath(renderer=self).render(short)
                return _PASTED_PLACE.sub(lambda image: image[1] + pasted.get(image[2], ""), rendered)
            except Exception:  # whatever stops the parser here would stop formgrader too
                pass
        self.changed = True
        return f"<pre>{html.escape(source)}</pre>"

    def text(self, text: str) -> str:
        # The parser has taken the mathematics out, so a dollar here is a price.
        return super().text(text).replace("$", "<span>$</span>")

    def block_html(self, markup: str) -> str:
        self.changed = True
        return markup

    def inline_html(self, markup: str) -> str:
        self.changed = True
        name = re.match(r"</?(\w*)", markup)
        # In prose, `x<y and y>z` is more likely than an unknown tag.
        return (
            markup if markup.startswith("<!--") or name and name[1].lower() in _TAGS else html.escape(markup)
        )

    def link(self, text: str, url: str, title: str | None = None) -> str:
        self.changed |= not _LINK.fullmatch(url)
        return super().link(text, url, title)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        attached = attachment_name(url, self.attachments)
        address = None if url.startswith(ATTACHED) and not attached else _image_address(url)
        if address is None:
            self.changed = True
            return self.link(f"[image not shown: {text or html.escape(url[:200])}]", url)
        # nbconvert finds an attachment only by its exact name.
        self.changed |= url != (ATTACHED + attached if attached else address)
        attributes = Markup('src="{}" alt="{}"').format(address, Markup(text).striptags())
        if title:
            attributes += Markup(' title="{}"').format(html.unescape(title))
        return f"<img {attributes}>"


def sanitise_attachments(attachments: Any) -> dict[str, dict[str, str]]:
    """Only images. nbconvert and JupyterLab show them through <img>, where no script runs."""
    kinds = ("image/svg+xml", *IMAGE_TYPES, "image/bmp")  # the first that it has is shown
    kept = {_text(name): _images(_mapping(bundle), kinds) for name, bundle in _mapping(attachments).items()}
    return {name: bundle for name, bundle in kept.items() if bundle}


def sanitise_outputs(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Valid nbformat outputs, whatever `outputs` holds."""
    return [kept for output in outputs if (kept := _sanitise_output(_mapping(output)))]


def _sanitise_output(output: dict[str, Any]) -> dict[str, Any] | None:
    kind = output.get("output_type")
    if kind == "stream":
        name = "stderr" if output.get("name") == "stderr" else "stdout"
        return {"output_type": kind, "name": name, "text": _text(output.get("text"))}
    if kind == "error":
        lines = output.get("traceback")
        return {
            "output_type": kind,
            "ename": _text(output.get("ename")),
            "evalue": _text(output.get("evalue")),
            "traceback": [_text(line) for line in lines] if isinstance(lines, list) else [],
        }
    if kind not in ("display_data", "execute_result"):
        return None
    data = _sanitise_data(_mapping(output.get("data")))
    metadata = _mapping(output.get("metadata"))
    sizes = {name: size for name in IMAGE_TYPES if name in data and (size := _size(metadata.get(name)))}
    kept = {"output_type": kind, "data": data, "metadata": sizes}
    if kind == "execute_result":
        count = output.get("execution_count")
        kept["execution_count"] = count if type(count) is int and 0 <= count < 10**9 else None
    return kept


def _sanitise_data(bundle: dict[str, Any]) -> dict[str, str]:
    data = _images(bundle, IMAGE_TYPES)
    if "text/plain" in bundle:
        data["text/plain"] = _text(bundle["text/plain"])
    # xarray's HTML, which ArviZ shows, is unreadable without its styles; its plain text is not.
    if (markup := _text(bundle.get("text/html"))) and "xr-text-repr-fallback" not in markup:
        markup = sanitise_html(markup)
        if "<img" in markup or re.sub(r"<[^>]*>", "", markup).strip():
            data["text/html"] = markup
    if source := _text(bundle.get("text/markdown")):
        data["text/markdown"] = sanitise_markdown(source)
    if formula := _text(bundle.get("text/latex")):
        data["text/latex"] = re.sub(r"<(?=[A-Za-z/!?])", "< ", _sanitise_tex(formula))
    # nbconvert shows SVG through <img>. This is for viewers that do not.
    if (drawing := _text(bundle.get("image/svg+xml"))) and not _ACTIVE_SVG.search(drawing):
        data["image/svg+xml"] = drawing
    return data or {"text/plain": "[interactive output, not shown]"}


def _sanitise_tex(text: str) -> str:
    """An invisible word joiner after the backslash leaves code readable and the command undefined."""
    return _ACTIVE_TEX.sub("\\\\\u2060", text)


def _images(bundle: dict[str, Any], kinds: tuple[str, ...]) -> dict[str, str]:
    return {kind: image for kind in kinds if re.fullmatch(_BASE64, image := _text(bundle.get(kind)))}


def _size(metadata: Any) -> dict[str, float]:
    size = {side: _mapping(metadata).get(side) for side in ("width", "height")}
    return {side: n for side, n in size.items() if n and type(n) in (int, float) and 0 < n < 10_000}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    """nbformat's text, a string or a list of lines, without the lone surrogates that UTF-8 cannot hold."""
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str)).encode(errors="replace").decode()
