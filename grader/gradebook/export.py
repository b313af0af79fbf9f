"""A lab's scores as a table."""

from collections import Counter

from grader.gradebook.status import Standing
from grader.model.lab import Lab

_COLUMNS = ("student", "status", "score", "max_score")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def score_table(lab: Lab, standings: list[Standing]) -> list[list[str]]:
    """What was not decided, or is in doubt, is empty, never 0."""
    cells = [(notebook.name, cell.grade_id) for notebook, cell in lab.graded()]
    uses = Counter([*_COLUMNS, *(grade_id for _, grade_id in cells)])
    titles = [grade_id if uses[grade_id] == 1 else f"{notebook}/{grade_id}" for notebook, grade_id in cells]
    rows = [[*_COLUMNS, *map(_as_text, titles)]]
    for standing in map(Standing.without_scores_in_doubt, standings):
        scores = {each.key: each.score for each in standing.cells}
        figures = [standing.score, standing.max_score, *map(scores.get, cells)]
        rows.append([_as_text(standing.student), standing.status, *map(number, figures)])
    return rows


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.6f}".rstrip("0").rstrip(".")


def attention(standing: Standing) -> str:
    """The status, with the notes that explain it."""
    notes = [note for note in standing.notes if note.review] or standing.notes
    return ": ".join(filter(None, [standing.status, " ".join(note.text for note in notes)]))


def _as_text(text: str) -> str:
    """A spreadsheet runs a cell that looks like a formula, unless it begins with an apostrophe."""
    return (
        f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
    )
