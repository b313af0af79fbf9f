from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from courses import configure
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.timestamps import read_timestamp
from grader.util.errors import UserError
from grader.util.times import parse_time

HOME = ZoneInfo("America/Los_Angeles")


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-15 23:59",
        "2026-01-15 23:59:00 -0800",
        "2026-01-15T23:59:00-08:00",
        "2026-01-16T07:59Z",
        "2026-01-15 23:59 PST",
        "2026-01-16 15:59 UTC+8",
        "2026-01-16 04:59:00.000000 -03",
        "16 Jan 2026 2:59am america/new york",
        "Thursday, January 15, 2026 11:59:00 PM",
        "1/15/2026 23:59",
        " 2026-01-16\u00a008:59 (Europe/Paris)",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_time(text, HOME) == datetime(2026, 1, 16, 7, 59)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2026-01-15 23:59 America/New_Yrok", "such as America/New_York"),
        ("2026-01-15 23:59 EST", "abbreviation"),
        ("2026-07-15 23:59 PST", "abbreviation"),
        ("2026-01-15 23:59 Etc/GMT+8", "not a time zone"),
        ("2026-01-15 23:59 +2500", "not a time zone"),
        ("23:59 IST 2026-01-15", "not a date"),
        ("01/02/2026 23:59", "02 January or 01 February"),
        ("2026-01-15", "a time"),
        ("15 January 23:59", "full year"),
        ("15/01/26 23:59", "full year"),
        ("2026-13-01 23:59", "not a date"),
        ("Friday 15 January 2026 23:59", "Thursday"),
        ("2026-03-08 02:30", "does not exist"),
        ("2026-11-01 01:30", "-0700 or -0800"),
    ],
)
def test_unclear_times_are_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_time(text, HOME)


def test_a_time_needs_some_zone():
    with pytest.raises(UserError, match="names no time zone"):
        parse_time("2026-01-15 23:59", None)


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2037, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["America/Los_Angeles", "Europe/Dublin", "Asia/Kolkata", "America/Sao_Paulo", "UTC"]),
    st.sampled_from(["%Y-%m-%d %H:%M:%S.%f %Z", "%Y-%m-%dT%H:%M:%S.%f%z", "%d %B %Y, %I:%M:%S.%f %p %z"]),
)
def test_any_moment_is_read_back(moment, place, layout):
    text = moment.astimezone(ZoneInfo(place)).strftime(layout)
    assert parse_time(text, ZoneInfo(place)) == moment.replace(tzinfo=None)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(["2026", "01", "9999", "0", "Jan", "pm", "UTC", "Z", "Mon", "inf", *"-+:/., T²"])
        | st.text(max_size=2)
    ).map("".join)
)
def test_any_text_is_a_time_or_a_message(text):
    try:
        assert parse_time(text, HOME).tzinfo is None
    except UserError as error:
        assert str(error).endswith(".")


def test_timestamp_files(plain):
    path = plain.folder / "timestamp.txt"
    assert read_timestamp(path) is None
    for text, expected in {
        "\n": None,
        "2026-01-15 23:59:00.500000 UTC": datetime(2026, 1, 15, 23, 59, 0, 500000),
        "\ufeff2026-01-15 23:59:00\r\n": datetime(2026, 1, 15, 23, 59),
        "2026-01-15 23:59:00 -0800": datetime(2026, 1, 16, 7, 59),
    }.items():
        path.write_text(text)
        assert read_timestamp(path) == expected
    path.write_text("2026-01-15 23:59:00.000000 PST")
    with pytest.raises(UserError, match="timestamp.txt: 'PST'"):
        read_timestamp(path, plain.course)
    configure(plain.folder, 'c.Exchange.timezone = "US/Pacific"')
    assert read_timestamp(path, plain.course) == datetime(2026, 1, 16, 7, 59)
