"""A course folder: its settings, masters, locks and receipts."""

from grader.course.master import load_lab
from grader.course.settings import Course

__all__ = ["Course", "load_lab"]
