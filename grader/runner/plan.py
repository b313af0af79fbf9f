"""What the warm process is told when it starts. It holds nothing secret: every child inherits it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from grader.model.limits import Limits
from grader.values.messages import Reply, from_plain, to_plain


@dataclass(frozen=True)
class Plan:
    modules: list[str]  # imported before the fork
    limits: Limits
    abi: int  # the Landlock version to use; 0 leaves notebooks unconfined
    readable: list[str]
    hidden: list[str]
    cache: str  # persistent, and readable by notebooks
    opening: list[str] = field(default_factory=list)  # see `opening`
    seed: int = 0  # for the opening
    trusted: bool = False  # the answer key alone will run, and may write the cache
    fresh: bool = False  # start each child by exec, where forking is unsafe

    def to_message(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_message(cls, message: dict[str, Any]) -> "Plan":
        return replace(cls(**message), limits=Limits(**message["limits"]))


@dataclass(frozen=True)
class Opening:
    """The cells that every child starts with already run. What they used counts against its limits."""

    replies: list[Reply] = field(default_factory=list)
    seconds: float = 0
    memory: int = 0  # bytes

    def to_message(self) -> list[Any]:
        return [list(map(to_plain, self.replies)), self.seconds, self.memory]

    @classmethod
    def from_message(cls, message: list[Any]) -> "Opening":
        replies, seconds, memory = message
        return cls([from_plain(each, Reply) for each in replies], seconds, memory)
