"""Find the image files that a cell refers to, and embed them."""

import base64
import mimetypes
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from grader.markup.images import MAX_EMBEDDED_BYTES, SAVED, file_name, replace_addresses, same_name
from grader.markup.sanitising import SanitisingRenderer, sanitise_html, sanitise_markdown

MAX_FILES = 200


def image_files(markdown: str) -> list[str]:
    """The image files that a cell shows, relative to the notebook's folder. None leads out of it."""
    if "![" not in markdown and "<img" not in markdown.lower():
        return []
    return _files_in(SanitisingRenderer({}).render_source(markdown))


def output_image_files(output: Any) -> list[str]:
    """The same for an output, such as that of `Image(url="fig.png")`."""
    data = output.get("data") if isinstance(output, dict) else None
    if not isinstance(data, dict):
        return []
    markup, markdown = data.get("text/html"), data.get("text/markdown")
    names = _files_in(markup) if isinstance(markup, str) and "<img" in markup.lower() else []
    return names + (image_files(markdown) if isinstance(markdown, str) else [])


def _files_in(markup: str) -> list[str]:
    addresses: list[str] = []
    whole = markup.encode(errors="replace").decode()  # JSON can spell half a character
    replace_addresses(sanitise_html(whole), addresses.append)
    names = dict.fromkeys(filter(None, map(file_name, addresses)))
    return [name for name in names if _image_type(name)][:MAX_FILES]


def _image_type(name: str) -> str | None:
    kind = mimetypes.guess_type(SAVED + name)[0] or ""
    return kind if kind.startswith("image/") else None


class SavedImages:
    """The files that a notebook left behind. All its cells share one allowance of bytes."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files, self.room = files, MAX_EMBEDDED_BYTES

    def attachments(self, markdown: str) -> dict[str, dict[str, str]]:
        return self._attach(image_files(markdown)) if self.files else {}

    def embedded_in(self, output: dict[str, Any]) -> dict[str, Any]:
        """`output` comes from `sanitise_outputs`."""
        attached = self._attach(output_image_files(output)) if self.files else {}
        if not attached:
            return output
        cleaners = {"text/html": sanitise_html, "text/markdown": sanitise_markdown}
        data = output["data"]
        return output | {
            "data": data | {kind: cleaners[kind](data[kind], attached) for kind in cleaners if kind in data}
        }

    def _attach(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        attached = {}
        for name in names:
            content = self.files.get(same_name(name, self.files) or "", b"")
            if 0 < len(content) <= self.room and (kind := _image_type(name)):
                self.room -= len(content)
                attached[SAVED + name] = {kind: base64.b64encode(content).decode()}
        return attached


class FolderImages:
    """The files in some folders, of which the first that has a name counts. One allowance serves a page."""

    def __init__(self, *folders: Path) -> None:
        self.folders, self.room = [folder.resolve() for folder in folders], 5 * MAX_EMBEDDED_BYTES

    def embedded_in(self, markup: str) -> Markup:
        """`markup` is cleaned HTML."""
        return Markup(replace_addresses(str(markup), self._embed))

    def _embed(self, address: str) -> str:
        name = file_name(address)
        if not name or not (kind := _image_type(name)):
            return address
        for folder in self.folders:
            try:
                path = _find(folder, name)
                if path and path.stat().st_size <= min(self.room, MAX_EMBEDDED_BYTES):
                    content = path.read_bytes()
                    self.room -= len(content)
                    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
            except OSError:  # no such folder
                continue
        return address


def _find(folder: Path, name: str) -> Path | None:
    path = folder
    for part in name.split("/"):
        if (found := same_name(part, os.listdir(path))) is None:
            return None
        path = Path(os.path.realpath(path / found))
        if not path.is_relative_to(folder):
            return None
    return path if path.is_file() and _image_type(path.name) else None
