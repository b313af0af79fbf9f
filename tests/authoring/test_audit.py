"""`grader audit`, through the real engine."""

import pytest
from courses import Classroom, answer, cell, checked, function, locked, run_grader, write_master

from grader.authoring.audit.running import audit_lab
from grader.util.errors import UserError

DOUBLE = """
from grader.checks import Mistake, check, expect
SQUARED, HALVED = Mistake("squared", "Not times itself."), Mistake("halved", "The other way.")

@check
def doubles(double):
    expect.close(double(3), 6, {SQUARED: 9, HALVED: 1.5})
"""


def room_with(folder, cells, **samples):
    write_master(folder, cells)
    (folder / "samples/lab").mkdir(parents=True, exist_ok=True)
    for name, text in samples.items():
        (folder / f"samples/lab/{name}.py").write_text(text)
    return Classroom(folder)


def doubles(**bodies):
    return "".join(f"# %% {mark}\ndef double(x):\n    return {body}\n" for mark, body in bodies.items())


def test_a_lab_of_plain_asserts_with_no_samples_is_tested_by_its_mutants(plain):
    done = run_grader(plain.folder, "audit", "lab", "--strict")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "hypotenuse_check" in done.stdout
    assert "Sample answers: 0. Mutants: 22. Unexplained survivors: 0. Faults: 0." in done.stdout


def test_each_kind_of_fault_names_its_check(tmp_path):
    samples = {
        "right: a sum": "x + x",
        "right: as text": "str(2 * x)",
        "wrong: lucky": "x + 3",
        "wrong: caught": "x",
        "mistake: squared": "x**2",
        "mistake: halved": "x * x",
        "mistake: squared; but cubed": "x**3",
    }
    cells = [
        function("double", "x", "return 2 * x"),
        checked("double_check", 1, hidden=DOUBLE),
        function("triple", "x", "return 3 * x"),
        checked("triple_check", 1, "assert triple(1) == 4"),
        function("halve", "x", "return x / 2"),
        checked("halve_check", 1, "assert callable(halve)"),
    ]
    room = room_with(tmp_path, cells, double=doubles(**samples))
    done = run_grader(room.folder, "audit", "lab", "--no-mutants")
    faults = [line.removeprefix("Fault: ") for line in done.stdout.splitlines() if line.startswith("Fault: ")]
    beginnings = [
        "triple_check takes points from the key",
        "halve_check gives points to a blank notebook",
        "double_check fails `right: as text`",
        "double_check lets `wrong: lucky` pass",
        "double_check gives `mistake: halved` the name `squared`",
        "double_check gives `mistake: squared; but cubed` no name",
        "halve_check lets `left blank` pass",
    ]
    assert done.returncode == 1
    assert [fault[: len(start)] for fault, start in zip(faults, beginnings, strict=True)] == beginnings


def test_a_survivor_is_listed_until_it_is_explained(tmp_path):
    cells = [function("area", "r", "return 3 * (-r) ** 2"), checked("area_check", 1, "assert area(2) == 12")]
    room = room_with(tmp_path, cells, area="# %% equivalent: a square has no sign\nreturn 3 * r**2\n")
    done = run_grader(room.folder, "audit", "lab")
    assert done.returncode == 0
    assert "equivalent: return 3 * r ** 2" in done.stdout
    room_with(tmp_path, cells, area="")
    done = run_grader(room.folder, "audit", "lab", "--strict")
    assert done.returncode == 1
    assert "survivor: return 3 * r ** 2" in done.stdout


def test_a_check_that_raises_is_a_fault(tmp_path):
    hidden = "from grader.checks import check\n@check\ndef doubles(double):\n    assert 6 / double(3) == 1"
    cells = [function("double", "x", "return 2 * x"), checked("double_check", 1, hidden=hidden)]
    room = room_with(tmp_path, cells, double=doubles(wrong="0"))
    (fault,) = audit_lab(room.course, "lab", mutate=False).faults()
    assert fault.startswith("double_check is broken by `wrong`: ZeroDivisionError")


