"""Run the key's notebook for its variables, which `expect.key` serves."""

from dataclasses import replace

from grader.analysis.dependencies import flow, key_names
from grader.engine.key import Variables
from grader.engine.notebook_run import NotebookRun
from grader.engine.visit import Visit
from grader.model.lab import Cell
from grader.values.messages import ReadVariable, Reply


class KeyRun(NotebookRun):
    def _reads(self, cell: Cell) -> list[ReadVariable]:
        names = dict.fromkeys([*self.judge.parameters(cell), *key_names(self.notebook, cell)])
        return [ReadVariable(name, portable=True) for name in names]

    def variables(self) -> Variables:
        """One that a failed cell was to set is that failure, and not whatever the name held before."""
        found: Variables = {}
        spoilt: dict[str, Reply] = {}
        for visit in self.visits:
            names = flow(visit.step.visible_source)
            if not _has_failed(visit):
                spoilt = {name: reply for name, reply in spoilt.items() if name not in names.defines}
            elif visit.step.cell and visit.step.cell.is_answer:
                spoilt |= dict.fromkeys(names.defines | names.alters, replace(visit.reply, outputs=[]))
            if visit.step.cell and visit.variables:
                values = {name: spoilt.get(name, reply) for name, reply in visit.variables.items()}
                found[self.notebook.name, visit.step.cell.grade_id] = values
        return found

    def went_well(self) -> bool:
        reads = (reply for visit in self.visits for reply in visit.variables.values())
        return not any(map(_has_failed, self.visits)) and not any(reply.stopped for reply in reads)


def _has_failed(visit: Visit) -> bool:
    tags = visit.step.cell.metadata.get("tags", []) if visit.step.cell else []
    return bool(visit.reply.stopped or visit.reply.error and "raises-exception" not in tags)
