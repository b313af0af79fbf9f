"""Time each command of a course week at several class sizes, on the posterior lab."""

import argparse
import tempfile
import zipfile
from pathlib import Path

from benchmarks.measuring import print_table, run

LAB = "posterior"
COMMANDS = ("collect", "grade", "feedback", "report", "export")


def canvas_download(course: Path, students: int) -> Path:
    """A practice class, handed in as real students through Canvas."""
    run(course, "grader", "simulate", LAB, "--students", students)
    download = course / "submissions.zip"
    with zipfile.ZipFile(download, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, path in enumerate(sorted(course.glob(f"submitted/*/{LAB}/*.ipynb")), 1000):
            archive.write(path, f"student{number}_{number}_{number + 5000}_{path.name}")
    run(course, "grader", "simulate", LAB, "--clear")
    return download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10, 100, 1000])
    sizes = parser.parse_args().sizes
    rows: dict[str, list[object]] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as work:
            course = Path(work)
            run(course, "grader", "init", ".")
            once = [["--help"], ["release", LAB], ["audit", LAB]] if size == sizes[0] else [["release", LAB]]
            for command in once:
                rows.setdefault(
                    command[0], [f"{run(course, 'grader', *command).seconds:.1f} s", *[""] * len(sizes[1:])]
                )
            download = canvas_download(course, size)
            for name in COMMANDS:
                cost = run(course, "grader", name, LAB, *[download] * (name == "collect"))
                rows.setdefault(name, []).append(f"{cost.seconds:.1f} s, {cost.own_mb:.0f} MB")
    print_table(
        ["Command", *(f"{size:,} students" for size in sizes)],
        [[f"`{name}`", *row] for name, row in rows.items()],
    )


if __name__ == "__main__":
    main()
