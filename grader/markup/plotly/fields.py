"""Read a figure's JSON, which a student's process wrote and so may hold anything."""

import html
import math
import re
from typing import Any

_MAX_LABEL = 120


def part(node: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def parts(node: Any, key: str) -> list[dict[str, Any]]:
    found = part(node).get(key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def number(value: Any, default: float, least: float = -math.inf, most: float = math.inf) -> float:
    is_number = type(value) in (int, float) and abs(value) < 1e300
    return min(max(float(value), least), most) if is_number else default


def label(value: Any) -> str:
    """A title or a name, without the HTML tags that Plotly allows there."""
    value = value.get("text") if isinstance(value, dict) else value
    text = str(value)[: 10 * _MAX_LABEL] if isinstance(value, str | int | float) else ""
    text = html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", re.sub(r"<br ?/?>", " ", text)))
    return "".join(filter(str.isprintable, text))[:_MAX_LABEL]
