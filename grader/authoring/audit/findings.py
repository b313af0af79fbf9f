"""What an audit saw, and which of it is a fault of the lab."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.authoring.audit.mutants import Mutant
from grader.authoring.audit.trials import Run
from grader.authoring.questions import Question
from grader.authoring.samples import Kind, Sample
from grader.model.results import CellKey
from grader.model.verdicts import Outcome, Verdict
from grader.statistics.rates import Rate

KEY, BLANK = "the key", "left blank"
DETECTION = 0.99  # the share of seeds under which a wrong answer must be caught, and a mistake named


def passes(run: Run) -> bool:
    return all(verdict.outcome is Outcome.PASSED for verdict in run.values())


def said(verdict: Verdict) -> str:
    """For staff, so it may quote the hidden check."""
    return " ".join([verdict.message, *verdict.detail.strip().splitlines()[-1:]]).strip()


@dataclass(eq=False)
class Row:
    """One answer to one question, under each seed."""

    question: Question
    sample: Sample
    mutant: Mutant | None = None
    runs: dict[int, Run] = field(default_factory=dict)

    @property
    def title(self) -> str:
        kind = f"{self.sample.kind}: " if self.is_sample else ""
        return f"{kind}{self.sample.label}".removesuffix(": ")

    @property
    def is_sample(self) -> bool:
        """The audit adds the key, a blank and the mutants by itself."""
        return self.sample in self.question.samples

    def verdicts(self, test: str) -> list[Verdict]:
        return [run[test] for _, run in sorted(self.runs.items())]

    def rate(self, test: str, outcome: Outcome) -> Rate:
        return Rate(sum(verdict.outcome is outcome for verdict in self.verdicts(test)), len(self.runs))

    def named(self) -> Rate:
        """How often the answer was told the mistake that it makes, and no other."""
        names = [{verdict.mistake for verdict in run.values()} - {""} for run in self.runs.values()]
        return Rate(names.count({self.sample.mistake}), len(names))

    @property
    def survived(self) -> bool:
        return all(map(passes, self.runs.values()))

    @property
    def reason(self) -> str:
        """Why this mutant is a right answer, if the samples say."""
        records = self.question.of_kind(Kind.EQUIVALENT)
        return next((each.label for each in records if self.mutant and self.mutant.is_among(each.source)), "")

    def errors(self) -> Iterator[str]:
        for test in self.question.tests:
            errors = [each for each in self.verdicts(test.grade_id) if each.outcome is Outcome.GRADER_ERROR]
            if errors:
                answer = self.mutant.after if self.mutant else self.title
                yield f"{test.grade_id} is broken by `{answer}`: {said(errors[0])}"

    def faults(self, budget: float) -> Iterator[str]:
        if errors := list(self.errors()):
            yield from errors
        elif self.sample.kind is Kind.RIGHT:
            yield from self._unfair(budget)
        else:
            yield from self._weak()

    def _unfair(self, budget: float) -> Iterator[str]:
        for test in (test.grade_id for test in self.question.tests):
            failures = [each for each in self.verdicts(test) if each.outcome is not Outcome.PASSED]
            # Over enough seeds, even a fair check spends some of its budget.
            rate = Rate(len(failures), len(self.runs))
            if failures and (rate.trials == 1 or rate.interval()[0] > budget):
                yield f"{test} fails `{self.title}`{self._how_often(len(failures))}: {said(failures[0])}"

    def _weak(self) -> Iterator[str]:
        tests = " and ".join(test.grade_id for test in self.question.tests)
        allowed = (1 - DETECTION) * len(self.runs)
        missed = sum(map(passes, self.runs.values()))
        unnamed = len(self.runs) - self.named().count
        if missed > allowed:
            yield f"{tests} lets `{self.title}` pass{self._how_often(missed)}."
        elif self.sample.mistake and unnamed > allowed:
            names = Counter(verdict.mistake for run in self.runs.values() for verdict in run.values())
            others = [name for name, _ in names.most_common() if name not in ("", self.sample.mistake)]
            given = f"the name `{others[0]}`" if others else "no name"
            yield f"{tests} gives `{self.title}` {given}{self._how_often(unnamed)}."

    def _how_often(self, count: int) -> str:
        return f" under {count} of {len(self.runs)} seeds" if len(self.runs) > 1 else ""


@dataclass
class Audit:
    questions: list[Question]
    seeds: int
    budget: float
    key: dict[CellKey, Verdict]  # of the whole master
    blank: dict[CellKey, Verdict]  # of the whole release
    rows: list[Row] = field(default_factory=list)
    mutants: list[Row] = field(default_factory=list)

    def faults(self) -> list[str]:
        """Each names its check. The audit passes when there are none."""
        key = [
            f"{test} takes points from the key: {said(verdict)}"
            for (_, test), verdict in self.key.items()
            if verdict.outcome is not Outcome.PASSED
        ]
        blank = [
            f"{test} gives points to a blank notebook."
            for (_, test), each in self.blank.items()
            if each.credit
        ]
        constant = [
            f"{' and '.join(test.grade_id for test in row.question.tests)} lets `{row.mutant.after}` pass."
            for row in self.survivors()
            if row.mutant and row.mutant.is_constant
        ]
        return [*key, *blank, *constant, *(fault for row in self.rows for fault in row.faults(self.budget))]

    def survivors(self) -> list[Row]:
        """Mutants that earn full points, and that the samples do not explain."""
        return [row for row in self.mutants if row.survived and not row.reason]

    def breakages(self) -> list[str]:
        """Mutants on which a check raises. A student with that answer would wait for staff."""
        return [error for row in self.mutants for error in row.errors()]
