"""What to call each graded cell on a page, and where its answer is."""

import re
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from grader.analysis.dependencies import answers_behind
from grader.markup.rendering import markdown_html
from grader.model.lab import Lab
from grader.model.results import CellKey

# A heading, or a bold label that opens a paragraph, as in "**Exercise 2 (3 points).** Write ...".
_HEADING = re.compile(
    r"^#{1,6} +(.+)|^\*\*((?:Exercise|Question|Problem|Task) +\d.*?)[.:]?\*\*", re.MULTILINE | re.IGNORECASE
)
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_POINTS = re.compile(r"\([\d.]+ (?:points?|marks?|pts?)\)\s*$")
_OUTER_TAGS = re.compile(r"</?(?:h1|a)\b[^>]*>")


@dataclass(frozen=True)
class Title:
    text: Markup  # the heading or label above the cell; empty where there is none
    answer: str  # grade_id of the cell to look at: the answer that a check is about, or the cell itself


@lru_cache(maxsize=1)
def titles(lab: Lab) -> dict[CellKey, Title]:
    found = {}
    for notebook in lab.notebooks:
        heading = ""
        for cell in notebook.cells:
            if cell.kind == "markdown" and not cell.is_answer:
                heading = [heading, *map("".join, _HEADING.findall(_FENCED.sub("", cell.released)))][-1]
            if cell.points is not None:
                words = [notebook.name if len(lab.notebooks) > 1 else "", _POINTS.sub("", heading)]
                text = _OUTER_TAGS.sub("", markdown_html("# " + ": ".join(filter(None, words)))).strip()
                answers = answers_behind(notebook, cell) if cell.is_automatic else []
                found[notebook.name, cell.grade_id] = Title(Markup(text), [cell, *answers][-1].grade_id)
    return found
