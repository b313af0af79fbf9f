"""The reader of sample files, the mutants of a solution, and what a test depends on."""

import ast
from pathlib import Path

import pytest
from courses import Classroom, answer, cell, checked, locked, write_master
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.analysis.dependencies import needs
from grader.authoring.audit.mutants import mutants
from grader.authoring.questions import questions
from grader.authoring.samples import MAX_BYTES, Kind, Sample, parse_samples, read_samples
from grader.util.errors import UserError

TEXT = "# A comment.\n# %% right: naïve\nx = 1\n\n\n# %% mistake: prior ignored; flat\n# %%time\nx = 2\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("# %% right: ", "#%%Right :").rstrip().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "x.py").write_bytes(content)
    right, mistake = read_samples(tmp_path / "x.py")
    assert right == Sample(Kind.RIGHT, "naïve", "x = 1")
    assert (mistake.mistake, mistake.source) == ("prior ignored", "# %%time\nx = 2")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"x = 1\n# %% right: a\nx = 1", "line 1: this code belongs to no sample"),
        (b"# %% right: a\nx = 1\n# %% rihgt: b\nx = 1", "line 3: a mark reads"),
        (b"# %% right: a\nx = 1\n#%%rihgt: b\nx = 1", "line 3: a mark reads"),
        (b"# %% mistake:\nx = 1", "no name"),
        (b"# %% equivalent\nx = 1", "no reason"),
        (b"# %% wrong: a\n\n# %% right: b\nx = 1", "line 1: there is no code"),
        (TEXT.encode("utf-16"), "Save it as UTF-8"),
        (TEXT.encode("cp1252"), "Save it as UTF-8"),
        pytest.param(b"#" * (MAX_BYTES + 1), "1 MB at most", id="large"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, words):
    (tmp_path / "x.py").write_bytes(content)
    with pytest.raises(UserError, match=f"x.py.*{words}"):
        read_samples(tmp_path / "x.py")


SAMPLES = st.builds(
    Sample,
    st.sampled_from([kind for kind in Kind if kind is not Kind.HELPER]),
    st.from_regex(r"[a-z]+([;:]? [a-z]+)*", fullmatch=True),
    st.from_regex(r"[a-z]([a-z =#\n]*[a-z])?", fullmatch=True),
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(SAMPLES, max_size=4))
def test_samples_survive_being_written_and_read(samples):
    text = "".join(f"# %% {each.kind}: {each.label}\n{each.source}\n\n" for each in samples)
    assert parse_samples(text, Path("x.py")) == samples


def test_a_helper_joins_only_the_samples_that_use_it():
    text = (
        "# %% helper\nSTEP = 2\n# %% helper: walks\ndef walk(n): return n * STEP\n"
        "# %% right: shared\nx = walk(3)\n# %% wrong: its own\ndef walk(n): return n\nx = walk(3)"
    )
    shared, own = parse_samples(text, Path("x.py"))
    namespace = {}
    exec(shared.source, namespace)
    assert namespace["x"] == 6 and "STEP" not in own.source


def changed_lines(source):
    return {mutant.after for mutant in mutants(source, "BEGIN SOLUTION", "END SOLUTION")}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a - b", {"a + b", "b - a"}),
        ("f(a, np.sqrt(b))", {"f(np.sqrt(b), a)", "f(a, b)"}),
        ("v ** 0.5", {"v", "v ** 1.0"}),
        ("x[0] < -y", {"x[0] > -y", "x[0] <= -y", "x[1] < -y", "x[0] < y"}),
        ("x.std(keepdims=True)", {"x.var(keepdims=True)", "x.std(keepdims=False)"}),
        ("%%time\nfit(random_seed=1)\n%matplotlib inline\nprint(1 + 1)\nn += k", {"n -= k"}),
        ("a = 1\n### BEGIN SOLUTION\nb = 3\n### END SOLUTION\nc = 1", {"b = 6"}),
        ("not python (", set()),
    ],
)
def test_mutants(source, expected):
    assert changed_lines(source) == expected


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "0", "2.5", "True"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} - {})", "f({}, {})", "({} < {})", "(-{} and sqrt({}))"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(EXPRESSIONS)
def test_each_mutant_is_valid_new_and_changes_one_line(expression):
    original = ast.unparse(ast.parse(f"x = {expression}\ny = {expression}"))
    found = mutants(original, "BEGIN", "END")
    assert len({original, *(mutant.source for mutant in found)}) == len(found) + 1
    for mutant in found:
        ast.parse(mutant.source)
        assert mutant.source == original.replace(mutant.before, mutant.after)
        assert mutant.is_among(f"unrelated\n  {mutant.after}  # a note")


def test_a_test_needs_only_the_cells_whose_names_reach_it(tmp_path):
    cells = [
        locked("import numpy as np"),
        locked("x = slow()\nnp.save('x', x)", "demonstration"),
        answer("model", "model = Model()"),
        locked("model.fit()", "fitting"),
        answer("predict", "def predict(x):\n    return scale * np.sum(model(x))"),
        locked("scale = 2", "late_constant"),
        locked("show(model)", "figure"),
        checked("predict_check", 1, "for x in (1, 2):\n    assert predict(x)"),
        cell("scale = 3"),
    ]
    write_master(tmp_path, cells)
    room = Classroom(tmp_path)
    (notebook,) = room.lab.notebooks
    needed = {each.grade_id for each in needs(notebook, notebook.cell("predict_check"))}
    assert needed == {"setup", "model", "fitting", "predict", "late_constant"}


def test_a_file_for_no_answer_is_refused(plain):
    (plain.folder / "samples/lab").mkdir(parents=True)
    (plain.folder / "samples/lab/sqare.py").write_text(TEXT)
    with pytest.raises(UserError, match=r"sqare\.py: .* square\.py"):
        questions(plain.course, plain.lab)
