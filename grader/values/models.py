"""A PyMC model stays in its own process. A check gets a function that asks it questions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.values import model_queries
from grader.values.simple import is_instance


@dataclass(frozen=True, eq=False)
class Model:
    ask: Callable[..., Any]  # takes the name of a function of `model_queries`, and its arguments

    @classmethod
    def of(cls, value: Any) -> "Model | None":
        return cls(partial(_answer, value)) if is_instance(value, "pymc", "Model") else None


def _answer(model: Any, query: str, *arguments: Any) -> Any:
    return getattr(model_queries, query)(model, *arguments)
