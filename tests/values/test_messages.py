"""Messages between the judge and a student's process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.model.limits import Stop
from grader.values import BadMessage, encode
from grader.values.messages import (
    MAX_TEXT,
    Author,
    CallFunction,
    Raised,
    ReadVariable,
    Reply,
    Request,
    RunCell,
    pack,
    unpack,
)

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=7)
)
RAISED = st.builds(Raised, st.text(), st.text(), st.text(), st.none() | st.integers())


@given(st.builds(Reply, PLAIN, st.none() | RAISED, st.lists(PLAIN), st.none() | st.sampled_from(Stop)))
def test_a_reply_survives_the_trip(reply):
    assert unpack(pack(reply), Reply) == reply


@pytest.mark.parametrize(
    "asked",
    [
        RunCell("x", Author.TEST, ["abs"], later_names=["y"]),
        ReadVariable("x"),
        CallFunction(0, 1, {0: [2]}, {"rng": 3}, 4),
    ],
)
def test_a_request_survives_the_trip_and_is_no_reply(asked):
    assert unpack(pack(asked), Request) == asked
    with pytest.raises(BadMessage):
        unpack(pack(asked), Reply)


@given(
    st.tuples(
        PLAIN,
        PLAIN | st.lists(PLAIN, min_size=6, max_size=6).map(lambda rest: ["Raised", *rest]),
        PLAIN,
        PLAIN,
    )
)
def test_a_forged_reply_is_refused_or_has_the_declared_types(fields):
    try:
        reply = unpack(encode(["Reply", *fields, [], False]), Reply)
    except BadMessage:
        return
    assert isinstance(reply.outputs, list) and isinstance(reply.stopped, Stop | None)
    assert reply.error is None or isinstance(reply.error.name, str)


def test_an_errors_text_is_bounded():
    assert len(unpack(pack(Reply(error=Raised("E", "x" * 10**6))), Reply).error.text) == MAX_TEXT
