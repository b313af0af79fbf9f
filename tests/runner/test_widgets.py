"""An ipywidgets `Output` keeps and clears its own part of a cell's output."""

import nbformat
import pytest
from courses import KERNEL, Classroom, Probe, plain_cells, write_master
from nbclient import NotebookClient
from nbclient.output_widget import OutputWidget

from grader.engine.conditions import Conditions
from grader.engine.engine import Engine

VIEW = "application/vnd.jupyter.widget-view+json"
START = "from ipywidgets import Output, VBox, interact\nfrom IPython.display import clear_output\nout = Output()\n"
BAR = """
from rich.progress import Progress
print('before')
with Progress(transient={}) as bar:
    task = bar.add_task('work', total=3)
    for _ in range(3): bar.update(task, advance=1, refresh=True)
print('after')
"""
CELLS = [
    "print(1); display(out); print(2)\nwith out: print('old'); clear_output(wait=True); display('new')\nprint(3)",
    "print(1); display(out)\nwith out: print('gone')\nout.clear_output()",
    "display(out)\nwith out: print('kept'); clear_output(wait=True)\nprint(1)",
    "print(1)\nwith out: print('never displayed')",
    "with out: print('early')\nprint(1)\nout",
    "inner = Output(); display(out)\nwith out:\n print(1); display(inner)\n with inner: print(2); clear_output(); print(3)\n print(4)",
    "print(1); display(out); clear_output()\nwith out: print('cleared away')\nprint(2)",
    "display(out); out.append_stdout('a'); out.append_stdout('b'); print(1)",
    "print(1); display(out)\n@out.capture(clear_output=True)\ndef f(x): print(x)\nf(2); f(3)",
]


def seen(outputs, widgets=None):
    """The text in a browser."""
    text = ""
    for output in outputs:
        if view := output.get("data", {}).get(VIEW):
            text += seen(widgets[view["model_id"]]["state"]["outputs"], widgets)
        else:
            text += output.get("text") or output["data"]["text/plain"]
    return text


def test_outputs_are_those_of_a_real_kernel(probe, monkeypatch):
    # nbclient would echo each output to the kernel, which then can miss its next request and wait for ever.
    monkeypatch.setattr(OutputWidget, "send", lambda *_, **__: None)
    cells = [nbformat.v4.new_code_cell(START + source) for source in CELLS]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), timeout=120).execute()
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    theirs = [seen(cell.outputs, widgets) for cell in notebook.cells]
    assert [seen(probe(START + source).outputs) for source in CELLS] == theirs
    assert theirs[0] == "1\n'new'2\n3\n"


def test_a_progress_bar_leaves_its_last_state_or_nothing(probe):
    text = seen(probe(BAR.format(False)).outputs)
    assert text.startswith("before\n") and text.endswith("after\n")
    assert text.count("work") == 1 and "100%" in text
    assert "work" not in seen(probe(BAR.format(True)).outputs)


def test_a_progress_bar_without_ipywidgets_clears_nothing(probe):
    text = seen(probe("import sys; sys.modules['ipywidgets'] = None" + BAR.format(False)).outputs)
    assert probe.error is None and text.startswith("before\n") and text.endswith("after\n")


def test_a_widget_in_a_box_or_from_an_earlier_cell_is_shown(probe):
    assert probe(START + "interact(lambda x: print(x + 1), x=41);").text == "42\n"
    assert probe(START + "VBox([out])", "print(1)\nwith out: print(2)").text == "1\n2\n"


def test_a_widget_in_another_thread_takes_nothing_from_the_cell(probe):
    code = """
import threading
inside, done = threading.Event(), threading.Event()
def redraw():
    with out: inside.set(); done.wait(); clear_output()
thread = threading.Thread(target=redraw); thread.start()
inside.wait(); print('kept'); done.set(); thread.join()
"""
    assert probe(START + code).text == "kept\n"


def test_an_error_in_a_widget_stays_in_view(probe):
    assert probe(START + "with out: 1 / 0").error == "ZeroDivisionError"


def test_widgets_share_the_cells_limit(probe):
    probe(START + "for _ in range(20):\n out = Output(); display(out)\n with out: print('x' * 10**6)")
    assert len(probe.text) < 2 * 1024 * probe.engine.conditions.limits.text_kb and "left out" in probe.text


@pytest.mark.slow
def test_sampling_keeps_what_the_cell_showed_before(tmp_path):
    write_master(tmp_path, plain_cells())
    (tmp_path / "nbgrader_config.py").write_text("c.Execute.timeout = 600")
    room = Classroom(tmp_path)
    code = """
        import matplotlib.pyplot as plt, pymc as pm
        print('before'); plt.plot([0, 1]); plt.show()
        with pm.Model():
            pm.Normal('x'); pm.sample(20, tune=20, chains=1, step=pm.Metropolis())
    """
    with Engine(room.lab, Conditions.of(room.course, room.lab)) as engine:
        probe = Probe(engine)(code)
    assert probe.error is None and "before\n" in probe.text
    assert sum("image/png" in each.get("data", {}) for each in probe.outputs) == 1
