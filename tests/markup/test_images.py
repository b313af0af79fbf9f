import base64
import json

import nbformat
import pytest
from courses import Paper, plain_cells, prose, text, write_master
from downloads import zipped
from markups import IMAGE_FILES, IMAGE_MARKDOWN, PNG, display
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from grader.engine.autograded import graded_notebook, wanted_images
from grader.markup.image_files import FolderImages, image_files
from grader.markup.images import MAX_EMBEDDED_BYTES
from grader.markup.rendering import markdown_html
from grader.markup.sanitising import sanitise_markdown
from grader.pages.feedback import write_feedback
from grader.pages.shown import shown_cells

PICTURE = base64.b64decode(PNG)
SHOWN = f'src="data:image/png;base64,{PNG}"'
ATTACHMENTS = {name: {"image/png": PNG} for name in ("a.png", "page 1.png")}


@pytest.fixture
def folder(tmp_path):
    for name in [*IMAGE_FILES, "../secret.png"]:
        path = tmp_path / "own" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(PICTURE)
    (tmp_path / "own/link.png").symlink_to(tmp_path / "secret.png")
    (tmp_path / "own/up").symlink_to(tmp_path)
    return tmp_path / "own"


@pytest.mark.parametrize("source", IMAGE_MARKDOWN)
def test_an_image_is_shown(folder, source):
    stored = sanitise_markdown(source, ATTACHMENTS)
    assert FolderImages(folder).embedded_in(markdown_html(stored, ATTACHMENTS)).count(SHOWN) == 1
    if "attachment:" in source:  # also by stock formgrader
        assert SHOWN in MarkdownWithMath(IPythonRenderer(escape=False, attachments=ATTACHMENTS)).render(
            stored
        )


@pytest.mark.parametrize(
    "address",
    [
        "../secret.png",
        "%2e%2e%2fsecret.png",
        r"figs\..\..\secret.png",
        "/secret.png",
        "//example.org/a.png",
        r"\\example.org\a.png",
        "https://example.org/a.png",
        "https%3A//example.org/a.png",
        "file:///secret.png",
        r"C:\secret.png",
        "a%00.png",
        "attachment:gone.png",
    ],
)
def test_an_address_outside_the_folder_is_dropped(address):
    for source in (f'<img src="{address}">', f"![]({address.replace(chr(92), '%5C')})"):
        assert "src=" not in sanitise_markdown(source) + markdown_html(source)
        assert "![" not in sanitise_markdown(source) and image_files(source) == []


@pytest.mark.parametrize("name", ["link.png", "up/secret.png", "figs/a.png/b.png"])
def test_a_link_out_of_the_folder_is_not_followed(folder, name):
    assert "data:" not in FolderImages(folder).embedded_in(markdown_html(f"![]({name})"))


def test_a_cells_files_are_listed_once_and_only_its_images():
    source = "![](a%20b.png) <img src='./f/c.svg'> ![](<a b.png>) `![](code.png)` [x](link.png) ![](data.csv)"
    assert image_files(source) == ["a b.png", "f/c.svg"]


def test_repeating_an_image_cannot_swell_a_page():
    page = markdown_html("![](attachment:a) " * 100, {"a": {"image/png": "A" * 10**6}})
    assert 10**6 < len(page) < 1.2 * MAX_EMBEDDED_BYTES


def test_feedback_finds_the_images_of_zipped_work(plain):
    write_master(plain.folder, [*plain_cells(), prose("why", 1)])
    paper = Paper(plain.lab).write("why", "\n\n".join(IMAGE_MARKDOWN))
    paper.add("from IPython.display import Image\nImage(url='my sketch.png')", after="why")
    paper["why"]["attachments"] = ATTACHMENTS
    files = {"lab.ipynb": paper.content()} | dict.fromkeys(IMAGE_FILES, PICTURE)
    plain.hand_in("ann", zipped(files), "work.zip")
    plain.grade()
    (page,) = write_feedback(plain.course, "lab").pages["ann"]
    assert page.read_text().count(SHOWN) == len(IMAGE_MARKDOWN) + 1


def test_figures_that_the_notebook_saved_are_embedded(plain, tmp_path):
    write_master(plain.folder, [*plain_cells(), text("Yours: ![](given.png)"), prose("why", 1)])
    paper = Paper(plain.lab).write("why", "![](<own 1.png>) ![](huge.png) ![](attachment:given.png)")
    paper["why"]["attachments"] = {"given.png": {"image/png": "AAAA"}}
    ((notebook, repaired),) = paper.submission().repaired(plain.lab, frozenset()).items()
    steps = repaired.steps
    outputs = {
        steps[1]: [
            display({"text/html": '<img src="a.png"/>\ud800'}),
            display({"text/markdown": "![](b.png)"}),
        ]
    }
    names = wanted_images(steps, outputs)
    assert names == ["given.png", "own 1.png", "huge.png", "a.png", "b.png"]
    images = dict.fromkeys(names, PICTURE) | {"huge.png": bytes(MAX_EMBEDDED_BYTES + 1)}
    stored = graded_notebook(notebook, steps, outputs, images)
    nbformat.validate(nbformat.reads(stored.decode(), 4))
    cells = shown_cells(plain.lab, notebook, json.loads(stored)["cells"], FolderImages(tmp_path))
    page = "".join(cell.body + "".join(cell.outputs) for cell in cells)
    assert page.count(PNG) == 4 and "base64,AAAA" in page and len(stored) < 10**5


def test_a_figure_that_the_notebook_saves_reaches_the_graded_notebook(plain):
    save = f"open('own.png', 'wb').write({PICTURE!r})"
    paper = Paper(plain.lab).add(save, after="square").add("![](own.png)", after="mean", kind="markdown")
    plain.hand_in("ada", paper)
    assert plain.grade()["ada"].score == 7
    assert PNG in plain.autograded("ada").read_text()
