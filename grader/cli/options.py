"""Arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from grader.course.settings import Course

LabName = Annotated[str, typer.Argument(metavar="LAB", help="The lab's folder name in source/.")]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=512, metavar="N", help="Notebooks run at once. Default: one per core."),
]
Unconfined = Annotated[
    bool,
    typer.Option(
        "--unconfined", help="Run notebooks with all your own access, where the system cannot confine."
    ),
]


def open_course(unconfined: bool = False) -> "Course":
    from grader.course.settings import Course

    course = Course.open()
    course.settings.unconfined |= unconfined
    return course
