"""SciPy's frozen distributions as plain data, and back."""

import sys
from dataclasses import dataclass
from typing import Any

from grader.values.simple import require

_PARAMETERS = {"multivariate_normal": ("mean", "cov"), "dirichlet": ("alpha",)}


@dataclass(frozen=True, eq=False)
class Distribution:
    family: str
    positional: list[Any]
    named: dict[str, Any]

    def __post_init__(self) -> None:
        require(isinstance(self.family, str))
        require(isinstance(self.positional, list) and isinstance(self.named, dict))

    @classmethod
    def of(cls, value: Any) -> "Distribution | None":
        if not type(value).__module__.startswith("scipy.stats."):
            return None
        if (family := type(value).__name__.removesuffix("_frozen")) in _PARAMETERS:
            named = {"allow_singular": True} if hasattr(value, "allow_singular") else {}
            return cls(family, [getattr(value, name) for name in _PARAMETERS[family]], named)
        own = getattr(value, "dist", None)
        family = str(getattr(own, "name", ""))
        known = getattr(sys.modules["scipy.stats"], family, None)
        return cls(family, list(value.args), value.kwds) if known and type(known) is type(own) else None

    def rebuilt(self) -> Any:
        from scipy import stats

        family = getattr(stats, self.family)
        require(self.family in _PARAMETERS or isinstance(family, stats.rv_continuous | stats.rv_discrete))
        return family(*self.positional, **self.named)
