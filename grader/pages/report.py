"""One page on the whole class, for staff."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from grader.course.master import load_lab
from grader.course.settings import Course
from grader.gradebook.status import Standing, standings
from grader.gradebook.sync import sync_nbgrader
from grader.model.lab import Cell, Lab
from grader.model.results import CellKey
from grader.model.verdicts import Status
from grader.pages.templating import render
from grader.pages.titles import titles
from grader.util.files import write_atomically

BINS = 10
LOW_SHARE = 0.5  # of the points marked so far; below it, a student may need help
FEWEST_TO_CORRELATE = 5


@dataclass(frozen=True)
class Distribution:
    title: str
    most: float
    scores: list[float]

    @property
    def counts(self) -> list[int]:
        bins = Counter(min(max(int(BINS * score / self.most + 1e-9), 0), BINS - 1) for score in self.scores)
        return [bins[position] for position in range(BINS)]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)


@dataclass(frozen=True)
class Item:
    key: CellKey
    cell: Cell
    scored: int
    mean_share: float | None
    full_marks: int
    discrimination: float | None
    unmarked: bool  # only blank answers have a score so far, which says nothing of the question


def write_report(course: Course, lab_name: str) -> Path:
    lab = load_lab(course, lab_name)
    sync_nbgrader(course, lab.name)
    everyone = [standing.without_scores_in_doubt() for standing in standings(course, lab)]
    statuses = Counter(standing.status for standing in everyone)
    page = render(
        "report.html",
        lab=lab,
        everyone=everyone,
        statuses={status: statuses[status] for status in Status if statuses[status]},
        distributions=_distributions(lab, everyone),
        items=item_statistics(lab, everyone),
        titles=titles(lab),
        mistakes=_mistakes(everyone),
        attention=_attention(everyone),
        unmarked=[standing for standing in everyone if standing.status is Status.NEEDS_MARKING],
        struggling=sorted(filter(_is_low, everyone), key=lambda standing: _share(standing) or 0),
        share=_share,
    )
    path = course.root / "reports" / f"{lab.name}.html"
    write_atomically(path, page)
    return path


def _distributions(lab: Lab, everyone: list[Standing]) -> list[Distribution]:
    """Until the marking is done, the checks' points are all that the whole class has."""
    final = [standing.score for standing in everyone if standing.finished and standing.score is not None]
    checked = []
    for standing in everyone:
        scores = [scored.score for scored in standing.cells if scored.cell.is_automatic]
        if scores and None not in scores:
            checked.append(sum(score or 0 for score in scores))
    # The first to be finished are those who answered least, so a few final scores would mislead.
    found = [Distribution("Final scores", lab.max_score, final)] if 2 * len(final) > len(checked) else []
    if len(final) < len(checked):
        most = sum(cell.points or 0 for _, cell in lab.graded() if cell.is_automatic)
        found.append(Distribution("Points from automatic checks", most, checked))
    return [each for each in found if each.scores and each.most]


def item_statistics(lab: Lab, everyone: list[Standing]) -> list[Item]:
    """Discrimination correlates a question with the rest of the lab, so that it cannot agree with itself."""
    pairs: dict[CellKey, list[tuple[float, float | None]]] = defaultdict(list)
    for standing in everyone:
        earned, possible = _marked(standing)
        for scored in standing.cells:
            if scored.score is not None and scored.cell.points:
                others = possible - scored.cell.points
                rest = round((earned - scored.score) / others, 9) if others > 1e-9 else None
                pairs[scored.key].append((scored.score / scored.cell.points, rest))
    cells = [(scored.key, scored) for standing in everyone for scored in standing.cells]
    waiting = {key for key, scored in cells if scored.score is None and not scored.cell.is_automatic}
    unmarked = waiting - {key for key, scored in cells if scored.by_hand}
    items = []
    for notebook, cell in lab.graded():
        key = notebook.name, cell.grade_id
        shares = [share for share, _ in pairs[key]]
        mean = statistics.fmean(shares) if shares else None
        full = sum(share >= 1 for share in shares)
        items.append(Item(key, cell, len(shares), mean, full, _correlation(pairs[key]), key in unmarked))
    return items


def _correlation(pairs: list[tuple[float, float | None]]) -> float | None:
    own = [share for share, rest in pairs if rest is not None]
    others = [rest for _, rest in pairs if rest is not None]
    if len(own) < FEWEST_TO_CORRELATE or len(set(own)) == 1 or len(set(others)) == 1:
        return None
    return statistics.correlation(own, others)


def _marked(standing: Standing) -> tuple[float, float]:
    """The points earned and possible on the questions that have a score."""
    cells = [scored for scored in standing.cells if scored.score is not None]
    return sum(scored.score or 0 for scored in cells), sum(scored.cell.points or 0 for scored in cells)


def _share(standing: Standing) -> float | None:
    earned, possible = _marked(standing)
    return earned / possible if possible else None


def _is_low(standing: Standing) -> bool:
    share = _share(standing)
    return share is not None and share < LOW_SHARE


def _mistakes(everyone: list[Standing]) -> list[tuple[tuple[str, CellKey], list[Standing]]]:
    made = defaultdict(list)
    for standing in everyone:
        for scored in standing.cells:
            if scored.verdict and scored.verdict.mistake:
                made[scored.verdict.mistake, scored.key].append(standing)
    return sorted(made.items(), key=lambda entry: (-len(entry[1]), entry[0]))


def _attention(everyone: list[Standing]) -> list[Standing]:
    order = [Status.GRADER_ERROR, Status.UNREADABLE, Status.NEEDS_REVIEW, Status.MISSING]
    return [standing for status in order for standing in everyone if standing.status is status]
