"""What instructors import in a hidden-test region."""

from grader.checks import expect
from grader.checks.core import Mistake
from grader.checks.running import check

__all__ = ["Mistake", "check", "expect"]
