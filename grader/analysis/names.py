"""The global names that a cell binds and reads. The cell is never run, and need not be valid."""

import builtins
import re
import symtable
import warnings
from dataclasses import dataclass
from functools import lru_cache

_MAGIC = re.compile(r"^([ \t]*)(?:%%?time[ \t]+|[%!].*)", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:(?:async def|def|class) (\w+)|(\w+) ?=(?!=))", re.MULTILINE)
_BUILTINS = frozenset(vars(builtins))
_FILENAME = "cell"
_LONGEST_PARSED = 200_000
# Students' invalid escapes are no news to a TA.
warnings.filterwarnings("ignore", module=f"{_FILENAME}$")


@dataclass(frozen=True)
class Names:
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()  # at any depth, so also when a function defined here is called
    is_python: bool = False


@lru_cache(maxsize=512)
def names_in(source: str) -> Names:
    try:
        if len(source) > _LONGEST_PARSED:
            raise ValueError
        table = symtable.symtable(_MAGIC.sub(r"\1", source), _FILENAME, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        defined = frozenset(name or target for name, target in _DEFINITION.findall(source))
        return Names(defined, frozenset(re.findall(r"\w+", source)) - _BUILTINS)
    binds = {each.get_name() for each in table.get_symbols() if each.is_assigned() or each.is_imported()}
    reads, scopes = set(), [table]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        reads |= {
            each.get_name() for each in scope.get_symbols() if each.is_referenced() and each.is_global()
        }
    return Names(frozenset(binds), frozenset(reads - _BUILTINS), True)
