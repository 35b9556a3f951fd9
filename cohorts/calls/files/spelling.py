"""Reads dates, durations, numbers and yes-or-no values as people and spreadsheets write them."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from cohorts.calls.files.columns import SECONDS_PER
from cohorts.calls.files.rows import BadValue, Undecided, quoted
from cohorts.calls.platforms.payload import epoch

MISSING = {"", "-", "--", "\u2013", "\u2014", "n/a", "na", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"}
YES_OR_NO = dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero"), True) | dict.fromkeys(
    ("false", "no", "falsch", "faux", "falso"), False
)
TICKS = dict.fromkeys(("1", "1.0", "1,0", "y", "t", "x", "on", "✓", "ja", "oui", "si", "sí"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "n", "f", "off", "nein", "non"), False
)
CURRENCIES = "$€£¥₹"
SPREADSHEET_DAY_ZERO = datetime.fromisoformat("1899-12-30")
EARLIEST_EPOCH_SECONDS = 6e8
LONGEST_VALUE = 100
PLAIN_NUMBER = re.compile(r"\d*\.?\d+(?:e[+-]?\d\d?)?")
SURE_DECIMAL = re.compile(r"(?:\d+|\d{1,3}(?:[.,]\d{3})+)([.,])(?:\d{1,2}|\d{4,})|(?:0|\d{4,})([.,])\d+")
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"([1-9]\d{0,2}([ ,.'])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
AMOUNT_DIGITS = re.compile(r"(?!0\d)(?!\d{16})\d(?:[\d., ']*\d)?")
CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
AMOUNT = re.compile(r"(\d[\d.,]*) ?([a-z]+)\.?(?:,? and |,? ?)")
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?[a-z]{1,4}| ?[+-][\d:]+)?", re.I)
ZONE_NAME = re.compile(r"\[?\b([A-Z][a-z]+(?:/[A-Za-z_-]+){1,2})\]?$")
ZONE_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]{6,}\)$")
# Abbreviations that name one offset only. CST and IST do not.
ZONES = {
    name: timezone(timedelta(hours=hours))
    for hours, names in (
        {-8: "PST", -7: "PDT MST", -6: "MDT", -5: "CDT EST", -4: "EDT", 0: "UTC GMT Z WET"}
        | {1: "BST CET WEST", 2: "CEST EET", 3: "EEST", 9: "JST", 10: "AEST", 11: "AEDT"}
    ).items()
    for name in names.split()
}


def plain(cell: str) -> str:
    """The cell with full-width digits, odd spaces and a spreadsheet's leading apostrophe made ordinary."""
    return " ".join(unicodedata.normalize("NFKC", cell[:LONGEST_VALUE]).split()).lstrip("'")


def is_missing(cell: str) -> bool:
    return len(cell) < 10 and cell.strip().lower() in MISSING


def boolean(cell: str) -> bool:
    word = plain(cell).lower()
    answer = YES_OR_NO.get(word, TICKS.get(word))
    if answer is None:
        raise BadValue(f"{quoted(cell)} is neither yes nor no.")
    return answer


def named_zone(name: str) -> tzinfo:
    with suppress(KeyError, ValueError, OSError):
        return ZONES.get(name.upper()) or ZoneInfo(name)
    with suppress(ValueError):
        return datetime.strptime(ZONE_NOISE.sub("", name), "%z").tzinfo or UTC
    raise BadValue(f"The time zone {quoted(name)} is unknown or ambiguous. Give an offset or a name like Asia/Kolkata.")


