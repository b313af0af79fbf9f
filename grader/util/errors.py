"""Errors that reach a person as one message, with no traceback."""


class UserError(Exception):
    """Names the file, the cause and the next step."""


class Unreadable(UserError):
    """A submission that cannot be graded as handed in. It gets no score, not a zero."""
