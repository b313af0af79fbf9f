"""Read the cells of a student's notebook file, however it was saved, and write notebook files."""

import json
from dataclasses import dataclass, field
from typing import Any

from bs4 import UnicodeDammit
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from grader.model.lab import Cell, Notebook
from grader.util.errors import Unreadable

MAX_NOTEBOOK_BYTES = 512 << 20
MAX_CELLS = 5000
MAX_TEXT = 50_000_000  # characters in all cells; pasted images count, outputs do not
_SIGNATURES = {b"%PDF": "a PDF", b"PK\x03\x04": "a zip or Office file", b"<": "a web page"}
ASK_AGAIN = "Ask the student for the .ipynb file."


class NoCells(Unreadable):
    """The file is whole, and holds no work."""


@dataclass(eq=False)
class SubmittedCell:
    """A cell as the student left it."""

    kind: str
    source: str
    id: str = ""
    grade_id: str = ""
    attachments: dict[str, Any] = field(default_factory=dict)
    is_solution: bool = False  # by its own label
    is_as_released: bool = False  # by its own checksum, so in whichever release the student fetched


def read_cells(name: str, content: bytes) -> list[SubmittedCell]:
    document = _parse(name, content)
    cells = _field(document, "cells", list)
    for sheet in _field(document, "worksheets", list):  # nbformat 3
        cells += _field(sheet, "cells", list)
    if len(cells) > MAX_CELLS:
        raise Unreadable(
            f"{name} has {len(cells)} cells, and the limit is {MAX_CELLS}. Ask for a shorter one."
        )
    submitted_cells = [_submitted_cell(cell) for cell in cells if isinstance(cell, dict)]
    if not submitted_cells:
        raise NoCells(f"{name} has no notebook cells. {ASK_AGAIN}")
    if sum(len(submitted.source) for submitted in submitted_cells) > MAX_TEXT:
        raise Unreadable(f"{name} has over {MAX_TEXT:,} characters in its cells. Ask for a shorter one.")
    return submitted_cells


def decode(content: bytes) -> str:
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode(encoding, errors="replace")
    # Where most accents are sound, it is UTF-8 with a damaged byte.
    accents = len(text) - len(text.encode("ascii", errors="ignore"))
    if encoding != "utf-8" or 2 * text.count("\ufffd") < accents:
        return text
    return UnicodeDammit(content, known_definite_encodings=["windows-1252"]).unicode_markup or text


def _parse(name: str, content: bytes) -> Any:
    start = content[:4096].lstrip()
    if not start:
        raise Unreadable(f"{name} is empty. {ASK_AGAIN}")
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise Unreadable(f"{name} is {kind}, not a notebook. {ASK_AGAIN}")
    text = decode(content)
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable(f"{name} is nested too deeply to be a notebook. {ASK_AGAIN}") from None
    except ValueError as error:
        cause = "is truncated or damaged" if text.lstrip().startswith("{") else "is not a notebook"
        raise Unreadable(f"{name} {cause} ({error}). {ASK_AGAIN}") from None


def _field(node: Any, key: str, kind: type) -> Any:
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, kind) else kind()


def _submitted_cell(cell: dict[str, Any]) -> SubmittedCell:
    source = cell.get("source", cell.get("input"))
    lines = source if isinstance(source, list) else [source]
    text = "".join(line for line in lines if isinstance(line, str)).replace("\r\n", "\n")
    kind = _field(cell, "cell_type", str).lower()
    text = text.encode(errors="replace").decode()  # JSON can spell half a character
    label = _field(_field(cell, "metadata", dict), "nbgrader", dict)
    return SubmittedCell(
        kind=kind if kind in ("code", "raw") else "markdown",
        source=text,
        id=_field(cell, "id", str),
        grade_id=_field(label, "grade_id", str),
        attachments=_field(cell, "attachments", dict),
        is_solution=_field(label, "solution", bool),
        is_as_released=_has_own_checksum(text, kind, label),
    )


def _has_own_checksum(source: str, kind: str, label: dict[str, Any]) -> bool:
    node = NotebookNode(source=source, cell_type=kind, metadata=NotebookNode(nbgrader=label))
    try:
        return bool(label["checksum"] == compute_checksum(node))
    except (KeyError, TypeError, ValueError, OverflowError):
        return False


def cell_node(kind: str, source: str, master: Cell | None) -> dict[str, Any]:
    """A cell in nbformat's shape. Its metadata is the master's, never the student's."""
    node: dict[str, Any] = {
        "cell_type": kind,
        "metadata": master.metadata if master else {},
        "source": source,
    }
    if master and master.id:
        node["id"] = master.id
    if kind == "code":
        node |= {"execution_count": None, "outputs": []}
    elif master and master.attachments:
        node["attachments"] = master.attachments
    return node


def write_cells(master: Notebook, nodes: list[dict[str, Any]]) -> bytes:
    taken: set[str] = set()
    for position, node in enumerate(nodes):
        if "id" not in node or node["id"] in taken:
            node["id"] = f"grader-cell-{position}"
        taken.add(node["id"])
    return json.dumps(
        {"cells": nodes, "metadata": master.metadata, "nbformat": 4, "nbformat_minor": 5}
    ).encode()
