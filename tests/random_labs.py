"""Seeded random labs, with students' notebooks, made of `lab_parts`.

Parts combine freely, so nobody knows what a test should expect. The answer key therefore runs once in a real
kernel: each probe then expects what it gave, and lines that raised are left out.
"""

import json
import random
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import lab_parts as parts
import nbformat
import stock
from courses import KERNEL, answer, cell, locked, text, write_master

STUDENTS = 10
BEGIN, END = "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"


@dataclass
class Line:
    """Of a test cell."""

    source: str
    probe: str = ""
    is_hidden: bool = False
    is_ending: bool = False


def fill(template, **slots):
    return re.sub(
        r"\$(got|want|points|nb|f|k|v|w)", lambda found: str(slots.get(found[1], found[0])), template
    )


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


class RandomNotebook:
    def __init__(self, rng, name, earlier):
        self.rng, self.name = rng, name
        self.states = [parts.VARIABLES, *rng.sample(parts.STATES, rng.choice([1, 1, 2, 3]))]
        self.share_of_states = rng.choice([0.2, 0.5, 0.9])  # among what cells are about
        self.states += [parts.NUMPY] * (rng.random() < 0.08)
        self.questions = {}  # by grade_id: the question, and the name that it asks for
        self.tests = {}  # by grade_id: its cell magic, and its lines
        self.cells = [text(f"# {name}"), locked(parts.IMPORTS, "imports"), locked(parts.HELPERS, "helpers")]
        for number, state in enumerate(self.states):
            setup = self.fill(state.setup)
            self.cells.append(locked(setup, f"setup{number}") if rng.random() < 0.7 else cell(setup))
        if rng.random() < 0.02:
            self.cells.append(cell(self.fill(parts.PLOT)))
        if earlier:
            self.cells.append(locked(f"result = open('{earlier}.txt').read()\nresult", "inherited"))
        for number in range(rng.randint(2, 4)):
            self.add_question(f"q{number}")
        self.cells.append(
            cell(f"with open('{name}.txt', 'w') as file:\n    print({rng.randrange(9)}, file=file)")
        )

    def fill(self, template, **slots):
        v, w = self.rng.sample(parts.NAMES, 2)
        template = re.sub(r"\$k", lambda _: str(self.rng.randint(1, 7)), template)
        return fill(template, v=v, w=w, nb=self.name, **slots)

    def add_question(self, grade_id):
        rng = self.rng
        question, name = self.questions[grade_id] = rng.choice(parts.QUESTIONS), rng.choice("fghpq")
        self.cells.append(text(f"Question {grade_id}: write `{name}`."))
        self.cells.append(answer(grade_id, self.fill(question.right[0], f=name)))
        for number in range(rng.choice([1, 1, 2, 3])):
            if rng.random() < 0.3:
                source = self.any_cell()
                self.cells.append(
                    locked(source, f"{grade_id}_given{number}") if rng.random() < 0.5 else cell(source)
                )
            self.add_test(f"{grade_id}_test{number}")

    def add_test(self, grade_id):
        rng, points = self.rng, self.rng.choice([1, 2, 2.5, 4])
        lines = [
            self.line(rng.choice(parts.COMPARISONS) if rng.random() < 0.55 else "")
            for _ in range(rng.randint(1, 5))
        ]
        if rng.random() < 0.25:
            lines.append(self.line(fill(rng.choice(parts.ENDINGS), points=points)))
            lines[-1].is_ending = True
        start = rng.randint(0, len(lines) - 1)
        hidden = rng.choice(
            [(), range(len(lines)), range(start, len(lines)), range(start, len(lines)), [start]]
        )
        for position in hidden:
            lines[position].is_hidden = True
        can_wrap = not any("await" in line.source + line.probe for line in lines)
        magic = rng.choice(["%%time\n", "%%capture\n"]) if can_wrap and rng.random() < 0.1 else ""
        self.tests[grade_id] = magic, lines
        self.cells.append(cell("", grade_id, grade=True, locked=True, points=points))

    def subject(self):
        """Mostly the latest question, or else an earlier one or some shared state."""
        asked = list(self.questions.values())
        if self.rng.random() < self.share_of_states:
            return self.rng.choice(self.states), ""
        return asked[-1] if self.rng.random() < 0.7 else self.rng.choice(asked)

    def line(self, comparison):
        subject, name = self.subject()
        if comparison or not subject.actions:
            probe = self.fill(self.rng.choice(subject.probes), f=name)
            return Line(comparison or parts.COMPARISONS[0], f"repr({probe})")
        return Line(self.fill(self.rng.choice(subject.actions), f=name))

    def any_cell(self):
        subject, name = self.subject()
        probe = self.rng.choice(subject.probes)
        choices = [
            probe,
            f"print({probe})",
            *self.rng.sample(parts.DISPLAYS, 2),
            *[self.rng.choice(subject.actions or [probe])] * 2,
        ]
        return self.fill(self.rng.choice(choices), f=name)

    def test_cells(self):
        return [(each, self.tests[grade_id(each)]) for each in self.cells if grade_id(each) in self.tests]

    def learn_expectations(self, folder):
        record = folder.parent / f"{self.name}.record"
        record.touch()
        for node, (magic, lines) in self.test_cells():
            node.source = magic + "\n".join(
                _recorded(line, [grade_id(node), n], record) for n, line in enumerate(lines)
            )
        stock.execute(nbformat.v4.new_notebook(cells=nbformat.from_dict(self.cells), metadata=KERNEL), folder)
        seen = {(name, n): value for name, n, value in map(json.loads, record.read_text().splitlines())}
        for node, (magic, lines) in self.test_cells():
            sources = []
            for n, line in enumerate(lines):
                value = seen.get((grade_id(node), n))
                if value is not None and not re.search(r" at 0x|/tmp", value):
                    source = fill(line.source, got=line.probe, want=repr(value))
                    sources.append(f"{BEGIN}\n{source}\n{END}" if line.is_hidden else source)
            node.source = magic + ("\n".join(sources).replace(f"{END}\n{BEGIN}\n", "") or "pass")

    def student_cells(self, released):
        rng, cells = self.rng, []
        skill, untidiness = rng.choice([0.4, 0.8, 1]), rng.choice([0, 0.1, 0.3])
        for node in released:
            while rng.random() < untidiness:
                cells.append(self.own_cell())
            cells.append(node)
            if grade_id(node) in self.questions:
                first, *rest = self.attempt(*self.questions[grade_id(node)], node.source, skill)
                node.source = first
                cells += map(nbformat.v4.new_code_cell, rest)
        return cells + [self.own_cell() for _ in range(rng.randint(0, 2))]

    def attempt(self, question, name, stub, skill):
        """The answer cell's text, and that of any cells below it."""
        rng = self.rng
        right, wrong = (self.fill(rng.choice(each), f=name) for each in (question.right, question.wrong))
        mistake, more = self.fill(rng.choice(parts.MISTAKES), f=name), self.any_cell()
        if rng.random() > skill:
            return rng.choice(
                [*[[wrong]] * 4, [stub], [""], [f"{stub}\n{right}"], [f"{mistake}\n{right}"], [right, wrong]]
            )
        if right.startswith("%%") or rng.random() < 0.6:
            return [right]
        return rng.choice(
            [
                [f"%%time\n{right}"],
                [f"%%capture\n{right}"],
                [f"{right}\n{more}"],
                [f"{right}\n{mistake}"],
                [wrong, right],
                [stub, right],
            ]
        )

    def own_cell(self):
        if self.rng.random() < 0.1:
            return text("A note to myself.")
        name = self.rng.choice(list(self.questions.values()))[1]
        source = (
            self.fill(self.rng.choice(parts.MISTAKES), f=name) if self.rng.random() < 0.3 else self.any_cell()
        )
        return nbformat.v4.new_code_cell(source)


