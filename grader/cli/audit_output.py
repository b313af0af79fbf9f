"""An audit as tables at the terminal."""

from collections import Counter

from rich import box
from rich.table import Column, Table
from rich.text import Text

from grader.authoring.audit.findings import BLANK, Audit, Row
from grader.authoring.questions import Question
from grader.authoring.samples import Kind
from grader.model.verdicts import Outcome, Verdict
from grader.statistics.rates import Rate
from grader.util.terminal import console

_ENOUGH_RIGHT, _ENOUGH_WRONG = 3, 4


def show(audit: Audit) -> None:
    for question in audit.questions:
        if rows := [row for row in audit.rows if row.question is question]:
            console.print(_answers(question, rows, audit.budget))
            _show_mutants(question, [row for row in audit.mutants if row.question is question])
            _show_advice(question)
            console.print()
    if audit.seeds > 1:
        _show_rates(audit)
    for line in audit.breakages():
        console.print(line, style="yellow")
    for line in audit.faults():
        console.print(f"Fault: {line}", style="red")
    samples = sum(row.is_sample for row in audit.rows)
    console.print(
        f"Sample answers: {samples}. Mutants: {len(audit.mutants)}. "
        f"Unexplained survivors: {len(audit.survivors())}. Faults: {len(audit.faults())}."
    )


def _table(*headers: str) -> Table:
    return Table(*(Column(Text(header), overflow="fold") for header in headers), box=box.SIMPLE_HEAD)


def _answers(question: Question, rows: list[Row], budget: float) -> Table:
    tests = [test.grade_id for test in question.tests]
    table = _table(question.name, *tests, "")
    for row in rows:
        mark = Text("FAULT", "red") if any(row.faults(budget)) else Text("ok", "green")
        table.add_row(Text(row.title), *(Text(_outcomes(row, test)) for test in tests), mark)
    return table


def _outcomes(row: Row, test: str) -> str:
    def words(verdict: Verdict) -> str:
        name = "named" if verdict.mistake == row.sample.mistake else f"as {verdict.mistake}"
        credit = [f"{verdict.credit:.0%} credit"] if 0 < verdict.credit < 1 else []
        return ", ".join([verdict.outcome, *([name] if verdict.mistake else []), *credit])

    counts = Counter(map(words, row.verdicts(test))).most_common()
    return "; ".join(f"{text} ({count:,})" if len(row.runs) > 1 else text for text, count in counts)


def _show_mutants(question: Question, rows: list[Row]) -> None:
    if not rows:
        return
    survivors = [(row.mutant, row.reason) for row in rows if row.survived and row.mutant]
    console.print(f"  Mutants caught: {len(rows) - len(survivors)} of {len(rows)}.")
    for mutant, reason in survivors:
        if reason:
            console.print(f"  equivalent: {mutant.after}\n      reason: {reason}", style="dim")
        else:
            console.print(f"    survivor: {mutant.after}\n         was: {mutant.before}", style="yellow")
    if not all(reason for _, reason in survivors):
        console.print(
            "  Sharpen the check. If a survivor is right all the same, put its line below "
            f"`# %% equivalent: REASON` in {question.file}."
        )


def _show_advice(question: Question) -> None:
    right, wrong = question.of_kind(Kind.RIGHT), question.of_kind(Kind.WRONG, Kind.MISTAKE)
    if len(right) < _ENOUGH_RIGHT or len(wrong) < _ENOUGH_WRONG:
        console.print(
            f"  {question.file} has {len(right)} right and {len(wrong)} wrong answers. "
            f"Aim for {_ENOUGH_RIGHT} and {_ENOUGH_WRONG}."
        )


def _show_rates(audit: Audit) -> None:
    console.print(f"Rates over {audit.seeds:,} seeds, with exact 95% intervals:")
    table = _table("check", "measure", "rate")
    for question in audit.questions:
        rows = [row for row in audit.rows if row.question is question and row.title != BLANK]
        right = [row for row in rows if row.sample.kind is Kind.RIGHT]
        wrong = [row for row in rows if row not in right]
        for test in (test.grade_id for test in question.tests):
            passed = Rate.pooled(row.rate(test, Outcome.PASSED) for row in right)
            caught = Rate.pooled(row.rate(test, Outcome.FAILED) for row in wrong)
            failed = Rate(passed.trials - passed.count, passed.trials)
            table.add_row(Text(test), "false failures", str(failed))
            table.add_row("", "detection", str(caught))
        if mistakes := [row for row in wrong if row.sample.mistake]:
            table.add_row("", "mistakes named", str(Rate.pooled(row.named() for row in mistakes)))
    console.print(table)
