"""What a column's values look like, whatever it is called."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, pairwise

from cohorts.calls.files.captions import is_captions
from cohorts.calls.files.columns import Column, match, words_of
from cohorts.calls.files.documents import is_dialogue
from cohorts.calls.files.labels import SIDES, known_role
from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.rows import BadValue
from cohorts.calls.files.speakers import Cast
from cohorts.calls.files.spelling import EITHER_WAY, TIME_OF_DAY, Spelling, is_missing, plain
from cohorts.calls.files.tool_lists import is_tool_list
from cohorts.calls.files.written_lines import split_lines
from cohorts.calls.platforms.payload import decoded

# Epoch seconds and milliseconds of this century's first third. No North American phone number starts with 1.
EPOCH = re.compile(r"1[2-9]\d{8}(?:\d{3})?(?:\.\d+)?")
DATE_LIKE = re.compile(r"\d{4}|\d[./-] ?\w+[./-] ?\d")
NUMBER = re.compile(r"\+?[\d.,' ]*\d")
CODE = re.compile(r"#?[\w.:/-]*\d[\w.:/-]*")
LONG_CODE = re.compile(r"(?=.*[a-z].*\d|.*\d.*[a-z])[\w-]{16,}", re.IGNORECASE)
PHONE = re.compile(r"\+?[\d ().-]{7,}")
CHARACTERS_LOOKED_AT = 3000
VALUES_TESTED = 40


@dataclass
class ColumnProfile:
    column: Column
    # One for each row of the sample, with an empty one where nothing is known.
    cells: Sequence[str]

    @cached_property
    def values(self) -> list[str]:
        return [cell.strip() for cell in self.cells if not is_missing(cell)]

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(self.column.title))

    def is_titled(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(" ".join(words_of(self.column.title))) is not None

    def mostly(self, holds: Callable[[str], object]) -> bool:
        tested = self.values[:VALUES_TESTED]
        return 2 * sum(bool(holds(value)) for value in tested) > len(tested)

    @cached_property
    def is_dialogue(self) -> bool:
        return self.mostly(_is_dialogue)

    @cached_property
    def starts_with_label(self) -> bool:
        return self.mostly(lambda value: known_role(split_lines(value[:200])[0].label) in SIDES and ":" in value)

    @cached_property
    def is_tool_list(self) -> bool:
        return self.mostly(lambda value: is_tool_list(self.column.title, decoded(value)))

    @cached_property
    def names_both_sides(self) -> bool:
        roles = [known_role(value) for value in self.values if len(value) < 40]
        return set(SIDES) <= set(roles) and 5 * sum(map(bool, roles)) >= 4 * len(self.values)

    @cached_property
    def wordiness(self) -> float:
        """The mean number of words, for values that are neither numbers nor dates nor JSON."""
        if (
            not self.values
            or self.is_date
            or not self.mostly(lambda value: value[0] not in "[{" and _has_letters(value))
        ):
            return 0
        return sum(max(len(value.split()), len(value) / 8) for value in self.values) / len(self.values)

    @cached_property
    def is_date(self) -> bool:
        return self.mostly(as_moment)

    @cached_property
    def has_time_of_day(self) -> bool:
        return self.mostly(lambda value: ":" in value or EPOCH.fullmatch(value))

    @cached_property
    def is_clock(self) -> bool:
        return self.mostly(lambda value: TIME_OF_DAY.fullmatch(plain(value)))

    @cached_property
    def is_number(self) -> bool:
        return self.mostly(lambda value: len(value) < 30 and NUMBER.fullmatch(value))

    @cached_property
    def is_length(self) -> bool:
        """As "84", "1:24" and "1m 24s" could be."""
        return not self.is_date and self.mostly(lambda value: as_seconds(value) is not None)

    @cached_property
    def is_phone(self) -> bool:
        return self.mostly(lambda value: len(value) < 30 and PHONE.fullmatch(value))

    @cached_property
    def is_code(self) -> bool:
        is_short = self.mostly(lambda value: len(value) < 100 and CODE.fullmatch(value) and "://" not in value)
        return is_short and not self.is_date and not self.is_clock

    @cached_property
    def is_long_code(self) -> bool:
        return self.is_code and self.mostly(LONG_CODE.fullmatch)

    @property
    def is_distinct(self) -> bool:
        return bool(self.values) and 10 * len(set(self.values)) >= 9 * len(self.values)

    @property
    def counts_rows(self) -> bool:
        return self.is_number and len(self.values) > 1 and set(self.steps) == {1}

    @property
    def comes_in_runs(self) -> bool:
        """As the id of a call's rows does: it changes, stays for a while, and does not come back."""
        runs = sum(1 for _ in groupby(self.values))
        is_written_once = len(self.values) <= 0.6 * len(self.cells) and not is_missing(self.cells[0])
        return 1 < runs <= len(set(self.values)) + 1 and (runs <= 0.7 * len(self.values) or is_written_once)

    @cached_property
    def times(self) -> list[float]:
        """The first values in seconds, of whatever they count from."""
        tested = self.values[:VALUES_TESTED]
        if self.is_date:
            return [moment.timestamp() for value in tested if (moment := as_moment(value))]
        return [seconds for value in tested if (seconds := as_seconds(value)) is not None]

    @property
    def steps(self) -> list[float]:
        return [later - earlier for earlier, later in pairwise(self.times)]


def as_moment(value: str) -> datetime | None:
    """The value as a date, if it could be one in any file. Of bare numbers, only an epoch time can."""
    is_number = value.count(".") < 2 and NUMBER.fullmatch(value)
    if not EPOCH.fullmatch(value) and (len(value) > 70 or is_number or not DATE_LIKE.search(value)):
        return None
    try:
        return _any_spelling().moment(value)
    except BadValue:
        return None


def as_seconds(value: str) -> float | None:
    """The value as a length, roughly: 84,200 is taken for thousands."""
    try:
        return _any_spelling().seconds(value.replace(",", "") if EITHER_WAY.fullmatch(value) else value)
    except BadValue:
        return None


def _any_spelling() -> Spelling:
    spelling = Spelling(UTC, None)
    spelling.settle_dates()
    return spelling


def _has_letters(value: str) -> bool:
    return any(map(str.isalpha, value[:100])) and "://" not in value[:10]


def _is_dialogue(value: str) -> bool:
    if isinstance(turns := decoded(value), list):
        return any(isinstance(turn, dict) and _is_turn(turn) for turn in turns[:5])
    if not isinstance(turns, str):
        return False
    lines = split_lines(value[:CHARACTERS_LOOKED_AT])
    return is_captions(value) or (
        sum(bool(line.label) for line in lines) > 1 and is_dialogue(lines, Cast(FileMapping()))
    )


def _is_turn(item: dict[str, object]) -> bool:
    fields = match(tuple(item)[:100], "listed turn").fields
    names_a_side = any(
        isinstance(value, str) and len(value) < 40 and known_role(value) in SIDES for value in item.values()
    )
    return {"speaker", "text"} <= fields.keys() or (names_a_side and len(item) > 1 and "speaker" not in fields)
