"""A submission made ready to run: its cells, and the files beside them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from grader.engine.workspace import visible_copy
from grader.model.lab import Lab
from grader.runner.scratch import Files
from grader.submissions.submission import Submission
from grader.util.digests import digest, file_digest
from grader.values.messages import Start


@dataclass(frozen=True)
class Options:
    seed: int | None = None  # in place of the course's
    repeats: tuple[int, ...] = ()  # more seeds under which each judged check runs again
    figures: bool = True
    skip: frozenset[str] = frozenset()  # grade_ids of cells to leave out
    hidden: bool = True  # whether to go on to the hidden work, without which nothing is decided
    as_handed_in: bool = False  # with no repair but the master's tests
    recording: bytes = b""  # of an earlier run, to be reused if it still applies


class Job:
    def __init__(self, lab: Lab, submission: Submission, options: Options) -> None:
        """Raises Unreadable."""
        self.lab, self.submission, self.options = lab, submission, options
        self.repaired = submission.repaired(lab, options.skip)
        self.steps = {notebook: fixed.steps for notebook, fixed in self.repaired.items()}
        self.own_files = dict(submission.files)
        if options.as_handed_in:
            self.steps = {
                notebook: fixed.as_handed_in or fixed.steps for notebook, fixed in self.repaired.items()
            }
            self.own_files |= submission.replaced_files

    @property
    def was_repaired(self) -> bool:
        """Whether other code runs than was handed in."""
        return bool(self.submission.replaced_files) or any(
            each.as_handed_in for each in self.repaired.values()
        )

    def files(self) -> Files:
        """All but the lab's own."""
        copies = {
            f"{notebook.name}.ipynb": visible_copy(notebook, steps) for notebook, steps in self.steps.items()
        }
        return self.own_files | copies

    def start(self) -> Start:
        own = [name for name in {*self.own_files, *self.lab.editable} if name.endswith(".py")]
        given = [name for name in self.lab.files if name.endswith(".py") and name not in own]
        return Start(self.options.seed or 0, self.options.figures, given, own)

    def fingerprint(self) -> str:
        """The lab's own prose and points are left out, so that changing them runs nothing again."""
        files = {
            name: file_digest(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
            for name, content in self.own_files.items()
        }
        cells = [
            step.visible_source
            for steps in self.steps.values()
            for step in steps
            if step.kind == "code" or step.is_written
        ]
        return digest(files, cells, self.options.seed, self.options.figures)
