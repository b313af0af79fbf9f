"""The master's own solutions, as the reference of `expect.key`.

The key's notebook runs once, confined, and gives up its variables at each check. Its functions come as
pickles, which other confined processes call. Each reply is kept, so a class shares one reference.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from grader.engine.pool import WarmPool
from grader.engine.workspace import Workspace
from grader.model.results import CellKey
from grader.model.verdicts import BadCheck
from grader.runner.scratch import remove_tree
from grader.runner.session import Session
from grader.util.digests import digest
from grader.util.files import write_atomically
from grader.values import BadMessage, decode, encode
from grader.values.messages import Ask, Author, ReadVariable, Reply, Request, RunCell, Start, pack, unpack

Variables = dict[CellKey, dict[str, Reply]]  # at each test cell
KeyAt = Callable[[CellKey], Ask]

_MAX_BYTES = 512 << 20


class Key:
    """Shared by every thread."""

    def __init__(
        self,
        pool: WarmPool,
        run: Callable[[int], tuple[Variables, bool]],
        fingerprint: Callable[[], str],
        folder: Path | None,
    ) -> None:
        """`run` takes a seed, and also says whether all went well. `folder` keeps replies between runs."""
        self.pool, self.run, self.fingerprint = pool, run, fingerprint
        self.temporary = None if folder else TemporaryDirectory(prefix="grader-key-")
        self.parent = folder or Path(self.temporary.name if self.temporary else "")
        self.folder: Path | None = None
        self.room = _MAX_BYTES
        self.requested: dict[CellKey, dict[str, Reply]] = {}
        self.variables: dict[int, dict[CellKey, dict[str, bytes]]] = {}
        self.storing, self.running = threading.Lock(), threading.Lock()

    def close(self) -> None:
        if self.temporary:
            self.temporary.cleanup()

    @contextmanager
    def connect(self, seed: int) -> Iterator[KeyAt]:
        """For one submission. Nothing runs until a check asks for something new."""
        with ExitStack() as stack:
            sessions: list[Session] = []

            def ask(cell: CellKey, request: Request) -> Reply:
                if isinstance(request, ReadVariable):
                    return self._read(seed, cell, request.name)
                name = hashlib.sha256(pack(request)).hexdigest()
                with suppress(OSError, BadMessage):
                    return unpack(self._path(name).read_bytes(), Reply)
                if not sessions:
                    sessions.append(self._start(stack))
                reply = sessions[0].ask(request)
                if not reply.failed:
                    self._keep(name, pack(reply))
                return reply

            yield lambda cell: lambda request: ask(cell, request)

    def _start(self, stack: ExitStack) -> Session:
        warm = self.pool.get(starts_with_opening=True)
        workspace = stack.enter_context(closing(Workspace(warm.folder, self.pool.files)))
        session = Session(warm, workspace.scratch, workspace.reset, Start(0, figures=False))
        stack.callback(session.close)
        for source in self.pool.opening:  # whether or not this warm process has run them
            session.ask(RunCell(source, Author.LAB))
        return session

    def _read(self, seed: int, cell: CellKey, name: str) -> Reply:
        with self.running:
            if seed not in self.variables:
                self.variables = {seed: self._load(seed)}
            packed = self.variables[seed].get(cell, {}).get(name)
        if packed is None:
            raise BadCheck(f'Write the name out in the check, as in `expect.key("{name}")`.')
        reply = self.requested.setdefault(cell, {})[name] = unpack(packed, Reply)
        return reply

    def _load(self, seed: int) -> dict[CellKey, dict[str, bytes]]:
        name = digest("variables", seed)
        try:
            stored = decode(self._path(name).read_bytes())
            return {
                cell: {n: each.tobytes() for n, each in values.items()} for cell, values in stored.items()
            }
        except (OSError, BadMessage):
            variables, went_well = self.run(seed)
        packed = {cell: {n: pack(each) for n, each in values.items()} for cell, values in variables.items()}
        if went_well:
            arrays = {
                cell: {n: np.frombuffer(each, np.uint8) for n, each in values.items()}
                for cell, values in packed.items()
            }
            self._keep(name, encode(arrays))
        return packed

    def _path(self, name: str) -> Path:
        with self.storing:
            if self.folder is None:
                self.folder = self.parent / self.fingerprint()[:32]
                for other in set(self.parent.glob("*")) - {self.folder}:
                    remove_tree(other)
                self.room -= sum(path.stat().st_size for path in self.folder.glob("*"))
        return self.folder / name

    def _keep(self, name: str, content: bytes) -> None:
        path = self._path(name)
        with self.storing, suppress(OSError):  # it can be worked out again
            if len(content) <= self.room:
                self.room -= len(content)
                write_atomically(path, content)
