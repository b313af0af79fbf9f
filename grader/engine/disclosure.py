"""What a student may be told of an error that arose after their code saw something hidden.

Their code chooses an error's type, text and subject, and could spell a hidden input in any of them.
"""

import builtins
from collections.abc import Collection

from grader.values.calls import Undefined
from grader.values.flatten import TooLarge
from grader.values.messages import Raised

_BUILT_IN = {
    name
    for name, each in vars(builtins).items()
    if isinstance(each, type) and issubclass(each, BaseException)
}
_LIBRARIES = {
    "LinAlgError",
    "AxisError",
    "SamplingError",
    "StdinNotImplementedError",
    "UsageError",
    "URLError",
    "gaierror",
}
_NAMES = {*_BUILT_IN, *_LIBRARIES, Undefined.__name__, TooLarge.__name__}
_MOST_SUBJECTS = 16  # a longer list would be an alphabet


def disclosed(error: Raised, subjects: Collection[str]) -> Raised:
    """A well-known type at most. `subjects` are missing names that were known before any hidden work."""
    subject = error.subject if error.subject in sorted(subjects)[:_MOST_SUBJECTS] else ""
    return Raised(error.name if error.name in _NAMES else "", subject=subject)
