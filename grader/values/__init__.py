"""Bounded plain data: all that crosses between a student's process and the judge."""

from grader.values.codec import BadMessage, decode, encode
from grader.values.figures import Figure
from grader.values.flatten import TooLarge, flatten
from grader.values.simple import Function, Opaque
from grader.values.tables import Table
from grader.values.topics import Topics

__all__ = [
    "BadMessage",
    "Figure",
    "Function",
    "Opaque",
    "Table",
    "TooLarge",
    "Topics",
    "decode",
    "encode",
    "flatten",
]
