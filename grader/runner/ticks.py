"""An axis's new ticks are all alike, so one is built and the rest are copied."""

import copy
from typing import Any

from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.cbook import CallbackRegistry

_build_ticks = Axis.get_major_ticks
_PARTS = ("tick1line", "tick2line", "gridline", "label1", "label2")


def install() -> None:
    Axis.get_major_ticks = _get_major_ticks  # type: ignore[method-assign,assignment]


def _get_major_ticks(axis: Any, numticks: int | None = None) -> Any:
    wanted = len(axis.get_majorticklocs()) if numticks is None else numticks
    built = len(axis.majorTicks) + 1
    if wanted > built and type(axis) in (XAxis, YAxis):
        model = _build_ticks(axis, built)[-1]
        axis.majorTicks += [_twin(model) for _ in range(wanted - built)]
    return _build_ticks(axis, wanted)


def _twin(artist: Any) -> Any:
    """A copy of a new tick or one of its parts, sharing nothing that matplotlib changes in place."""
    twin = object.__new__(type(artist))
    fields = vars(twin)
    fields.update(vars(artist))
    fields.update({part: _twin(fields[part]) for part in _PARTS if part in fields})
    twin._callbacks = CallbackRegistry(signals=["pchanged"])
    if "_fontproperties" in fields:
        twin._fontproperties = copy.copy(artist._fontproperties)
    return twin
