"""Plain data back into the objects that a check, or a student's function, expects."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from grader.values.codec import SCALARS
from grader.values.simple import Function, Passed, Pickled

Reference = Function | Passed | Pickled


def rebuild(plain: Any, resolve: Callable[[Reference], Any]) -> Any:
    """`resolve` gives what stands for a function that lives elsewhere."""
    if isinstance(plain, Reference):
        return resolve(plain)
    if isinstance(plain, list | tuple) and not SCALARS.issuperset(map(type, plain)):
        return type(plain)(rebuild(item, resolve) for item in plain)
    if isinstance(plain, dict):
        return {key: rebuild(item, resolve) for key, item in plain.items()}
    if is_dataclass(plain) and not isinstance(plain, type):
        record = type(plain)(*(rebuild(getattr(plain, each.name), resolve) for each in fields(plain)))
        return record.rebuilt() if hasattr(record, "rebuilt") else record
    return plain


def holds_function(plain: Any) -> bool:
    """Whether a check could call back into the process that `plain` came from."""
    if is_dataclass(plain):
        return isinstance(plain, Function) or holds_function(vars(plain))
    items = plain.values() if isinstance(plain, dict) else plain if isinstance(plain, list | tuple) else ()
    return not SCALARS.issuperset(map(type, items)) and any(map(holds_function, items))