@dataclass
class Spelling:
    """How one file writes dates and numbers, learnt from those of its values that can be read only one way."""

    time_zone: tzinfo
    day_first: bool | None
    # Files separated by semicolons come from places where 1.234 may be a thousand and more.
    point_may_group: bool = False
    _decimal_marks: set[str] = field(default_factory=set)
    _day_orders: set[bool] = field(default_factory=set)
    _has_seen_all: bool = False
    # The first date that reads either way round.
    doubtful_date: str = ""

    def note_number(self, cell: str) -> None:
        if sure := SURE_DECIMAL.fullmatch(cell[:LONGEST_VALUE].strip(f"{CURRENCIES}ms -")):
            self._decimal_marks.add(sure[1] or sure[2])

    def settle_dates(self) -> None:
        """Call once every date has been tried. If the order is still unknown, the day is guessed to be first."""
        self._has_seen_all = True
        if self.day_first is None and len(self._day_orders) == 1:
            self.day_first = self._day_orders.pop()

    def number(self, cell: str, *, is_whole: bool = False) -> float:
        """`is_whole` is for milliseconds, where 84,200 can only be thousands."""
        written = plain(cell).lower().removeprefix("+")
        if EITHER_WAY.fullmatch(written):
            return self._read_either_way(written, is_whole)
        if PLAIN_NUMBER.fullmatch(written.replace(",", ".")):
            return float(written.replace(",", "."))
        if grouped := GROUPED.fullmatch(written):
            return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
        raise BadValue(f"{quoted(cell)} is not a number of zero or more.")

    def amount(self, cell: str) -> float | None:
        """The number in a cell that may hold anything, or None. A leading zero or plus marks a code or a phone."""
        written = plain(cell).replace("\u2212", "-")
        digits = written.lstrip(f"{CURRENCIES} -").rstrip(f"{CURRENCIES} ")
        # Three groups set off by spaces are more often a phone number than millions.
        if not AMOUNT_DIGITS.fullmatch(digits) or digits.count(" ") > 1 or digits.count(".") > 2:
            return None
        try:
            is_thousands = not self.point_may_group and not self._decimal_marks and "," in digits
            return self.number(digits, is_whole=is_thousands) * (-1 if "-" in written else 1)
        except BadValue:
            return None

    def _read_either_way(self, written: str, is_whole: bool) -> float:
        mark = written[-4]
        if len(self._decimal_marks) == 1:
            is_decimal = mark in self._decimal_marks
        elif mark == "." and not self.point_may_group:
            is_decimal = True
        elif is_whole:
            is_decimal = False
        else:
            raise BadValue(f"{quoted(written)} could be decimals or thousands. Write it without a thousands mark.")
        return float(written.replace(mark, "." if is_decimal else ""))

    def seconds(self, cell: str, unit: float | None = None) -> float:
        """A length of time: 84.2, 1:24, 0:01:24, 1m 24s or PT1M24S. `unit` is the worth of a bare number."""
        written = plain(cell).lower()
        if clock := CLOCK.fullmatch(written):
            days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
            if hours >= 24 and not seconds:
                raise BadValue(f"{quoted(cell)} looks like minutes that Excel took for hours. Write it as 0:mm:ss.")
            return round(((days * 24 + hours) * 60 + minutes) * 60 + seconds, 3)
        written = written.removeprefix("pt")
        amounts = AMOUNT.findall(written)
        if amounts and not AMOUNT.sub("", written) and all(word in SECONDS_PER for _, word in amounts):
            parts = ((amount, SECONDS_PER[word]) for amount, word in amounts)
            return round(sum(self.number(amount, is_whole=worth < 1) * worth for amount, worth in parts), 3)
        if not PLAIN_NUMBER.fullmatch(re.sub("[ ,.'+]", "", written)):
            raise BadValue(f"{quoted(cell)} is not a length of time, such as 84, 1:24 or 1m 24s.")
        return round(self.number(written, is_whole=(unit or 1) < 1) * (unit or 1), 3)

    def moment(self, cell: str, zone: tzinfo | None = None) -> datetime:
        written = plain(cell)
        if named := ZONE_NAME.search(written):
            zone, written = named_zone(named[1]), written[: named.start()].strip()
        try:
            moment = self._parse_moment(written)
        except BadValue:
            raise
        except (ValueError, ArithmeticError):
            raise BadValue(f"{quoted(cell)} is not a date, such as 2026-03-02 09:15.") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=zone or self.time_zone)

    def _parse_moment(self, written: str) -> datetime:
        if "-" in written:
            with suppress(ValueError):
                return datetime.fromisoformat(written)
        with suppress(BadValue):
            count = self.number(written)
            if 30_000 < count < 110_000:
                return SPREADSHEET_DAY_ZERO + timedelta(seconds=round(count * 86_400))
            if EARLIEST_EPOCH_SECONDS < count < 1e13 and (seconds := epoch(count)):
                return datetime.fromtimestamp(seconds, UTC)
        if found := DAY_AND_MONTH.search(written):
            day_first = self._is_day_first(found)
            day, month = (found[1], found[3]) if day_first else (found[3], found[1])
            if int(month) > 12:
                raise BadValue(f"{quoted(found[0])} is no date when the {'day' if day_first else 'month'} is first.")
            year = found[4] if len(found[4]) == 4 else f"20{found[4]}"
            written = f"{year}-{month:0>2}-{day:0>2} {written[: found.start()]} {written[found.end() :]}"
        # dateutil fills what is missing from the default, so two defaults show whether anything was.
        one, other = (
            parser.parse(ZONE_NOISE.sub("", written), default=datetime(year, month, month), tzinfos=_zone)  # noqa: DTZ001
            for year, month in ((2000, 1), (2004, 3))
        )
        if one != other:
            raise ValueError(written)
        return one

    def _is_day_first(self, date: re.Match[str]) -> bool:
        first, second = int(date[1]), int(date[3])
        is_doubtful = first != second and max(first, second) <= 12
        if is_doubtful:
            self.doubtful_date = self.doubtful_date or date[0]
        if self.day_first is not None:
            return self.day_first
        if is_doubtful and not self._has_seen_all:
            raise Undecided
        if (first > 12) != (second > 12) and max(first, second) <= 31:
            self._day_orders.add(first > 12)
        return second <= 12


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    return named_zone(name) if name else None
