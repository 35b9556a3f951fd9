"""Turns' times as people write them, whether seconds, times of day or moments, as seconds from the call's start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo

from cohorts.calls.files.rows import BadValue
from cohorts.calls.files.speakers import Utterance
from cohorts.calls.files.spelling import TIME_OF_DAY, Spelling, plain
from cohorts.calls.plausibility import DAY, HOUR, across_midnight
from cohorts.calls.transcript import MAX_SECONDS

WITH_HOURS = re.compile(r"\d{1,2}:\d\d:\d\d(?:[.,]\d+)?")
HOURS_AND_MINUTES = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d")
# The first words of a call come sooner than this, so a later time is one of day.
LATEST_FIRST_TURN = 300
ROUNDED_START = timedelta(minutes=2)


@dataclass(frozen=True)
class Timeline:
    started: datetime | None
    # By the time as it was written.
    seconds: dict[str, float]
    # Times to the minute give the order, but would make every reply instant or a minute late.
    is_rough: bool = False


def timeline(
    said: Sequence[Utterance], started: datetime | None, spelling: Spelling, unit: float | None, zone: tzinfo | None
) -> Timeline:
    """`started` is what the call states, which may be only its day."""
    cells = [cell for each in said for cell in (each.start, each.end) if cell]
    starts = [each.start for each in said if each.start]
    day = started if started and started.time() == time.min else None
    parsed = {cell: _parse(plain(cell), spelling, unit, zone, day) for cell in dict.fromkeys(cells)}
    moments = {cell: value for cell, value in parsed.items() if isinstance(value, datetime)}
    seconds = {cell: value for cell, value in parsed.items() if not isinstance(value, datetime)}
    first: datetime | None
    if moments:
        # Rows after midnight often keep the date on which their call began.
        midnight = min(moments.values()).replace(hour=0, minute=0, second=0, microsecond=0)
        clock = dict(
            zip(moments, _unwrapped([(each - midnight).total_seconds() for each in moments.values()]), strict=True)
        )
        first = midnight + timedelta(seconds=min(clock.values()))
    elif clock := _times_of_day(starts, seconds, has_day=day is not None):
        first = day and day + timedelta(seconds=min(clock.values()))
    else:
        return Timeline(started, seconds)
    if first and (started is None or day or timedelta() < started - first < ROUNDED_START):
        started = first
    wait = (first - started).total_seconds() if first and started else 0
    zero = min(clock.values()) - (wait if 0 < wait < HOUR / 4 else 0)
    is_rough = len(said) > 1 and (len(set(clock.values())) == 1 or not any(value % 60 for value in clock.values()))
    return Timeline(started, seconds | {cell: round(value - zero, 3) for cell, value in clock.items()}, is_rough)


def _unwrapped(times: list[float]) -> list[float]:
    return across_midnight(times) if max(times) - min(times) > DAY / 2 else times


def _parse(
    cell: str, spelling: Spelling, unit: float | None, zone: tzinfo | None, day: datetime | None
) -> float | datetime:
    if _names_time_of_day(cell):
        moment = spelling.moment(f"{day.date() if day else '2000-01-01'} {cell}", zone or (day.tzinfo if day else None))
        return moment if day else moment.hour * HOUR + moment.minute * 60 + moment.second + moment.microsecond / 1e6
    try:
        seconds = spelling.seconds(cell, unit)
    except BadValue:
        if len(cell) < 10:
            raise
        return spelling.moment(cell, zone)
    return seconds if seconds <= MAX_SECONDS or len(cell) < 10 else spelling.moment(cell, zone)


def _names_time_of_day(cell: str) -> bool:
    """As "9:15 pm" and "09:15:00 UTC" do."""
    return TIME_OF_DAY.fullmatch(cell) is not None and not cell.replace(":", "").replace(".", "").isdigit()


def _times_of_day(starts: Sequence[str], seconds: dict[str, float], *, has_day: bool) -> dict[str, float]:
    """The times as seconds after midnight, or nothing if they count from the call's start."""
    written = [plain(cell) for cell in seconds]
    is_short = all(HOURS_AND_MINUTES.fullmatch(cell) for cell in written)
    is_named = any(map(_names_time_of_day, written))
    if not written or not (is_short or is_named or all(WITH_HOURS.fullmatch(cell) for cell in written)):
        return {}
    values = across_midnight([value * (60 if is_short else 1) for value in seconds.values()])
    first, span = min(values), max(values) - min(values)
    if is_short:
        # 09:15 could be nine minutes into the call, but a call has no two turns in one second.
        has_repeats = len(set(starts)) < len(starts)
        is_clock = span < 2 * HOUR and (has_repeats or has_day) and (first >= HOUR or (has_repeats and not span))
    else:
        is_clock = is_named or first >= HOUR or first > max(span, LATEST_FIRST_TURN)
    return dict(zip(seconds, values, strict=True)) if is_clock else {}
