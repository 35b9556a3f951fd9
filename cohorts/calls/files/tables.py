"""Reads a table in two passes. The first sets every row aside on disk and learns how dates are written."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise

from cohorts.calls.files.columns import SECONDS_PER, Header, read_header, words_of
from cohorts.calls.files.layouts import BadTurn, call_from_row, call_from_turn_rows
from cohorts.calls.files.records import WHOLE_WITH_POINT, Record
from cohorts.calls.files.rows import BadValue, Row, UnreadableFile, quoted
from cohorts.calls.files.spelling import EARLIEST_EPOCH_SECONDS, Spelling
from cohorts.calls.platforms.payload import number
from cohorts.calls.transcript import MAX_TURNS, InvalidCall

MAX_ROWS_ABOVE_HEADER = 50
MAX_COLUMNS = 1000
LONGEST_LIKELY_CALL_SECONDS = 4 * 3600
DATE_FIELDS = ("started_at", "date", "ended_at", "start", "end")
NUMBER_FIELDS = ("duration_seconds", "start", "end", "latency_seconds")
FOOTER = re.compile(
    r"#|(?:(?:grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|count)(?:$|[ :(])"
    r"|(?:generated|exported|printed|source|notes?|page|end of)[ :]|\(?\d+ (?:rows?|calls?|records?)\b",
    re.IGNORECASE,
)
NO_HEADER = (
    'No header row was found. A table needs a "transcript" column (a row per call), '
    'or "speaker" and "text" columns (a row per turn).'
)

NumberedRows = Iterable[tuple[int, Sequence[str]]]


def find_header(rows: Iterable[Sequence[str]]) -> tuple[int, Header] | None:
    """The position and meaning of the header among a table's first rows.

    A title such as "Transcript" looks like a header too, so the row that names the most fields wins.
    """
    candidates = (
        (position, header)
        for position, cells in enumerate(islice(rows, MAX_ROWS_ABOVE_HEADER))
        if len(cells) <= MAX_COLUMNS and (header := read_header(cells))
    )
    return max(candidates, key=lambda candidate: len(candidate[1].fields), default=None)


@dataclass
class Table:
    """One CSV file or sheet, set aside in a temporary database so that a call's rows need not be adjacent."""

    store: sqlite3.Connection
    number: int
    header: Header
    spelling: Spelling
    size: int = 0

    def load(self, rows: NumberedRows) -> None:
        self._check_titles()
        self.store.execute(f"CREATE TABLE rows{self.number} (line INTEGER PRIMARY KEY, call TEXT, cells TEXT)")
        self.store.executemany(f"INSERT INTO rows{self.number} VALUES (?, ?, ?)", self._keyed(rows))

    def _check_titles(self) -> None:
        others = {tuple(words_of(column.title)) for column in self.header.others}
        for column in self.header.fields.values():
            if tuple(words_of(column.title)) in others:
                raise UnreadableFile(f"Two columns are named {quoted(column.title)}. Rename or remove one.")

    def _keyed(self, rows: NumberedRows) -> Iterator[tuple[int, str | None, str]]:
        """Each row with its call's id: empty if the cell is, and None for a row that is no data."""
        dates = {self.header.fields[name].index for name in DATE_FIELDS if name in self.header.fields}
        numbers = {self.header.fields[name].index for name in NUMBER_FIELDS if name in self.header.fields}
        numbers |= {column.index for column in self.header.others}
        last_position, restarts = None, 0
        for line, cells in rows:
            if not any(map(str.strip, cells)) or (not self.size and self._take_units(cells)):
                continue
            self.size += 1
            record = Record(line, cells, self.header, self.spelling)
            if _is_no_data(record):
                yield line, None, "[]"
                continue
            for index, cell in enumerate(cells):
                if index in dates:
                    self.spelling.note_date(cell)
                if index in numbers:
                    self.spelling.note_number(cell)
            key = (
                whole[1]
                if (whole := WHOLE_WITH_POINT.fullmatch(record.given("external_id")))
                else record.given("external_id")
            )
            if "external_id" not in self.header.fields:
                # With no id, a new call starts where the turn numbers start again.
                position = number(record.given("position"))
                restarts += position is not None and last_position is not None and position < last_position
                last_position, key = position, str(restarts)
            yield line, key, json.dumps(cells)

    def _take_units(self, cells: Sequence[str]) -> bool:
        """Reads a row of units under the header, such as "ms" below "duration"."""
        units = {index: "".join(words_of(cell)) for index, cell in enumerate(cells) if cell.strip()}
        if units.get(self.header.speech.index, "") not in ("", "text") or not any(
            unit in SECONDS_PER for unit in units.values()
        ):
            return False
        if any(character.isdigit() for unit in units.values() for character in unit):
            return False
        fields = {
            name: replace(column, unit=column.unit or SECONDS_PER.get(units.get(column.index, "")))
            for name, column in self.header.fields.items()
        }
        self.header = replace(self.header, fields=fields)
        return True

    def prepare(self) -> None:
        """Works out which call each turn belongs to. Raises for a fault of the whole table."""
        self._check_units()
        if not self.header.is_row_per_turn:
            return
        table = f"rows{self.number}"
        self.store.execute(f"CREATE INDEX by_call{self.number} ON {table} (call, line)")
        named, distinct, blank = self.store.execute(
            f"SELECT count(nullif(call, '')), count(DISTINCT nullif(call, '')), total(call = '') FROM {table}"
        ).fetchone()
        column = self.header.fields.get("external_id")
        if column and named == distinct > 1 and not blank and words_of(column.title) in (["id"], ["uuid"]):
            raise UnreadableFile(f'Every row has its own {quoted(column.title)}. Add a "call_id" column.')
        # An id that never repeats is written only on its call's first row, as merged cells leave it.
        if blank and named == distinct:
            key = ""
            for line, call in self.store.execute(f"SELECT line, call FROM {table} NOT INDEXED WHERE call IS NOT NULL"):
                key = call or key
                if not call:
                    self.store.execute(f"UPDATE {table} SET call = ? WHERE line = ?", (key, line))

    def _check_units(self) -> None:
        """Milliseconds read as seconds would give wrong scores and a thousandfold bill."""
        sample = self.store.execute(f"SELECT line, cells FROM rows{self.number} LIMIT 1000")
        records = [self._record(*row) for row in sample]
        for field in ("duration_seconds", "start", "end"):
            column = self.header.fields.get(field)
            values = [value for record in records if (value := number(record.raw(field)))]
            too_long = sum(LONGEST_LIKELY_CALL_SECONDS < value < EARLIEST_EPOCH_SECONDS for value in values)
            if column and column.unit is None and too_long > len(values) / 2:
                raise UnreadableFile(
                    f'Column {quoted(column.title)} looks like milliseconds. Add "ms" or "s" to its name.'
                )

    def read(self) -> Iterator[tuple[Row, int]]:
        """Each call in the order of its first row, with the number of rows that it took."""
        table = f"rows{self.number}"
        if not self.header.is_row_per_turn:
            for line, key, cells in self.store.execute(f"SELECT line, call, cells FROM {table} ORDER BY line"):
                yield Row(line) if key is None else self._call([self._record(line, cells)]), 1
            return
        beside_orphans = self._beside_orphans()
        groups = self.store.execute(
            f"SELECT min(line) AS first, call, count(*) FROM {table} WHERE call != '' GROUP BY call "
            f"UNION ALL SELECT line, call, 1 FROM {table} WHERE call IS NULL OR call = '' ORDER BY first"
        )
        for line, key, count in groups:
            if key is None:
                row = Row(line)
            elif not key:
                row = Row(line, error="The call id is missing.")
            elif key in beside_orphans:
                row = Row(line, error=f"Line {beside_orphans[key]} has no call id and may be part of this call.")
            elif count > MAX_TURNS:
                row = Row(line, error=f"The call has more than {MAX_TURNS:,} turns.")
            else:
                found = self.store.execute(f"SELECT line, cells FROM {table} WHERE call = ? ORDER BY line", (key,))
                row = self._call([self._record(*turn) for turn in found])
            yield row, count

    def _beside_orphans(self) -> dict[str, int]:
        """The calls just before and after a turn with no id. Storing them might store half a call."""
        rows = self.store.execute(f"SELECT call, line FROM rows{self.number} WHERE call IS NOT NULL ORDER BY line")
        stretches = ((key, next(lines)[1]) for key, lines in groupby(rows, key=lambda row: row[0]))
        suspects = {}
        for (before, before_line), (after, after_line) in pairwise(stretches):
            if not after:
                suspects[before] = after_line
            elif not before:
                suspects[after] = before_line
        return suspects

    def _record(self, line: int, cells: str) -> Record:
        return Record(line, json.loads(cells), self.header, self.spelling)

    def _call(self, records: list[Record]) -> Row:
        line = records[0].line
        try:
            return Row(line, call_from_turn_rows(records) if self.header.is_row_per_turn else call_from_row(records[0]))
        except BadTurn as error:
            return Row(error.line, error=str(error))
        except (BadValue, InvalidCall) as error:
            return Row(line, error=str(error))


def _is_no_data(record: Record) -> bool:
    """Whether the row is a total, a note, a rule or the header again. A row with speech never is."""
    speech = record.raw("turns") or record.raw("text")
    if speech == record.header.speech.title:
        return tuple(cell.strip() for cell in record.cells) == tuple(title.strip() for title in record.header.titles)
    filled = [cell.strip() for cell in record.cells if cell.strip()]
    if not any(character.isalnum() for cell in filled for character in cell):
        return True
    is_footer = FOOTER.match(filled[0]) is not None and not re.fullmatch(r"#\w+", filled[0])
    if is_footer:
        said = [cell for cell in (speech, record.raw("role")) if cell and cell != filled[0]]
        return not any(character.isalpha() for cell in said for character in cell)
    return len(filled) == 1 and not speech and " " in filled[0]