def test_seeds_expose_a_tolerance_that_is_only_usually_met(tmp_path):
    hidden = """
    from grader.checks import check, expect
    @check
    def centred(noise):
        assert abs(noise(expect.rng())) < 1.5
    """
    cells = [
        locked("import numpy as np"),
        function("noise", "rng", "return rng.normal() / 100"),
        checked("noise_check", 1, hidden=hidden),
        answer("stored", "### BEGIN SOLUTION\nstored = 0\n### END SOLUTION"),
        checked("stored_check", 1, "assert abs(stored) < 0.5"),
    ]
    room = room_with(
        tmp_path,
        cells,
        noise="# %% right: wide\ndef noise(rng):\n    return rng.normal()",
        stored="# %% wrong: lucky at times\nstored = np.random.random()",
    )
    (fault,) = audit_lab(room.course, "lab", seeds=120, only=["noise"], mutate=False).faults()
    assert "noise_check fails `right: wide` under" in fault and "of 120 seeds" in fault
    done = run_grader(room.folder, "audit", "lab", "--answer", "stored", "--no-mutants", "--seeds", 12)
    assert done.returncode == 1
    assert "lets `wrong: lucky at times` pass under" in done.stdout and "under 12 of" not in done.stdout
    assert "0/12 (0.00% to 26.46%)" in done.stdout


def test_cells_that_depend_on_each_other_through_a_file_are_all_run(tmp_path):
    cells = [
        function("first", "", "return 1"),
        checked("first_check", 1, "assert first() == 1"),
        cell("open('factor.txt', 'w').write('2')"),
        function("double", "x", "return int(open('factor.txt').read()) * x"),
        checked("double_check", 1, "assert double(3) == 6"),
    ]
    room = room_with(tmp_path, cells, double=doubles(wrong="int(open('factor.txt').read()) + x + 1"))
    assert audit_lab(room.course, "lab", mutate=False).faults() == ["double_check lets `wrong` pass."]


def test_two_notebooks_may_use_the_same_ids(tmp_path):
    for name, factor in (("one", 2), ("two", 3)):
        cells = [
            function("f", "x", f"return {factor} * x"),
            checked("f_check", 1, f"assert f(5) == {5 * factor}"),
        ]
        write_master(tmp_path, cells, notebook=name)
    audit = audit_lab(Classroom(tmp_path).course, "lab")
    assert [question.name for question in audit.questions] == ["one/f", "two/f"]
    assert len(audit.mutants) == 12 and not audit.faults() and not audit.survivors()


def test_an_unknown_answer_is_refused(plain):
    with pytest.raises(UserError, match="no tested answer is called cube. Use: square, mean, hypotenuse"):
        audit_lab(plain.course, "lab", only=["cube"])


@pytest.mark.parametrize("touch", ["rows.sort()", "rows = sorted(rows)"])
def test_a_hand_marked_cell_is_not_blamed_for_a_later_test(tmp_path, touch):
    cells = [
        locked("rows = [3, 1, 2]"),
        cell(touch, "explore", solution=True, grade=True, points=1),
        answer("total", "total = sum(rows)"),
        checked("sum_test", 1, "assert total == 6 and len(rows) == 3"),
        cell("size = 3", "size", solution=True, grade=True, points=1),
        checked("size_test", 1, "assert size == 3"),
    ]
    audit = audit_lab(room_with(tmp_path, cells).course, "lab", mutate=False)
    assert audit.faults() == []
    assert [question.name for question in audit.questions] == ["total", "size"]


def test_a_surviving_constant_fails_the_audit_by_default(tmp_path):
    test = checked("chance_check", 1, "assert 0 <= chance(3) <= 1")
    write_master(tmp_path, [function("chance", "heads", "return 0.5 ** heads"), test])
    done = run_grader(tmp_path, "audit", "lab")
    assert done.returncode == 1 and "chance_check lets `return 0` pass" in done.stdout
