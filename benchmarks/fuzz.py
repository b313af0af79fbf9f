"""Coverage-guided fuzzing of what reads students' bytes. It needs atheris (`pip install atheris`).

python -m benchmarks.fuzz decoder|matcher SECONDS
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["grader"]):
    import numpy as np

    from grader.course.master import load_lab
    from grader.course.settings import Course
    from grader.submissions.matching import Match
    from grader.submissions.notebooks import read_cells
    from grader.submissions.repair import repair
    from grader.submissions.submission import Submission
    from grader.util.errors import Unreadable
    from grader.values import BadMessage, Function, Opaque, Table, decode, encode
    from grader.values.arrays import LabelledArray

LAB = load_lab(Course.open(Path(__file__).parents[1]), "posterior")
MASTER = LAB.notebooks[0]
KEY = Submission.answer_key(LAB).notebooks[MASTER.name]
LABELS = sorted(cell.grade_id for cell in MASTER.cells if cell.grade_id)
MESSAGES = [
    {"value": [np.eye(2), (1, 2.5, 1j), {3}, None, Opaque("x"), Function(0)]},
    Table({"a": np.arange(2), "b": ["x", "y"]}, [0, 1]),
    LabelledArray(np.zeros((2, 3)), ["chain", "draw"], {"chain": ([0, 1], ["chain"])}, "mu"),
]


def decoder(data: bytes) -> None:
    # Also with a correct length in front, which random bytes would seldom have.
    header, _, arrays = data[4:].partition(b"\0")
    for message in (data, len(header).to_bytes(4, "little") + header + arrays):
        with suppress(BadMessage):
            encode(decode(message))


def matcher(data: bytes) -> None:
    """The bytes as a file, and then as a list of edits to the answer key."""
    source, cells = atheris.FuzzedDataProvider(data), json.loads(KEY)["cells"]
    while cells and source.remaining_bytes():
        cell, place = source.PickValueInList(cells), source.ConsumeIntInRange(0, len(cells) - 1)
        match source.ConsumeIntInRange(0, 6):
            case 0:
                del cells[place]
            case 1:
                cells.insert(place, dict(cell))
            case 2:
                cells.insert(source.ConsumeIntInRange(0, len(cells)), cells.pop(place))
            case 3:
                cell["cell_type"] = source.PickValueInList(["code", "markdown", "raw", None])
            case 4:
                cell["source"] = cell["source"][: source.ConsumeIntInRange(0, 300)] + source.ConsumeUnicode(
                    20
                )
            case 5:
                cell |= {key: cells[place][key] for key in ("metadata", "id")}
            case 6:
                for each in cells[place:]:
                    each |= {"metadata": {}, "id": None}
    for content in (data, json.dumps({"cells": cells}).encode()):
        with suppress(Unreadable):
            match = Match(read_cells("lab.ipynb", content), MASTER)
            assert 0 <= match.similarity() <= 1
            assert (
                sorted(step.cell.grade_id for step in repair(match).steps if step.cell and step.cell.grade_id)
                == LABELS
            )


def main(target: str, seconds: str) -> None:
    corpus = Path(tempfile.mkdtemp(prefix="fuzz-"))
    seeds = (
        map(encode, MESSAGES) if target == "decoder" else [b'{"cells":[{"cell_type":"code","source":["x"]}]}']
    )
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    caps = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=1024", f"-artifact_prefix={corpus}/"]
    atheris.Setup(
        [sys.argv[0], str(corpus), "-seed=1", *caps], {"decoder": decoder, "matcher": matcher}[target]
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
