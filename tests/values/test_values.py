"""The codec between a student's process and the judge."""

import json
import struct
import subprocess
import sys
from collections import namedtuple
from fractions import Fraction
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.values import BadMessage, Opaque, TooLarge, decode, encode, flatten

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.complex_numbers()
ARRAYS = arrays.arrays(
    arrays.boolean_dtypes()
    | arrays.integer_dtypes()
    | arrays.floating_dtypes()
    | arrays.complex_number_dtypes(),
    arrays.array_shapes(min_dims=0, min_side=0),
)
VALUES = st.recursive(
    SCALARS | ARRAYS,
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text() | st.integers(), inner)
    ),
    max_leaves=12,
)


@given(VALUES)
def test_round_trip(value):
    plain = flatten(value)
    decoded = decode(encode(plain))
    assert type(decoded) is type(value) and encode(decoded) == encode(plain)
    np.testing.assert_equal(decoded, value)


@given(VALUES, st.integers(0), st.binary(max_size=4), st.integers(0, 4))
def test_damaged_bytes_decode_or_are_refused(value, place, junk, cut):
    message = encode(flatten(value))
    place %= len(message)
    try:
        decoded = decode(message[:place] + junk + message[place + cut :])
    except BadMessage:
        return
    assert encode(decoded)


def forged(node, tail=b""):
    header = node if isinstance(node, bytes) else json.dumps(node).encode()
    return struct.pack("<I", len(header)) + header + tail


@pytest.mark.parametrize(
    "message",
    [
        b"",
        forged({"array": ["|O", 1]}, bytes(8)),
        forged({"array": ["<f8", 10**12]}),
        forged({"array": ["<f8", 10**12, 0]}),
        forged({"array": ["<f8", -1]}, bytes(8)),
        forged({"dict": [[], 1]}),
        forged({"eval": ["1"]}),
        forged({"Table": [{"dict": ["a", [1, 2]]}, [0]]}),
        forged({"Draws": [{"dict": ["mu", "text"]}]}),
        forged({"set": [n * (2**61 - 1) for n in range(5000)]}),
        forged(b"[" * 100_000),
        forged(b"9" * 100_000),
        forged(1, b"left over"),
    ],
    ids=lambda message: repr(message[4:30]),
)
def test_forged_messages_are_refused(message):
    with pytest.raises(BadMessage):
        decode(message)


def test_a_set_has_the_same_bytes_in_every_process():
    """Or a regrade would take a check's set of words for a new input, and run every notebook again."""
    script = "from grader.values import encode; print(encode({*'abcdefgh', (1, 'x')}))"
    runs = [[sys.executable, "-c", script]] * 3
    outputs = {subprocess.check_output(run, env={"PYTHONHASHSEED": str(n)}) for n, run in enumerate(runs)}
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "numbers",
    [[0.5] * 2_000_001, [1, 1 << 10_001], json.loads("[" * 21 + "0.5" + "]" * 21)],
    ids=["many", "huge", "deep"],
)
def test_lists_of_plain_numbers_have_the_same_limits(numbers):
    with pytest.raises(TooLarge):
        flatten(numbers)


def test_containers_become_plain():
    class Agreeable(float):
        def __eq__(self, other):
            return True

    pair = namedtuple("Pair", "a b")(np.float32(0.5), Fraction(1, 4))
    assert flatten([pair, range(2), (n for n in (1,)), object()]) == [
        (0.5, 0.25),
        [0, 1],
        [1],
        Opaque("object"),
    ]
    assert flatten(Agreeable(1)) != 2
    assert flatten(pd.Series([1, 2])).tolist() == [1, 2]
    assert decode(encode(flatten(pd.DataFrame({"name": ["a"], "x": [1.5]}))))["name"] == ["a"]


def test_endless_and_circular_values_are_too_large():
    loop = []
    loop.append(loop)
    for value in (loop, count(), np.broadcast_to(0.0, (10**6, 10**6))):
        with pytest.raises(TooLarge):
            flatten(value)
