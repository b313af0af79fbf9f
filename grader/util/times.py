"""Times as people and other programs write them, to nbgrader's naive UTC. Nothing is guessed."""

import difflib
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

from grader.util.errors import UserError

EXAMPLE = "2026-01-15 23:59 America/New_York"
YEARS = range(1970, 2200)
_MAX_LENGTH = 100
_WEEKDAY = re.compile("(mon|tue|wed|thu|fri|sat|sun)", re.IGNORECASE)
_OFFSET = r"(?:UTC|GMT)?\s?([+-])(\d\d?)(?::?([0-5]\d))?"
# The zone is split off first: dateutil drops names that it does not know, and reverses the sign of UTC+8.
_ZONED = re.compile(
    r"(?P<clock>.*?\d(?::\d\d(?:[.,]\d+)?(?![:.\d])(?:\s?[ap]\.?m\b\.?)?+|\s?[ap]\.?m\b\.?))[\s,]*"
    rf"\(?(?P<zone>{_OFFSET}|[a-z][\w/+ -]*)\)?",
    re.IGNORECASE,
)


def find_zone(name: str) -> tzinfo:
    """UTC, an offset such as -0800, or a place such as America/New_York."""
    name = name.strip()
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if (offset := re.fullmatch(_OFFSET, name, re.IGNORECASE)) and int(offset[2]) <= 14:
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    places, key = _places(), name.lower().replace(" ", "_")
    if key in places:
        return ZoneInfo(places[key])
    close = [place for place in places if place.endswith(f"/{key}")] or difflib.get_close_matches(key, places)
    cause = "is not a time zone"
    if name.isalpha() and len(name) <= 4 and not close:
        cause = "is an abbreviation, and those mean different things by place and season"
    example = places[close[0]] if close else "America/New_York"
    raise UserError(f"{name!r} {cause}. Name a place, such as {example}, or an offset, such as -0500.")


def parse_time(text: str, home: tzinfo | None, unzoned: tzinfo | None = None) -> datetime:
    """A time that names no zone is in `unzoned`, or else `home`, whose own abbreviations are understood."""
    text = " ".join(text.split())
    if len(text) > _MAX_LENGTH:
        raise UserError(f"{text[:40]!r}... is too long for a time. Write it like {EXAMPLE}.")
    zoned = _ZONED.fullmatch(text)
    if zoned and re.search(r"\d{4}", zoned["clock"]):
        clock, name = _wall_clock(zoned["clock"]), zoned["zone"]
        for fold in (0, 1):
            local = clock.replace(tzinfo=home, fold=fold)
            if local.tzname() == name.upper():
                return _naive_utc(local)
        return to_utc(clock, find_zone(name))
    clock, zone = _wall_clock(text), unzoned or home
    if zone is None:
        raise UserError(
            f"{text!r} names no time zone. Write it like {EXAMPLE}, "
            "or set c.Deadlines.timezone in nbgrader_config.py."
        )
    return to_utc(clock, zone)


def to_utc(clock: datetime, zone: tzinfo) -> datetime:
    local = clock.replace(tzinfo=zone)
    if not tz.datetime_exists(local):
        raise UserError(f"{clock} does not exist in {zone}: the clocks skip it. Give another time.")
    if tz.datetime_ambiguous(local):
        offsets = " or ".join(f"{local.replace(fold=fold):%z}" for fold in (0, 1))
        raise UserError(f"{clock} happens twice in {zone}, as the clocks go back. End it with {offsets}.")
    return _naive_utc(local)


def show_time(moment: datetime, zone: tzinfo | None) -> str:
    local = moment.replace(tzinfo=UTC).astimezone(zone or UTC)
    return f"{local:%a %Y-%m-%d %H:%M}{local.strftime(':%S') if local.second else ''} {local:%Z}"


def show_length(length: timedelta) -> str:
    minutes, seconds = divmod(length.seconds, 60)
    parts = [(length.days, "d"), (minutes // 60, "h"), (minutes % 60, "min"), (seconds, "s")]
    return " ".join([f"{count} {unit}" for count, unit in parts if count][:2]) or "0 s"


def _naive_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


def _wall_clock(text: str) -> datetime:
    def refuse_zone(name: str | None, offset: int | None) -> None:
        if name or offset is not None:
            raise ValueError("the zone comes last")

    def read(default: datetime, dayfirst: bool = False) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=refuse_zone)

    try:
        clock = read(datetime(2000, 1, 1))
        whole = clock == read(datetime(2004, 3, 2, 1)) and str(clock.year) in text
        swapped = clock if text.startswith(str(clock.year)) else read(clock, dayfirst=True)
    except (ValueError, ArithmeticError) as error:
        raise UserError(f"{text!r} is not a date and time. Write it like {EXAMPLE}.") from error
    if not whole or clock.year not in YEARS:
        raise UserError(f"{text!r} needs a full year, a month, a day and a time. Write it like {EXAMPLE}.")
    weekday = _WEEKDAY.match(text)
    if weekday and weekday[1].title() != f"{clock:%a}":
        raise UserError(f"{text!r} names the wrong day: that date is a {clock:%A}. Correct one of them.")
    if swapped != clock:
        raise UserError(f"{text!r} could be {clock:%d %B} or {swapped:%d %B}. Write it like {EXAMPLE}.")
    return clock


@cache
def _places() -> dict[str, str]:
    # Names without a slash, such as EST, ignore summer time; Etc/GMT+8 lies west of Greenwich.
    names = sorted(name for name in available_timezones() if "/" in name)
    return {name.lower(): name for name in names if not name.startswith(("Etc/GMT+", "Etc/GMT-"))}


def utc_now() -> datetime:
    return _naive_utc(datetime.now(UTC))
