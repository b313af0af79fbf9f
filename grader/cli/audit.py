"""`grader audit`."""

from typing import Annotated

import typer

from grader.cli.options import Jobs, LabName, Unconfined, open_course

commands = typer.Typer()


@commands.command()
def audit(
    lab: LabName,
    seeds: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Repeat over N seeds, and report rates.")
    ] = 1,
    answer: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Audit only this answer. May be repeated.")
    ] = None,
    mutants: Annotated[bool, typer.Option(help="Also try small changes to each solution.")] = True,
    strict: Annotated[bool, typer.Option("--strict", help="Also fail on what the mutants show.")] = False,
    jobs: Jobs = None,
    unconfined: Unconfined = False,
) -> None:
    """Test a lab's checks: right answers must pass, and wrong ones must fail."""
    from grader.authoring.audit.running import audit_lab
    from grader.cli.audit_output import show

    result = audit_lab(open_course(unconfined), lab, seeds, answer or (), mutants, jobs)
    show(result)
    if result.faults() or (strict and (result.survivors() or result.breakages())):
        raise typer.Exit(1)
