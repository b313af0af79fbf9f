"""Plain values to bytes and back. The decoder trusts nothing and runs nothing.

A message is a 4-byte length, that much JSON, then the bytes of its arrays in order. In the JSON a
list is a list, and every other container is an object with one key, its tag.
"""

import json
import math
import struct
from dataclasses import fields
from typing import Any

import numpy as np

from grader.values.arrays import Fit, LabelledArray, LabelledArrays
from grader.values.distributions import Distribution
from grader.values.figures import Figure
from grader.values.models import Model
from grader.values.simple import Function, Opaque, Passed, Pickled, require
from grader.values.tables import Column, Table
from grader.values.topics import Topics

MAX_BYTES = 256 << 20
MAX_JSON_BYTES = 64 << 20
MAX_DEPTH = 40
LIBRARY_RECORDS = (Table, Column, LabelledArray, LabelledArrays, Fit, Distribution, Topics, Figure, Model)
RECORDS = (Opaque, Function, Passed, Pickled, *LIBRARY_RECORDS)
_RECORD_BY_NAME = {record.__name__: record for record in RECORDS}
_DTYPES = {np.dtype(code).str: np.dtype(code) for code in [*"?bBhHiIqQefdFD", "M8[us]", "m8[us]"]}
SCALARS = {type(None), bool, int, float, str}
_LENGTH = struct.Struct("<I")


class BadMessage(Exception):
    """Bytes that `encode` would not have written."""


def encode(value: Any) -> bytes:
    """`value` must be plain already: see `flatten`."""
    buffers: list[bytes] = []
    header = json.dumps(_tag(value, buffers), separators=(",", ":")).encode()
    return b"".join([_LENGTH.pack(len(header)), header, *buffers])


def _tag(value: Any, buffers: list[bytes]) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return value if SCALARS.issuperset(map(type, value)) else [_tag(item, buffers) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _tag(list(value), buffers)}
    if isinstance(value, set):  # its own order differs between runs, and a regrade compares these bytes
        return {"set": _tag(sorted(value, key=repr), buffers)}
    if isinstance(value, dict):
        return {"dict": _tag([part for pair in value.items() for part in pair], buffers)}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, np.ndarray):
        buffers.append(value.tobytes())
        return {"array": [value.dtype.str, *value.shape]}
    if isinstance(value, RECORDS):
        return {type(value).__name__: _tag([getattr(value, field.name) for field in fields(value)], buffers)}
    raise TypeError(f"a {type(value).__name__} is not plain data")


def decode(message: bytes) -> Any:
    try:
        (length,) = _LENGTH.unpack_from(message)
        require(length <= MAX_JSON_BYTES and len(message) <= MAX_BYTES)
        reader = _Reader(message, _LENGTH.size + length)
        value = reader.untag(json.loads(message[_LENGTH.size : reader.offset]), 0)
        require(reader.offset == len(message))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise BadMessage(type(error).__name__) from error
    return value


class _Reader:
    def __init__(self, message: bytes, offset: int) -> None:
        self.message = message
        self.offset = offset

    def untag(self, node: Any, depth: int) -> Any:
        if not isinstance(node, list | dict):
            return node
        require(depth <= MAX_DEPTH)
        if isinstance(node, list):
            return (
                node
                if SCALARS.issuperset(map(type, node))
                else [self.untag(item, depth + 1) for item in node]
            )
        ((tag, body),) = node.items()
        require(isinstance(body, list))
        items = self.untag(body, depth)
        match tag:
            case "tuple":
                return tuple(items)
            case "set":
                return set(_spread(items))
            case "dict":
                return dict(zip(_spread(items[::2]), items[1::2], strict=True))
            case "complex":
                return complex(*items)
            case "array":
                return self.array(*items)
        return _RECORD_BY_NAME[tag](*items)

    def array(self, code: str, *shape: int) -> np.ndarray:
        require(len(shape) <= 32 and all(type(side) is int and side >= 0 for side in shape))
        # An empty array could otherwise claim any number of rows for free.
        require(math.prod(side or 1 for side in shape) <= MAX_BYTES)
        array = np.frombuffer(self.message, _DTYPES[code], math.prod(shape), self.offset)
        self.offset += array.nbytes
        return array.reshape(shape).copy()


def _spread(keys: list[Any]) -> list[Any]:
    """Refuse keys chosen to share a hash, which would make building a dict quadratic."""
    require(len(keys) <= 1000 or np.unique(list(map(hash, keys)), return_counts=True)[1].max() <= 100)
    return keys
