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
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import stats

from grader.values import BadMessage, Opaque, TooLarge, decode, encode, flatten
from grader.values.rebuild import rebuild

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
        forged({"Fit": ["text", True]}),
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


def test_endless_and_circular_values_are_too_large():
    loop = []
    loop.append(loop)
    for value in (loop, count(), np.broadcast_to(0.0, (10**6, 10**6))):
        with pytest.raises(TooLarge):
            flatten(value)


def crossed(value):
    return rebuild(decode(encode(flatten(value))), repr)


LABELS = st.sampled_from([st.integers(-9, 9), st.text(max_size=2), st.floats(-1, 1), st.tuples(st.booleans(), st.text(max_size=1))])  # fmt: skip
CELLS = st.sampled_from([st.floats(), st.integers(-9, 9), st.booleans(), st.text(max_size=2), st.datetimes()])


@given(st.data(), st.integers(1, 4), st.integers(1, 3))
def test_frames_and_series_are_rebuilt_whole(data, rows, columns):
    def several(kind, count):
        return data.draw(st.lists(data.draw(kind), min_size=count, max_size=count))

    frame = pd.DataFrame({place: several(CELLS, rows) for place in range(columns)})
    frame.index, frame.columns = pd.Index(several(LABELS, rows)), pd.Index(several(LABELS, columns))
    frame.index.names = list("ab")[: frame.index.nlevels]
    pd.testing.assert_frame_equal(crossed(frame), frame)
    pd.testing.assert_series_equal(crossed(frame.iloc[:, 0]), frame.iloc[:, 0])


def test_xarray_objects_and_distributions_are_rebuilt():
    coords = {"chain": [0, 1], "school": ["a", "b", "c"]}
    group = xr.Dataset({"theta": (("chain", "draw", "school"), np.arange(24.0).reshape(2, 4, 3))}, coords)
    stacked = group.assign_coords(draw=range(4)).stack(sample=("chain", "draw"))
    for value in (group, group.theta, stacked, xr.DataTree.from_dict({"posterior": group, "prior": group})):
        xr.testing.assert_identical(crossed(value), value)
    assert crossed(stats.gamma(3, scale=2)).mean() == 6
    assert crossed(stats.dirichlet([1, 3])).mean().tolist() == [0.25, 0.75]
    with pytest.raises(ValueError):
        rebuild(decode(forged({"Distribution": ["describe", [[1]], {"dict": []}]})), repr)
