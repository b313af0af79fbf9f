"""Sample answers: samples/LAB/ANSWER.py, split by marks such as `# %% wrong: off by one`."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from importlib.util import decode_source
from pathlib import Path

from grader.analysis.names import names_in
from grader.util.errors import UserError

MAX_BYTES = 1 << 20
# `# %%time` is no mark, but a cell magic that is commented out.
_MARK = re.compile(r"#\s*%%(?:\W|$|\w+\s*:|right|wrong|mistake|equivalent|helper)", re.IGNORECASE)


class Kind(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    MISTAKE = "mistake"  # wrong, and the check must name it
    EQUIVALENT = "equivalent"  # no answer, but lines of mutants that are right all the same
    HELPER = "helper"  # no answer, but code that the file's samples share


@dataclass(frozen=True)
class Sample:
    kind: Kind
    label: str
    source: str

    @property
    def mistake(self) -> str:
        """The name that the check must give it. Words after a semicolon only tell samples apart."""
        return self.label.partition(";")[0].strip() if self.kind is Kind.MISTAKE else ""


def read_samples(path: Path) -> list[Sample]:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path}: a file of sample answers may hold 1 MB at most. Move data out of it.")
    try:
        text = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise UserError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from error
    return parse_samples(text, path)


def parse_samples(text: str, path: Path) -> list[Sample]:
    sections: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if _MARK.match(line.strip()):
            sections.append((number, line.partition("%%")[2], []))
        elif sections:
            sections[-1][2].append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise UserError(
                f"{path}, line {number}: this code belongs to no sample. "
                "Put it below a mark, such as `# %% right: by a loop`."
            )
    found = [_sample(f"{path}, line {number}", mark, lines) for number, mark, lines in sections]
    helpers = [each.source for each in found if each.kind is Kind.HELPER]
    return [_with_helpers(each, helpers) for each in found if each.kind is not Kind.HELPER]


def _with_helpers(sample: Sample, helpers: list[str]) -> Sample:
    """Put above it the helpers that it uses, so that it is a whole answer cell."""
    if sample.kind is Kind.EQUIVALENT:
        return sample
    source = sample.source
    for helper in reversed(helpers):  # a helper may use an earlier one
        names = names_in(source)
        if names_in(helper).binds & (names.reads - names.binds):
            source = f"{helper}\n\n\n{source}"
    return replace(sample, source=source)


def _sample(place: str, mark: str, lines: list[str]) -> Sample:
    word, _, label = (" ".join(part.split()) for part in mark.partition(":"))
    if word.lower() not in tuple(Kind):
        raise UserError(
            f"{place}: a mark reads `# %% KIND: words`. Use one of these kinds: {', '.join(Kind)}."
        )
    sample = Sample(Kind(word.lower()), label, "\n".join(lines).rstrip().lstrip("\n"))
    if sample.kind is Kind.MISTAKE and not sample.mistake:
        raise UserError(f"{place}: this mistake has no name. Give the name of its Mistake after the colon.")
    if sample.kind is Kind.EQUIVALENT and not label:
        raise UserError(f"{place}: these mutants have no reason. Say after the colon why they are right.")
    if not sample.source:
        raise UserError(f"{place}: there is no code below this mark. Add it, or remove the mark.")
    return sample