def grade_id(node):
    return node.metadata.get("nbgrader", {}).get("grade_id")


def _recorded(line, key, record):
    """The line as it runs under the key. It binds the same names, and a cell has the same result."""
    write = f"print(__import__('json').dumps({key} + [{line.probe or repr('')}]), file=open({str(record)!r}, 'a'))"
    passing = fill(line.source, got="''", want="''")
    body = f"{write}\n{passing}" if line.probe else f"{passing}\n{write}"
    if line.is_ending:
        return f"try:\n    {write}\nexcept Exception:\n    pass\n{passing}"
    return f"try:\n{textwrap.indent(body, '    ')}\nexcept Exception:\n    pass"


def write_course(seed, folder):
    """A released lab, with `STUDENTS` submissions."""
    rng, folder = random.Random(seed), Path(folder)
    names = ["part1", "part2"][: 1 + (rng.random() < 0.15)]
    notebooks = [
        RandomNotebook(rng, name, earlier) for name, earlier in zip(names, ["", *names], strict=False)
    ]
    write_files(folder / "source/lab", parts.FILES)
    write_files(folder / "key/lab", parts.FILES)
    for notebook in notebooks:
        notebook.learn_expectations(folder / "key/lab")
        for node in notebook.cells:
            if node.cell_type == "code":
                node.outputs, node.execution_count = [], None
        write_master(folder, notebook.cells, notebook=notebook.name)
    stock.release(folder)
    for number in range(STUDENTS):
        submitted = folder / f"submitted/s{number}/lab"
        write_files(submitted, parts.FILES | (parts.OWN_FILES if rng.random() < 0.7 else {}))
        for notebook in notebooks:
            node = nbformat.read(folder / f"release/lab/{notebook.name}.ipynb", 4)
            node.cells = notebook.student_cells(node.cells)
            nbformat.write(node, submitted / f"{notebook.name}.ipynb")
