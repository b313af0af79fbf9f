"""A cell's outputs, gathered in nbformat's shapes and capped as they arrive."""

import base64
import inspect
import io
import json
import os
from typing import Any

from grader.model.limits import MB, Limits
from grader.runner import stderr
from grader.values.messages import Output

CUT = "\n[The rest of this cell's output was over the limit and is left out.]\n"
_MAX_OUTPUTS = 1000


class Outputs:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.owner = os.getpid()
        self.clear()

    def clear(self, wait: bool = False) -> None:
        self.clear_on_next = wait
        if not wait:
            self.items: list[Output] = []
            self.displays: dict[str, Output] = {}
            self.text_left = self.limits.text_kb * 1024
            self.bytes_left = self.limits.output_mb * MB
            self.cut = False

    def write(self, stream: str, text: str) -> None:
        if self.clear_on_next:
            self.clear()
        kept = text[: self.text_left]
        self.cut |= len(kept) < len(text)
        self.text_left -= len(kept)
        if kept and self.items and self.items[-1].get("name") == stream:
            self.items[-1]["text"].append(kept)
        elif kept:
            self._append({"output_type": "stream", "name": stream, "text": [kept]})

    def add(self, output: Output, display_id: str | None = None, update: bool = False) -> None:
        if self.clear_on_next:
            self.clear()
        if "text/plain" in output.get("data", {}):
            output["data"]["text/plain"] = str(output["data"]["text/plain"])[: self.limits.text_kb * 1024]
        text = json.dumps(output, default=_as_text, skipkeys=True)
        if len(text) > self.bytes_left:
            self.cut = True
        elif update:
            self.displays.get(display_id or "", {}).update(json.loads(text))
        else:
            self.bytes_left -= len(text)
            self._append(json.loads(text))
            if display_id:
                self.displays[display_id] = self.items[-1]

    def _append(self, output: Output) -> None:
        if len(self.items) < _MAX_OUTPUTS or output["output_type"] == "error":
            self.items.append(output)
        else:
            self.cut = True

    def take(self) -> list[Output]:
        items = self.items
        if self.cut:
            items.append({"output_type": "stream", "name": "stdout", "text": [CUT]})
        self.clear()
        return [item | {"text": "".join(item["text"])} if "text" in item else item for item in items]


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


class Stream(io.TextIOBase):
    """sys.stdout or sys.stderr."""

    encoding = "UTF-8"

    def __init__(self, outputs: Outputs, name: str, descriptor: int) -> None:
        self.outputs, self.name, self.descriptor = outputs, name, descriptor

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self.name == "stderr" and text:
            stderr.note_write(inspect.currentframe())
        if os.getpid() == self.outputs.owner:
            self.outputs.write(self.name, text)
        else:  # a process that the notebook forked
            os.write(self.descriptor, text.encode(errors="replace"))
        return len(text)

    def fileno(self) -> int:
        return self.descriptor

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open, or one cell could make every later print fail."""
