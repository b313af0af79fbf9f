"""Find the lines that head a book's chapters, and tell them from contents tables, lists and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median_low

from rapidfuzz import fuzz, process

from grader.authoring.corpus.numerals import DIGITS, ROMAN, SPELLED, value

_LONGEST_HEADING = 200
_LONGEST_CONTENTS = 300  # entries
_CHAPTER_WORDS = "chapter|chap\\.|stave|canto|kapitel|chapitre|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава"
_NUMBER = rf"(?P<number>{DIGITS}|(?i:{ROMAN})|{SPELLED})"
# A sentence that begins "Chapter 3 was" goes on in lower case, which a title does not.
_TITLE_OR_END = r"(?:$|\s*[-.:)\u2013\u2014]|\s+(?![a-z]))"
_CHAPTER = re.compile(rf"(?i:(?:{_CHAPTER_WORDS})\s*(?:the\s+)?){_NUMBER}{_TITLE_OR_END}")
_SECTION = re.compile(
    rf"(?i:(?:letter|lecture|lesson|section|part|book)\s+(?:the\s+)?){_NUMBER}{_TITLE_OR_END}"
)
_NUMBER_AND_TITLE = re.compile(
    rf"(?P<number>{DIGITS}|{ROMAN}(?=\s*[-.:)\u2013\u2014]|\s\s))[-.:)\u2013\u2014\s]+(?![a-z])\W?\w"
)
_NUMBER_ALONE = re.compile(rf"[-\[(~\s]*(?P<number>{DIGITS}|{ROMAN}|{SPELLED})[-\]).:~\s]*$")
CONTENTS = re.compile(r"(?:(?:table|list) of )?(?:contents|chapters)\W*$", re.IGNORECASE)
SIDE_MATTER = re.compile(
    r"(?:(?:table|list) of )?(?:contents|chapters|illustrations)\W*$"
    r"|(?:the end|finis|preface|foreword|introduction|dedication|index|glossary|bibliography"
    r"|(?:foot|end)?notes|acknowledge?ments|about the author|appendix(?: \w{1,4})?|author.s note)\W*$"
    r"|\W*transcriber.?s.? notes?\b",
    re.IGNORECASE,
)
BOOKEND = re.compile(r"(?:prologue|epilogue)(?:\W*$|\s*[-.:\u2013\u2014])", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    line: int
    number: int = 0


class Pages:
    """A book's lines."""

    def __init__(self, text: str) -> None:
        self.lines = text.splitlines()
        # Without indentation or Markdown's marks; empty where the line is too long for a heading.
        self.bare = [
            bare if len(bare := line.strip().strip("#*_= \t")) <= _LONGEST_HEADING else ""
            for line in self.lines
        ]
        self._words_before = [0, *accumulate(len(line.split()) for line in self.lines)]
        self._spaced = sum(not line.strip() for line in self.lines) > len(self.lines) / 50

    def words(self, start: int, stop: int) -> int:
        return self._words_before[stop] - self._words_before[start]

    def opens_paragraph(self, line: int) -> bool:
        before = self.lines[line - 1].strip() if line else ""
        return not self._spaced or not any(map(str.isalpha, before))

    def sizes(self, headings: list[Heading]) -> list[int]:
        """The words under each heading."""
        starts = [*(heading.line for heading in headings), len(self.lines)]
        return [self.words(start + 1, stop) for start, stop in pairwise(starts)]


def by_pattern(pages: Pages, pattern: re.Pattern[str]) -> list[Heading]:
    matching = (
        i for i, line in enumerate(pages.lines) if pattern.search(line) or pattern.search(line.strip())
    )
    return _without_lists(pages, list(map(Heading, matching)))


def by_usual_styles(pages: Pages) -> list[Heading]:
    """The first style whose chapters make up the book, or else the one that comes nearest."""
    best: tuple[float, list[Heading]] = 0.02, []
    for headings in _styles(pages):
        if headings:
            share = median_low(pages.sizes(headings)) * len(headings) / pages.words(0, len(pages.lines))
            if share > 0.2:
                return headings
            best = max(best, (share, headings), key=lambda entry: entry[0])
    return best[1]


def _styles(pages: Pages) -> Iterator[list[Heading]]:
    yield _named(pages, _CHAPTER)
    yield _counting(pages, _NUMBER_AND_TITLE)
    yield _from_contents(pages)
    yield _counting(pages, _NUMBER_ALONE)
    yield _named(pages, _SECTION)
    yield _markdown(pages)


def _numbered(pages: Pages, style: re.Pattern[str]) -> list[Heading]:
    matches = ((line, style.match(bare)) for line, bare in enumerate(pages.bare))
    return _without_lists(pages, [Heading(line, value(match["number"])) for line, match in matches if match])


def _named(pages: Pages, style: re.Pattern[str]) -> list[Heading]:
    kept: list[Heading] = []
    for heading in _numbered(pages, style):
        text = pages.bare[heading.line]
        previous = kept[-1] if kept else Heading(0)
        running_head = heading.number == previous.number and _alike(text, pages.bare[previous.line])
        # A sentence can wrap just before the word "chapter", but hardly with the very number that is due.
        due = heading.number == previous.number + 1 and not text[0].islower()
        if not (kept and running_head) and (due or pages.opens_paragraph(heading.line)):
            kept.append(heading)
    return kept


