"""What students can read in a release, a cell or a file at a time."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from grader.course.master import place
from grader.course.settings import CONFIG_FILE, Course
from grader.model.lab import Cell, Lab
from grader.util import archives
from grader.util.errors import UserError

_ZIP_BYTES, _ZIP_FILES = 100 << 20, 10_000  # a larger zip is data
_STUB = re.compile(
    r"(?:^|#|//)[^\w\n]{0,40}"
    r"(?:(?:\w+ ){0,2}your (?:code|answer|solution)|raise NotImplementedError|TODO\b|FIXME\b)",
    re.IGNORECASE | re.MULTILINE,
)
_EMPTY_LINE = re.compile(r"(?:[\w, ]+= *|return *)?(?:pass|\.\.\.|None|_+)?|[\W_]*")


@dataclass(frozen=True)
class Leak:
    text: str
    discloses: bool  # it stops the release; the rest are warnings


@dataclass(frozen=True, eq=False)
class Text:
    where: str  # for messages
    path: str  # within the release, and on into a zip
    content: str
    cell: Cell | None = None  # where it is one of the lab's own

    @cached_property
    def packed(self) -> str:
        return packed(self.content)


def packed(text: str) -> str:
    return "".join(text.split())


def asks_for_an_answer(text: str) -> bool:
    return bool(_STUB.search(text))


def is_filler(line: str) -> bool:
    """Nothing, or what stands where an answer will go."""
    return bool(_STUB.match(line) or _EMPTY_LINE.fullmatch(re.sub(r"(?<=\S) +#.*", "", line).strip()))


def how_to_hand_out(lab: Lab, path: str) -> str:
    setting = f"c.Grader.hand_out = {json.dumps({lab.name: [path]}, ensure_ascii=False)}"
    return f"Move it out of the folder or, if students should have it, set {setting} in {CONFIG_FILE}."


def is_handed_out(course: Course, lab: Lab, path: str) -> bool:
    """The author has said that students are meant to have this file, or the folder or zip that holds it."""
    patterns = [each.rstrip("/") for each in course.settings.hand_out.get(lab.name, [])]
    return any(
        f"{path}/".startswith(f"{each}/") or fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*")
        for each in patterns
    )


def readable_texts(course: Course, lab: Lab, files: dict[str, bytes]) -> Iterator[Text]:
    own = {f"{notebook.name}.ipynb": notebook for notebook in lab.notebooks}
    for name, content in files.items():
        if notebook := own.get(name):
            sources = _cell_sources(content.decode())
            # The course's own preprocessors may add or drop cells, and then only the release has numbers.
            cells = notebook.cells if len(notebook.cells) == len(sources) else [None] * len(sources)
            if any(each.is_answer for each in notebook.cells) or not is_handed_out(course, lab, name):
                for index, (cell, source) in enumerate(zip(cells, sources, strict=True)):
                    where = notebook.places[index] if cell else place(f"the released {name}", index)
                    yield Text(where, name, source, cell)
        elif name in lab.files or not _is_visible_check(lab, name):
            for path, member in _unpacked(name, content):
                if not is_handed_out(course, lab, path):
                    yield Text(path, path, _readable(path, member))


def _is_visible_check(lab: Lab, name: str) -> bool:
    """Our copy for `otter check` says no more than its cell does."""
    return name.startswith("tests/") and any(name.endswith(f"/{grade_id}.py") for _, grade_id in lab.keys)


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    is_zip = name.lower().endswith(".zip")
    yield name, b"" if is_zip else content
    if is_zip:
        with suppress(UserError):
            for path, _, member in archives.members(content, _ZIP_BYTES, _ZIP_FILES):
                yield f"{name}/{path}", member


def _readable(path: str, content: bytes) -> str:
    text = content.decode("utf-8-sig", errors="replace")
    if path.lower().endswith((".html", ".htm")):
        return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text))
    if text.lstrip().startswith("{") and '"cells"' in text:  # a notebook, whatever it is called
        try:
            return "\n".join(_cell_sources(text))
        except (ValueError, LookupError, TypeError):
            return text.replace("\\n", "\n").replace('\\"', '"')
    return text


def _cell_sources(notebook: str) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]
