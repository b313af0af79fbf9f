"""What an image's address refers to: an attachment, a file beside the notebook, or nothing that we show."""

import html
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from urllib.parse import unquote

MAX_EMBEDDED_BYTES = 10_000_000
ATTACHED = "attachment:"
# A file that the notebook saved is attached under this prefix, so that it cannot replace a pasted image.
SAVED = "./"

Attachments = Mapping[str, Mapping[str, str]]

_TAG = re.compile(r"""<(?:[^">]++|"[^"]*+")*+>""")
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')


def file_name(address: str) -> str | None:
    """The path within the notebook's folder. None for an address that leads anywhere else."""
    path = unquote(re.split("[?#]", address.strip())[0]).replace("\\", "/")
    name = posixpath.normpath(path)
    first = name.partition("/")[0]
    is_outside = first in ("", ".", "..") or ":" in first
    return None if is_outside or len(name) > 1000 or re.search(r"[\x00-\x1f\ud800-\udfff]", name) else name


def same_name(name: str, names: Collection[str]) -> str | None:
    """As the student's computer would find it: macOS and Windows ignore case, and macOS splits accents."""
    if name in names:
        return name
    folded = _folded(name)
    return min((each for each in names if _folded(each) == folded), default=None)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def attachment_name(address: str, attachments: Attachments) -> str | None:
    if address.startswith(ATTACHED):
        name = address.removeprefix(ATTACHED)
        return same_name(name, attachments) or same_name(unquote(name), attachments)
    saved = file_name(address) if attachments else None
    return saved and same_name(SAVED + saved, attachments)


def with_attachments(markup: str, attachments: Attachments) -> str:
    """Embed the attachments that cleaned HTML refers to."""
    # Repeating an image must not multiply the page's size without end.
    room = MAX_EMBEDDED_BYTES + sum(len(image) for each in attachments.values() for image in each.values())

    def embed(address: str) -> str | None:
        nonlocal room
        if name := attachment_name(address, attachments):
            kind, image = next(iter(attachments[name].items()))
            if len(image) <= room:
                room -= len(image)
                return f"data:{kind};base64,{image}"
        return None if address.startswith(ATTACHED) else address

    return replace_addresses(markup, embed)


def replace_addresses(markup: str, change: Callable[[str], str | None]) -> str:
    """Of each image in cleaned HTML that is not embedded yet. None removes the address."""

    def in_attribute(attribute: re.Match[str]) -> str:
        if attribute[1] != "src" or attribute[2].startswith("data:"):
            return attribute[0]
        address = change(html.unescape(attribute[2]))
        return "" if address is None else f' src="{html.escape(address)}"'

    def in_tag(tag: re.Match[str]) -> str:
        return _ATTRIBUTE.sub(in_attribute, tag[0]) if tag[0].startswith("<img ") else tag[0]

    return _TAG.sub(in_tag, markup) if "<img " in markup else markup
