"""What a browser does for ipywidgets' `Output`: it keeps, and clears, its own part of a cell's output.

Progress bars, such as rich's in `pm.sample`, redraw themselves in one. Widgets tell us of their state by the
messages that they would send to a browser, so ipywidgets need not be installed.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import comm
from comm.base_comm import BaseComm

from grader.model.limits import Limits
from grader.runner.outputs import Outputs
from grader.values.messages import Output

_VIEW = "application/vnd.jupyter.widget-view+json"


@dataclass
class _Widget:
    area: Outputs | None  # only an `Output` has one
    children: list[str] = field(default_factory=list)
    assigned: list[Output] = field(default_factory=list)  # its `outputs`, as Python last set them
    displayed: bool = False
    changed: bool = False  # during this cell


class OutputsWithWidgets(Outputs):
    """Shows what an `Output` holds at the end of the cell, in the place where it was displayed."""

    def __init__(self, limits: Limits) -> None:
        self.widgets: dict[str, _Widget] = {}
        # By thread, or a bar that redraws in the background would take what the cell prints meanwhile.
        self.entered: dict[str, int] = {}
        super().__init__(limits)

    def install(self) -> None:
        outputs = self

        class Comm(BaseComm):
            # An `Output` says that it is entered only if a kernel is working on a request.
            kernel = SimpleNamespace(get_parent=lambda: {"header": {"msg_id": "cell"}})

            def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **__: Any) -> None:
                outputs.receive(self.comm_id, msg_type, data)

        comm.create_comm = Comm

    def receive(self, name: str, kind: str, data: Any) -> None:
        state = data.get("state") if isinstance(data, dict) else None
        if kind == "comm_close":
            self.widgets[name] = _Widget(Outputs(self.limits))  # it vanishes from the page
        if not isinstance(state, dict):
            return
        if kind == "comm_open":
            is_output = state.get("_model_name") == "OutputModel"
            self.widgets[name] = _Widget(Outputs(self.limits) if is_output else None)
        if (widget := self.widgets.get(name)) is None:
            return
        if isinstance(children := state.get("children"), list | tuple):
            widget.children = [str(child).removeprefix("IPY_MODEL_") for child in children]
        if widget.area and "outputs" in state:
            _assign(widget, widget.area, list(state["outputs"]))
        if widget.area and "msg_id" in state:
            self.entered.pop(name, None)
            if state["msg_id"]:
                self.entered[name] = threading.get_ident()

    def _capturing(self) -> Outputs | None:
        for name, thread in reversed(list(self.entered.items())):
            if thread == threading.get_ident():
                self.widgets[name].changed = True
                return self.widgets[name].area
        return None

    def clear(self, wait: bool = False) -> None:
        Outputs.clear(self._capturing() or self, wait)

    def write(self, stream: str, text: str) -> None:
        Outputs.write(self._capturing() or self, stream, text)

    def add(self, output: Output, display_id: str | None = None, update: bool = False) -> None:
        if update:
            for widget in list(self.widgets.values()):
                if widget.area and display_id in widget.area.displays:
                    widget.changed = True
                    return widget.area.add(output, display_id, update)
        # An error fails the cell, so it stays in view even if its widget is not.
        area = None if update or output["output_type"] == "error" else self._capturing()
        Outputs.add(area or self, output, display_id, update)

    def take(self) -> list[Output]:
        self.entered.clear()
        items = super().take()
        if not self.widgets:
            return items
        seen: set[str] = set()
        flat = list(self._flatten(items, seen))
        for name, widget in list(self.widgets.items()):
            # The cell that displayed it has been sent, so this one shows what it added.
            if widget.displayed and widget.changed:
                flat += self._contents(name, seen)
            widget.changed = False
        whole = Outputs(self.limits)  # the cell's limits hold for all its widgets together
        whole.cut = any(area.cut for name in seen if (area := self.widgets[name].area))
        for output in flat:
            _put(whole, output)
        return whole.take()

    def _flatten(self, items: list[Output], seen: set[str]) -> Iterator[Output]:
        for item in list(items):
            view = item.get("data", {}).get(_VIEW)
            name = str(view.get("model_id")) if isinstance(view, dict) else ""
            if name not in self.widgets or not self.widgets[name].area:
                yield item
            yield from self._contents(name, seen)

    def _contents(self, name: str, seen: set[str]) -> Iterator[Output]:
        if name in self.widgets and name not in seen:
            seen.add(name)
            widget = self.widgets[name]
            widget.displayed = True
            yield from self._flatten(widget.area.items if widget.area else [], seen)
            for child in widget.children:
                yield from self._contents(child, seen)


def _assign(widget: _Widget, area: Outputs, outputs: list[Output]) -> None:
    """`append_stdout` and its like set the whole list, which lacks what was captured here."""
    kept = len(widget.assigned)
    if outputs[:kept] != widget.assigned:
        area.clear()
        kept = 0
    for output in outputs[kept:]:
        _put(area, {"output_type": "display_data"} | output)
    widget.assigned, widget.changed = outputs, True


def _put(area: Outputs, output: Output) -> None:
    if output["output_type"] == "stream":
        area.write(output.get("name", "stdout"), "".join(output.get("text", "")))
    else:
        area.add(output)
