"""`make bench`: grade the same distinct submissions with us, stock nbgrader and otter, in one run."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import SubprocessError

from sqlalchemy import create_engine

from benchmarks.measuring import print_table, run
from benchmarks.plain_course import make_plain_course
from grader.course.master import load_lab
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import available_cores
from grader.engine.pool import WarmPool
from grader.gradebook.database import writing
from grader.gradebook.submitters import add_practice_students, submitters
from grader.gradebook.writer import Scores, nbgraders_scores
from grader.gradescope.build import build_zip
from grader.runner.scratch import fill_folder
from grader.runner.session import Session
from grader.submissions.matching import Match
from grader.submissions.notebooks import read_cells
from grader.submissions.repair import repair
from grader.values.messages import RunCell, Start

CLASSES = {"posterior": 100, "plain": 60, "samplers": 30, "schools": 30, "topics": 30}
CORES = available_cores()
OTTER_TRIAL = 2 * CORES
HEADER = [
    "Work",
    "Ours",
    "Stock",
    "Stock, split",
    "otter, split",
    "Against stock",
    "Against best peer",
    "Floor",
    "Peak memory",
]
# A new expectation that the key still meets, a new hint and new points.
EDITS = {
    "posterior": [
        ("(alpha + H, beta + tails),", "(alpha + H, beta + tails + 1e-9),"),
        ("Where does", "So where does"),
        ('"points": 4', '"points": 5'),
    ],
    "samplers": [
        ("mistakes, rtol=0.002", "mistakes, rtol=1e-9"),
        ("Which side of the curve", "So which side of the curve"),
        ('"points": 2', '"points": 3'),
    ],
    "schools": [
        ("harmed(means, spreads), mistakes", "harmed(means + 1e-9, spreads), mistakes"),
        ("Which side of zero", "So which side of zero"),
        ('"points": 2', '"points": 3'),
    ],
    "topics": [
        ("[(0, 2), (3, 1), (5, 4)],", "[(0, 2), (3, 1), (5, 4.0)],"),
        ("What is theta for", "So what is theta for"),
        ('"points": 2', '"points": 3'),
    ],
}


def scores_in(*folders: Path, lab: str) -> dict[str, Scores]:
    """From nbgrader's own tables, which are all that a peer's gradebook has."""
    found: dict[str, Scores] = {}
    for folder in folders:
        with create_engine(f"sqlite:///{folder}/gradebook.db").connect() as connection:
            found |= nbgraders_scores(connection, lab)
    return found


def confirm(ours: dict[str, Scores], theirs: dict[str, Scores], peer: str) -> None:
    if not theirs or ours != theirs:
        differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
        sys.exit(f"{peer} and grader gave different scores to {', '.join(differing)}")


class Comparison:
    def __init__(self, work: Path, lab: str, size: int) -> None:
        self.work, self.name, self.ours = work, lab, work / "ours"
        if lab == "plain":
            make_plain_course(self.ours, size)
        else:
            run(work.parent, "grader", "init", self.ours)
            run(self.ours, "grader", "release", lab)
            run(self.ours, "grader", "simulate", lab, "--students", size)
        self.course = Course.open(self.ours)
        self.lab = load_lab(self.course, lab)
        self.students = submitters(self.course, lab)
        template = work / "template"
        shutil.copytree(self.lab.folder, template / "source" / lab)
        (template / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 600\n")
        run(template, "nbgrader", "generate_assignment", lab)
        if lab == "plain":
            shutil.copy(template / "gradebook.db", self.ours)
        # Not timed: it fills stock's caches of fonts and compiled code, as `release` has filled ours.
        run(self.stock_course("rehearsal", self.students[:1]), "nbgrader", "autograde", lab)

    def stock_course(self, label: str, students: list[str]) -> Path:
        folder = shutil.copytree(self.work / "template", self.work / label)
        for student in students:
            shutil.copytree(self.ours / "submitted" / student, folder / "submitted" / student)
        return folder

    def whole_class(self) -> list[object]:
        ours = run(self.ours, "grader", "grade", self.name)
        self.scores = scores_in(self.ours, lab=self.name)
        self.stock = self.stock_course("stock", self.students)
        self.stock_seconds = run(self.stock, "nbgrader", "autograde", self.name).seconds
        confirm(self.scores, scores_in(self.stock, lab=self.name), "stock nbgrader")
        parts = [self.stock_course(f"part{core}", self.students[core::CORES]) for core in range(CORES)]
        split = self.split(parts)
        confirm(self.scores, scores_in(*parts, lab=self.name), "split nbgrader")
        otter, is_whole = self.otter(split)
        return [
            f"`{self.name}`, {len(self.students)} submissions",
            *(f"{seconds:.1f} s" for seconds in (ours.seconds, self.stock_seconds, split)),
            f"{otter:.1f} s" if is_whole else f"about {otter:.0f} s",
            f"{self.stock_seconds / ours.seconds:.1f}x",
            f"{min(split, otter) / ours.seconds:.1f}x",
            f"{self.floor():.1f} s",
            f"{ours.own_mb:.0f} MB; {ours.all_mb:.0f} MB in all",
        ]

    def split(self, parts: list[Path]) -> float:
        """Side by side, nbgrader now and then fails on a notebook. Making that good is not timed."""
        unfinished = []

        def autograde(part: Path) -> None:
            try:
                run(part, "nbgrader", "autograde", self.name)
            except SubprocessError as error:
                print("Split nbgrader needs a second go:", *str(error).splitlines()[-3:], file=sys.stderr)
                unfinished.append(part)

        seconds = _on_all_cores(autograde, parts)
        for part in unfinished:
            run(part, "nbgrader", "autograde", self.name)
        return seconds

    def otter(self, to_beat: float) -> tuple[float, bool]:
        """otter starts afresh for each notebook, so a few show whether it could be the best peer."""
        archive = self.work / "autograder.zip"
        build_zip(self.course, self.lab, archive)

        def grade(student: str) -> None:
            folder = Path(tempfile.mkdtemp(dir=self.work))
            shutil.copy(self.course.folder("submitted", self.name, student) / f"{self.name}.ipynb", folder)
            run(folder, "otter", "run", "--autograder", archive, f"{self.name}.ipynb")
            tests = json.loads((folder / "results.json").read_text())["tests"]
            theirs = {(self.name, test["name"]): test["score"] for test in tests if "score" in test}
            automatic = {(nb.name, cell.grade_id) for nb, cell in self.lab.graded() if cell.is_automatic}
            confirm(
                {student: {key: self.scores[student][key] for key in automatic}}, {student: theirs}, "otter"
            )

        trial = self.students[:OTTER_TRIAL]
        seconds = _on_all_cores(grade, trial)
        estimate = seconds * len(self.students) / len(trial)
        if estimate > 1.2 * to_beat:
            return estimate, False
        return seconds + _on_all_cores(grade, self.students[OTTER_TRIAL:]), True

    def floor(self) -> float:
        """Every cell of every notebook, in warm forks on all cores: no start-up, confinement or judge."""
        setup = replace(Conditions.of(self.course, self.lab), unconfined=True)
        with closing(WarmPool(self.lab, setup, expected=0)) as pool:
            warm, spent = pool.get(starts_with_opening=False), []

            def compute(student: str) -> None:
                path = self.course.folder("submitted", self.name, student) / f"{self.name}.ipynb"
                steps = repair(Match(read_cells(path.name, path.read_bytes()), self.lab.notebooks[0])).steps
                scratch = warm.folder / student
                with closing(
                    Session(warm, scratch, partial(fill_folder, scratch, pool.files), Start(0, True))
                ) as session:
                    for step in (step for step in steps if step.kind == "code"):
                        source = step.cell.released if step.cell and step.cell.judged else step.source
                        session.ask(RunCell(source))
                    spent.append(setup.limits.notebook_seconds - session.seconds_left)

            _on_all_cores(compute, self.students)
        return sum(spent) / CORES

    def late_work_and_feedback(self) -> list[list[object]]:
        with writing(self.course) as connection:
            add_practice_students(connection, ["practice-9999"])
        for folder in (self.ours, self.stock):
            shutil.copytree(folder / "submitted" / self.students[0], folder / "submitted/practice-9999")
        autograde = run(self.stock, "nbgrader", "autograde", self.name).seconds
        late = self._pair(f"One late `{self.name}` submission", "grade", autograde)
        confirm(scores_in(self.ours, lab=self.name), scores_in(self.stock, lab=self.name), "stock nbgrader")
        generate = run(self.stock, "nbgrader", "generate_feedback", self.name).seconds
        return [late, self._pair(f"Feedback for {len(self.students) + 1} students", "feedback", generate)]

    def regrade(self) -> list[object]:
        """Stock has to run the whole class again, so its time is that of the first grading."""
        master = self.lab.folder / f"{self.name}.ipynb"
        for old, new in EDITS[self.name]:
            if old not in master.read_text():
                sys.exit(f"{master} no longer holds {old!r}. Update EDITS in this file.")
            master.write_text(master.read_text().replace(old, new))
        row = self._pair(f"Regrading `{self.name}`", "grade", self.stock_seconds)
        regraded = scores_in(self.ours, lab=self.name)
        run(self.ours, "grader", "grade", self.name, "--force")
        confirm(regraded, scores_in(self.ours, lab=self.name), "a full regrade")
        return row

    def _pair(self, label: str, command: str, stock: float) -> list[object]:
        ours = run(self.ours, "grader", command, self.name)
        memory = f"{ours.own_mb:.0f} MB; {ours.all_mb:.0f} MB in all"
        times = [f"{seconds:.1f} s" for seconds in (ours.seconds, stock)]
        return [label, *times, "", "", f"{stock / ours.seconds:.1f}x", "", "", memory]


def _on_all_cores(work, items) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(work, items))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", metavar="LAB", help=f"default: {' '.join(CLASSES)}")
    parser.add_argument("--students", type=int, help="in place of the usual class sizes")
    options = parser.parse_args()
    rows = []
    for lab in options.labs or CLASSES:
        print(f"Timing {lab}; stock nbgrader takes several minutes.", file=sys.stderr)
        with tempfile.TemporaryDirectory() as work:
            comparison = Comparison(Path(work), lab, options.students or CLASSES[lab])
            added = [comparison.whole_class()]
            added += comparison.late_work_and_feedback() if lab == "posterior" else []
            added += [comparison.regrade()] if lab in EDITS else []
        print(*added, sep="\n", file=sys.stderr, flush=True)
        rows += added
    print_table(HEADER, rows)
    print(f"\nAll compared runs gave the same scores. Cores: {CORES}.")


if __name__ == "__main__":
    main()
