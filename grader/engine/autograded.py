"""A graded notebook as TAs see it."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any

from grader.markup.image_files import MAX_FILES, SavedImages, image_files, output_image_files
from grader.markup.plotly.outputs import PlotlyPictures
from grader.markup.sanitising import sanitise_attachments, sanitise_markdown, sanitise_outputs
from grader.model.lab import Notebook
from grader.submissions.notebooks import cell_node, write_cells
from grader.submissions.placement import Step


def wanted_images(
    steps: list[Step], outputs: Mapping[Step, list[Any]], shipped: Collection[str] = ()
) -> list[str]:
    """The files that the notebook's text and outputs show, for `graded_notebook`.

    A file that the lab ships needs no copy for each student, unless code may have drawn over it.
    """
    names = [name for step in steps if step.kind != "code" for name in image_files(step.source)]
    names += [name for shown in outputs.values() for each in shown for name in output_image_files(each)]
    code = "\n".join(step.visible_source for step in steps if step.kind == "code")
    return [name for name in dict.fromkeys(names) if name not in shipped or name in code][:MAX_FILES]


def graded_notebook(
    master: Notebook,
    steps: list[Step],
    outputs: Mapping[Step, list[Any]],
    images: Mapping[str, bytes] = MappingProxyType({}),
) -> bytes:
    """TAs open it in formgrader, so students' markup is sanitised.

    `images` are files of the notebook's folder, which go into the cells that show them.
    """
    counts = {step: count for count, step in enumerate((step for step in steps if step.kind == "code"), 1)}
    saved, pictures = SavedImages(images), PlotlyPictures()
    nodes = [
        _code(step, pictures.replace(outputs.get(step, [])), counts[step], saved)
        if step in counts
        else _text(step, saved)
        for step in steps
    ]
    return write_cells(master, nodes)


def _code(step: Step, outputs: list[Any], count: int, saved: SavedImages) -> dict[str, Any]:
    numbered = {"execution_count": count}
    clean = map(saved.embedded_in, sanitise_outputs(outputs))
    shown = [each | numbered if "execution_count" in each else each for each in clean]
    return cell_node("code", step.source, step.cell) | {"outputs": shown} | numbered


def _text(step: Step, saved: SavedImages) -> dict[str, Any]:
    attachments = (step.cell.attachments if step.cell else {}) | saved.attachments(step.source)
    if step.is_written:
        attachments |= sanitise_attachments(step.attachments)
        # Markdown even if it was raw: nbconvert copies a raw cell into the page as it is.
        node = cell_node("markdown", sanitise_markdown(step.source, attachments), step.cell)
    else:  # its text stays the master's, by which feedback knows it
        node = cell_node(step.kind, step.source, step.cell)
    return node | {"attachments": attachments} if attachments else node
