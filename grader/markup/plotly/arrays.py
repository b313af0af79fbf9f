"""A trace's arrays, and the numbers at which an axis puts their values."""

import base64
import re
from typing import Any

import numpy as np

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")
_TYPES = ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")


def array(value: Any) -> np.ndarray:
    """Floats if it holds numbers, and otherwise objects. Empty if there is no array."""
    if isinstance(value, dict) and value.get("dtype") in _TYPES:
        flat = np.frombuffer(base64.b64decode(value["bdata"]), "<" + value["dtype"]).astype(float)
        return flat.reshape([int(side) for side in re.findall(r"\d+", str(value.get("shape", "")))] or -1)
    if not isinstance(value, list):
        return np.empty(0)
    try:
        return np.array(value, float)
    except (ValueError, TypeError, OverflowError):
        return np.array(value, object)


def extent(value: Any) -> str:
    """For a trace that is not drawn."""
    try:
        values = array(value)
    except (ValueError, TypeError, KeyError):
        return ""
    finite = values[np.isfinite(values)] if values.dtype == float else np.empty(0)
    span = f" from {finite.min():.4g} to {finite.max():.4g}" if finite.size else ""
    return f"{values.size} value{'s' * (values.size > 1)}{span}" if values.size else ""


class Scale:
    """An axis. Categories lie at 0, 1, 2 and so on, and dates at their days since 1970."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.has_dates = False
        self.categories: dict[str, int] = {}
        if isinstance(order := settings.get("categoryarray"), list):
            self.place(np.array(order, object))

    def place(self, values: np.ndarray) -> np.ndarray:
        if values.ndim != 1:
            raise ValueError("an axis with several levels")
        is_category = self.settings.get("type") == "category" or bool(self.categories)
        if values.dtype == float and not is_category:
            return values
        names = [f"{each:g}" if isinstance(each, float) else each and str(each) for each in values]
        if not is_category and all(name is None or _DATE.fullmatch(str(name)) for name in names):
            self.has_dates = True
            return (np.array(names, "datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
        known = self.categories
        return np.array(
            [np.nan if name is None else known.setdefault(str(name), len(known)) for name in names], float
        )