def _counting(pages: Pages, style: re.Pattern[str]) -> list[Heading]:
    """Many lines start with a number, so take the longest chain that counts up, afresh in each volume."""
    candidates = [heading for heading in _numbered(pages, style) if pages.opens_paragraph(heading.line)]
    length: dict[Heading | None, float] = {None: 0}
    before: dict[Heading, Heading | None] = {}
    ending: dict[int, Heading] = {}  # the last heading of the longest chain that ends in each number
    last = None
    for heading in candidates:
        # A misprinted heading may be missing. A fresh start has to make up for its cost.
        options = [
            (length[ending[n]] + 1, ending.get(n))
            for n in (heading.number - 1, heading.number - 2)
            if n in ending
        ]
        if heading.number == 1:
            options += [(1, None), (length[last] - 0.5, last)]
        if options:
            length[heading], before[heading] = max(options, key=lambda option: option[0])
            if length[heading] > length[ending.get(heading.number)]:
                ending[heading.number] = heading
            last = max(last, heading, key=length.__getitem__)
    chain = []
    while last:
        chain.append(last)
        last = before[last]
    return chain[::-1] if len(chain) > 1 else []


def _without_lists(pages: Pages, headings: list[Heading]) -> list[Heading]:
    """Drop runs of lines with next to no text between them: contents tables and numbered lists."""
    sizes = pages.sizes(headings)
    ranked = sorted(sizes)
    half = sum(sizes) / 2
    typical = next((size for size, total in zip(ranked, accumulate(ranked), strict=True) if total >= half), 0)
    near = min(0.1 * typical, 150)  # room for a synopsis
    runs: list[list[Heading]] = []
    for heading, gap in zip(headings, [near + 1, *sizes], strict=False):
        if gap > near or _starts_again(pages, runs[-1], heading):
            runs.append([])
        runs[-1].append(heading)
    return [heading for run in runs if not _is_list(pages, run) for heading in run]


def _starts_again(pages: Pages, run: list[Heading], heading: Heading) -> bool:
    """The first chapter may follow the table's last entry at once, and any chapter a list's last item."""
    if heading.number:
        return heading.number != run[-1].number + 1
    return len(run) > 1 and _alike(pages.bare[heading.line], pages.bare[run[0].line], numbers=True)


def _is_list(pages: Pages, run: list[Heading]) -> bool:
    """A few headings close together in mid-book may just be very short chapters."""
    if run[0].number > 1:
        return len(run) > 4
    return len(run) > 2 or (len(run) == 2 and run[0].number == 1 and pages.sizes(run)[0] == 0)


def _from_contents(pages: Pages) -> list[Heading]:
    """Headings with no number: the lines that repeat the contents table's titles, in its order."""
    titles, start = _contents(pages)
    lines = {
        line: title
        for line in range(start, len(pages.lines))
        if pages.opens_paragraph(line) and (title := _title(pages.bare[line]))
    }
    headings = []
    for title in titles:
        matches = process.extract_iter(title, lines, scorer=fuzz.ratio, score_cutoff=88)
        found = next((int(line) for _, _, line in matches if int(line) >= start), None)
        if found is not None:
            headings.append(Heading(found))
            start = found + 1
    return headings if len(headings) >= max(2, len(titles) / 2) else []


def _contents(pages: Pages) -> tuple[list[str], int]:
    """The titles that the table lists, and the line where it ends."""
    top = next((line for line, bare in enumerate(pages.bare) if CONTENTS.match(bare)), len(pages.lines))
    entries: list[str] = []
    end = top + 1
    for line in range(top + 1, len(pages.lines)):
        title = _title(pages.bare[line])
        too_far = entries and line - end > 2
        is_prose = pages.words(line, line + 1) > 30
        if too_far or is_prose or title in entries or len(entries) > _LONGEST_CONTENTS:
            break
        if title:
            entries.append(title)
            end = line + 1
    return [title for title in entries if not SIDE_MATTER.match(title) and not BOOKEND.match(title)], end


def _title(line: str) -> str:
    """The words alone, without case, chapter number or page number."""
    if numbered := _CHAPTER.match(line) or _NUMBER_AND_TITLE.match(line):
        line = line[numbered.end("number") :]
    return " ".join(re.findall(r"[^\W\d_]+", line.casefold()))


def _alike(first: str, second: str, numbers: bool = False) -> bool:
    """One line is the other, or begins it."""
    word = r"\w+" if numbers else r"[^\W\d]+"
    shorter, longer = sorted((re.findall(word, line.casefold()) for line in (first, second)), key=len)
    return longer[: len(shorter)] == shorter


def _markdown(pages: Pages) -> list[Heading]:
    """The highest level that occurs more than once."""
    levels = {
        line: len(marks[1])
        for line, text in enumerate(pages.lines)
        if (marks := re.match(r"(#{1,6}) +\S", text))
        and not (SIDE_MATTER.match(pages.bare[line]) or BOOKEND.match(pages.bare[line]))
    }
    top = min((level for level, count in Counter(levels.values()).items() if count > 1), default=0)
    return [Heading(line) for line, level in levels.items() if level == top]
