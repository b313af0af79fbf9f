"""Run an audit: the key, the blank, every sample answer and every mutant."""

from collections.abc import Sequence

from grader.analysis.dependencies import checked_names, flow
from grader.authoring.audit.findings import BLANK, KEY, Audit, Row, passes
from grader.authoring.audit.mutants import Mutant, constant_mutants, mutants
from grader.authoring.audit.trials import Run, grade, seed_batches, try_answer
from grader.authoring.lint import refuse_lint_errors
from grader.authoring.questions import Question, questions
from grader.authoring.samples import Kind, Sample
from grader.course.master import delimiters, load_lab
from grader.course.settings import Course
from grader.engine.conditions import Conditions
from grader.engine.engine import Engine
from grader.engine.job import Options
from grader.model.lab import Lab
from grader.model.verdicts import Outcome
from grader.submissions.submission import Submission
from grader.util.errors import UserError
from grader.util.terminal import progress

Job = tuple[Row, Sequence[int]]


def audit_lab(
    course: Course,
    lab_name: str,
    seeds: int = 1,
    only: Sequence[str] = (),
    mutate: bool = True,
    jobs: int | None = None,
) -> Audit:
    """`seeds` counts on from the course's own. `only` names the answers to audit, if not all."""
    lab = load_lab(course, lab_name)
    refuse_lint_errors(lab)
    chosen = _choose(lab, questions(course, lab), only)
    conditions = Conditions.of(course, lab)
    all_seeds = range(conditions.seed, conditions.seed + seeds)
    with Engine(lab, conditions, jobs) as engine:
        engine.warm_up()

        def whole_lab(submission: Submission) -> tuple[str, dict]:
            return submission.student, grade(engine, submission, Options(figures=False)).verdicts

        ends = [Submission.answer_key(lab), Submission.of(lab, "blank", {})]
        verdicts = dict(progress(engine.spread(whole_lab, ends), "Key and blank", len(ends)))
        audit = Audit(chosen, seeds, conditions.false_failure_rate, verdicts["key"], verdicts["blank"])
        # Where the key fails, so does everything else, and that would say nothing more.
        sound = [question for question in chosen if _key_passes(audit, question)]
        runner = _Runner(engine)
        keys = {q: Row(q, Sample(Kind.RIGHT, KEY, q.answer.solution)) for q in sound}
        runner.run([(row, all_seeds[:1]) for row in keys.values()], "Each answer of the key")
        work: list[Job] = [(row, all_seeds[1:]) for row in keys.values()]
        for question in sound:
            samples = [Row(question, each) for each in question.of_kind(Kind.RIGHT, Kind.MISTAKE, Kind.WRONG)]
            unanswered = Sample(Kind.WRONG, BLANK, question.answer.released)
            blank = [Row(question, unanswered)] if question.must_fail_blank else []
            changes = _mutants(course, question) if mutate else []
            changed = [Row(question, Sample(Kind.WRONG, "", each.source), each) for each in changes]
            audit.rows += [keys[question], *samples, *blank]
            audit.mutants += changed
            work += [(row, all_seeds) for row in samples]
            work += [(row, all_seeds[:1]) for row in (*blank, *changed)]
        runner.run(work, "Samples and mutants")
    return audit


class _Runner:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.needs_every_cell: set[Question] = set()  # whose key passes only when every cell runs

    def run(self, work: list[Job], description: str) -> None:
        jobs = [
            (row, batch)
            for row, seeds in work
            for batch in seed_batches(row.question, row.sample.source, seeds)
        ]
        for row, runs in progress(self.engine.spread(self._try, jobs), description, len(jobs)):
            row.runs |= runs

    def _try(self, job: Job) -> tuple[Row, dict[int, Run]]:
        row, seeds = job
        question, source = row.question, row.sample.source
        whole = question in self.needs_every_cell
        runs = try_answer(self.engine, question, source, seeds, whole)
        first = seeds[0] == self.engine.conditions.seed
        if row.sample.kind is Kind.RIGHT and first and not whole and not passes(runs[0]):
            # A right answer is never blamed for a cell that was left out.
            runs = try_answer(self.engine, question, source, seeds, whole=True)
            if passes(runs[0]):
                self.needs_every_cell.add(question)
        return row, dict(zip(seeds, runs, strict=True))


def _mutants(course: Course, question: Question) -> list[Mutant]:
    tested = set().union(*(checked_names(test) | flow(test.solution).uses for test in question.tests))
    solution = question.answer.solution
    return mutants(solution, *delimiters(course, "solution")) + constant_mutants(solution, tested)


def _key_passes(audit: Audit, question: Question) -> bool:
    verdicts = (audit.key[question.notebook.name, test.grade_id] for test in question.tests)
    return all(verdict.outcome is Outcome.PASSED for verdict in verdicts)


def _choose(lab: Lab, found: list[Question], only: Sequence[str]) -> list[Question]:
    if not any(cell.is_automatic for _, cell in lab.graded()):
        raise UserError(f"{lab.folder}: this lab has no test cell, so there is nothing to audit. Add one.")
    names = [question.name for question in found]
    if unknown := set(only) - set(names):
        raise UserError(f"{lab.folder}: no tested answer is called {min(unknown)}. Use: {', '.join(names)}.")
    return [question for question in found if not only or question.name in only]
