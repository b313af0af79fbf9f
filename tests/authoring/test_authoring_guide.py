"""Follow docs/authoring.md to the letter."""

import re
import shlex

import pytest
from courses import ROOT, cell, run_grader, write_master

pytestmark = pytest.mark.slow

GUIDE = (ROOT / "docs" / "authoring.md").read_text().partition("## Recipes")[0]
BLOCKS = re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", GUIDE, re.DOTALL)
CELL = re.compile(r"\*\*(.+)\*\* (Markdown|code) cell, ID `(\w+)`(?:, (\d+) points?)?:")
TYPES = {
    "Read-only": {"locked": True},
    "Autograded answer": {"solution": True},
    "Autograder tests": {"grade": True, "locked": True},
    "Manually graded answer": {"grade": True, "solution": True},
}


def follow(folder, blocks):
    """Do what each block says, and yield each command with its result."""
    cells = []
    for lead, language, code in blocks:
        if found := CELL.fullmatch(lead):
            points = {"points": int(found[4])} if found[4] else {}
            cells.append(cell(code, found[3], found[2].lower(), **TYPES[found[1]], **points))
            write_master(folder, cells, "calls")
        elif found := re.fullmatch(r"File `(.+)`:", lead):
            (folder / found[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / found[1]).write_text(code)
        else:
            assert language == "sh", f"the guide does not say where this goes: {code}"
            for command in code.splitlines():
                yield command, run_grader(folder, *shlex.split(command)[1:])


def test_the_guide_leads_to_an_audited_release(tmp_path):
    done = dict(follow(tmp_path, BLOCKS))
    for command, result in done.items():
        assert result.returncode == 0, (command, result.stdout, result.stderr)
    assert "Sample answers: 14." in done["grader audit calls --strict --seeds 20"].stdout
    released = (tmp_path / "release/calls/calls.ipynb").read_text()
    assert "def next_hour" in released
    assert not re.search(r"rng\.poisson|nbinom|Half a point", released)


@pytest.mark.parametrize("inputs", re.findall(r"inputs of `predictive_counts` to `(.+?)`", GUIDE))
def test_the_fault_that_the_guide_suggests_is_reported(tmp_path, inputs):
    blocks = [(lead, kind, code.replace("[(2, 0.25), (9.5, 3)]", inputs)) for lead, kind, code in BLOCKS]
    assert not list(follow(tmp_path, [block for block in blocks if block[1] != "sh"]))
    done = run_grader(tmp_path, "audit", "calls", "--answer", "next_hour", "--no-mutants")
    assert done.returncode == 1
    assert "next_hour_check lets `mistake: rate used as a scale` pass" in done.stdout
