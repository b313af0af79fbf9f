"""Replace each Plotly figure among a notebook's outputs by a picture and a caption."""

import html
import json
import re
from typing import Any

from grader.markup.plotly.fields import label, part, parts

_TYPE = "application/vnd.plotly.v1+json"
# How `to_html`, and renderers such as "colab" and "notebook", hand a figure to Plotly's script.
_CALL = re.compile(r'Plotly\.newPlot\(\s*"[^"]{1,200}",\s*(?=\[)')
_COMMA = re.compile(r"\s*,\s*")
_MAX_PER_OUTPUT = 20
_MAX_LISTED = 10
# A simple figure costs three. A count, unlike a clock, gives the same pages on every run.
ALLOWANCE = 150


class PlotlyPictures:
    """One for each notebook, whose figures share the allowance."""

    def __init__(self) -> None:
        self.left = ALLOWANCE

    def replace(self, outputs: list[Any]) -> list[Any]:
        """The result still needs `sanitise_outputs`."""
        replaced = []
        for output in outputs:
            data = part(output, "data")
            markup = data.get("text/html")
            markup = markup if isinstance(markup, str) else ""
            if figures := [part(data, _TYPE)] if _TYPE in data else _figures_in(markup):
                rest = "" if _TYPE in data else markup
                replaced += [_display({"text/html": rest + "".join(map(self._shown, figures))})]
            elif not markup.lstrip().startswith("<script") or "window.PlotlyConfig" not in markup[:500]:
                replaced.append(output)  # anything but Plotly's own script
        return replaced

    def _shown(self, figure: dict[str, Any]) -> str:
        traces, picture = parts(figure, "data"), ""
        remarks = ["This Plotly figure is not drawn, because the notebook has too many."]
        if self.left > 0:
            from grader.markup.plotly.figures import draw  # only now, since it loads matplotlib

            drawn = draw(figure)
            self.left -= drawn.cost
            traces, remarks = drawn.left_out, ["This Plotly figure cannot be drawn here."]
            if drawn.png:
                picture = f'<img alt="Plotly figure" src="data:image/png;base64,{drawn.png}">'
                remarks = ["A still picture, redrawn from a Plotly figure. Its style and bins may differ."]
                remarks += ["Only some of its points are drawn."] * drawn.thinned
                remarks += ["Only its first frame is drawn."] * bool(figure.get("frames"))
        if not picture and (title := label(part(figure, "layout").get("title"))):
            remarks.append(f"Its title is “{title}”.")
        if traces:
            more = [f"{len(traces) - _MAX_LISTED} more"] * (len(traces) > _MAX_LISTED)
            remarks.append(f"Not drawn: {'; '.join([*map(_describe, traces[:_MAX_LISTED]), *more])}.")
        # The span keeps a dollar in a title from starting a formula.
        caption = html.escape(" ".join(remarks)).replace("$", "<span>$</span>")
        return f"<div>{picture}<p><small>{caption}</small></p></div>"


def _display(data: dict[str, str]) -> dict[str, Any]:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def _figures_in(markup: str) -> list[dict[str, Any]]:
    figures: list[dict[str, Any]] = []
    decoder, end = json.JSONDecoder(), 0
    while len(figures) < _MAX_PER_OUTPUT and (call := _CALL.search(markup, end)):
        try:
            data, end = decoder.raw_decode(markup, call.end())
            comma = _COMMA.match(markup, end)
            layout, end = decoder.raw_decode(markup, comma.end()) if comma else ({}, end)
        except (ValueError, RecursionError):
            break
        figures.append({"data": data, "layout": layout})
    return figures


def _describe(trace: dict[str, Any]) -> str:
    from grader.markup.plotly.arrays import extent

    name = label(trace.get("name"))
    sizes = [
        f"{key}: {text}" for key in ("x", "y", "z", "labels", "values") if (text := extent(trace.get(key)))
    ]
    kind = label(trace.get("type")) or "scatter"
    return kind + (f" “{name}”" if name else "") + (f" ({', '.join(sizes)})" if sizes else "")
