"""Random labs get the same scores and outputs here as in a real kernel under stock nbgrader.

Each seed is a lab with ten students. For a long run:

    LAB_SEEDS=0:180 pytest tests/engine/test_against_nbgrader.py
"""

import os
import re
import shutil
from collections import Counter

import nbformat
import pytest
import stock
from courses import Classroom, gradebook_rows
from kernel_server import forked_kernels
from nbgrader.utils import determine_grade, setenv
from random_labs import BEGIN, END, grade_id, write_course

from grader.model.notes import NoteKind

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Object of type .* not in session")]
SEEDS = [
    seed
    for first, _, stop in (each.partition(":") for each in os.environ.get("LAB_SEEDS", "0:2").split(","))
    for seed in range(int(first), int(stop or int(first) + 1))
]
VARYING = [
    (r"\x1b\[[\d;]*m|\r(?=\n)", ""),  # a kernel runs programs in a terminal
    (r"(CPU times|Wall time|TimeitResult ): .*", r"\1"),
    (
        r"stderr: .*UserWarning: To exit: .*\n.*\n$",
        "",
    ),  # shown once, or again if the warnings' filters changed
    (r" at 0x[0-9a-fA-F]+", ""),
    (r"\S*ipykernel_\d+/\d+\.py|<ipython-input-\d+-\w+>", "<cell>"),
]
# A kernel writes these to stderr, besides the error itself.
ERROR_REPORTS = re.compile(
    r"^UsageError: .*\n|^  \+ Exception Group Traceback.*\n(?: +[|+].*\n)*", re.MULTILINE
)

# It comes whenever the garbage collector runs.
UNAWAITED = re.compile(
    r"^.*RuntimeWarning: coroutine .* never awaited\n(?:  .*\n)?RuntimeWarning: Enable trace.*\n",
    re.MULTILINE,
)


@pytest.fixture(scope="module", autouse=True)
def kernels(tmp_path_factory):
    with setenv(IPYTHONDIR=str(tmp_path_factory.mktemp("ipython"))), forked_kernels():
        yield


def shown(cell):
    """Each stream is joined and kept apart, since a kernel sends them when it likes."""
    streams, others = {"stdout": "", "stderr": ""}, []
    for output in cell.outputs:
        if output.output_type == "stream":
            streams[output.name] += output.text
        elif output.output_type == "error":
            # nbgrader adds a nameless error after a `__repr__` that raises.
            others += [f"error: {output.ename}"] * (output.ename != "NoneType")
        else:
            others.append(f"{output.output_type}: {output.data.get('text/plain')}")
    streams["stderr"] = UNAWAITED.sub("", ERROR_REPORTS.sub("", streams["stderr"]))
    texts = [f"{name}: {text}" for name, text in streams.items() if text] + others
    for pattern, replacement in VARYING:
        texts = [re.sub(pattern, replacement, text) for text in texts]
    return list(filter(None, texts))


def expected_score(cell, stock_score):
    """nbgrader's score, but for the documented differences."""
    kept = [each for each in cell.outputs if not is_answers_stderr(each) and each.get("ename") != "NoneType"]
    results = [each.data["text/plain"] for each in kept if each.output_type == "execute_result"]
    if results[-1:] in (["False"], ["-1"]):
        return 0
    return (
        stock_score
        if kept == cell.outputs
        else determine_grade(nbformat.from_dict(cell | {"outputs": kept}))[0]
    )


def is_answers_stderr(output):
    return output.get("name") == "stderr" and all(
        "noise" in line for line in UNAWAITED.sub("", output.text).splitlines() if line
    )


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def without_hidden_work(course, student):
    """By notebook, the code cells as a kernel leaves them when no hidden test runs."""
    folder = shutil.copytree(course / "submitted" / student / "lab", course / "visible" / student)
    cells = {}
    for path in sorted(folder.glob("*.ipynb")):
        notebook = nbformat.read(path, 4)
        whole = nbformat.read(course / "autograded" / student / "lab" / path.name, 4)
        for cell, original in zip(notebook.cells, whole.cells, strict=True):
            if END in original.source and not cell.source.strip():
                cell.source = "# hidden"  # it keeps its place in the history
        cells[path.stem] = [
            cell for cell in stock.execute(notebook, folder).cells if cell.cell_type == "code"
        ]
    return cells


def output_differences(ours, theirs):
    tests_differ = any("ast_node_interactivity" in cell.source for cell in ours)
    return [
        f"{cell.source!r} shows {shown(cell)}, not {shown(other)}"
        for cell, other in zip(ours, theirs, strict=True)
        if BEGIN not in cell.source and shown(cell) != shown(other)
        if not (tests_differ and cell.metadata.get("nbgrader", {}).get("grade"))
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_scores_and_outputs_are_nbgraders(seed, tmp_path):
    theirs, ours = tmp_path / "stock", tmp_path / "ours"
    write_course(seed, theirs)
    shutil.copytree(theirs, ours)
    stock.autograde(theirs)
    stock_scores = {row[:3]: row[3] for row in gradebook_rows(theirs)}
    differences, seen = [], Counter()
    for student, standing in Classroom(ours).grade(jobs=1).items():
        assert not any(note.kind is NoteKind.GRADING_FAILED for note in standing.notes), (
            student,
            standing.notes,
        )
        scores, visible = {each.key: each.score for each in standing.cells}, None
        for path in sorted(theirs.glob(f"autograded/{student}/lab/*.ipynb")):
            cells, our_cells = code_cells(path), code_cells(ours / path.relative_to(theirs))
            found = output_differences(our_cells, cells)
            if found:  # which is right only if hidden tests are the cause
                visible = visible or without_hidden_work(theirs, student)
                found = output_differences(our_cells, visible[path.stem])
            for cell in cells:
                if (key := (path.stem, grade_id(cell))) in scores:
                    expected = expected_score(cell, stock_scores[student, *key])
                    seen["passes" if expected == cell.metadata.nbgrader.points else "failures"] += 1
                    if scores[key] != pytest.approx(expected):
                        found.append(f"{key[1]} scores {scores[key]}, not {expected}")
            differences += [f"{student}/{path.stem}: {each}" for each in found]
            seen.update(
                notebooks=1, outputs=sum(len(cell.outputs) for cell in cells if BEGIN not in cell.source)
            )
    print(f"seed {seed}: {dict(seen)}")
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)
    assert seen["passes"] and seen["outputs"] and (seen["failures"] or "LAB_SEEDS" in os.environ), seen
