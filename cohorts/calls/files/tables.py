"""Rows set aside on disk, so that they can be looked at before they are read and a call's need not be adjacent."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from cohorts.calls.files.columns import SECONDS_PER, Header, words_of
from cohorts.calls.files.headers import MAX_COLUMNS
from cohorts.calls.files.plans import SAMPLE_ROWS
from cohorts.calls.files.records import WHOLE_WITH_POINT, Record
from cohorts.calls.files.rows import BadValue, UnreadableFile, quoted
from cohorts.calls.files.spelling import Spelling
from cohorts.calls.platforms.payload import number
from cohorts.calls.transcript import MAX_TURNS, storable

SAMPLE_CHARACTERS = 2**21
NUMBER_FIELDS = ("duration", "start", "end", "latency")
FOOTER = re.compile(
    r"#|(?:(?:grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|count)(?:$|[ :(])"
    r"|(?:generated|exported|printed|source|notes?|page|end of)[ :]|\(?\d+ (?:rows?|calls?|records?)\b",
    re.IGNORECASE,
)
SCHEMA = """
    CREATE TABLE rows (place INTEGER PRIMARY KEY, tab, origin, line, cells);
    CREATE INDEX by_table ON rows (tab);
    CREATE TABLE keys (place INTEGER PRIMARY KEY, tab, origin, line, call);
    CREATE INDEX by_call ON keys (tab, origin, call);
"""


@dataclass(frozen=True)
class RowGroup:
    """The rows of one call. With no records it is a row that is no data, or one that is rejected."""

    place: int
    origin: int
    line: int
    size: int = 1
    key: str | None = None
    error: str | None = None


@dataclass(eq=False)
class Table:
    """A CSV file or a sheet; or the JSON records or the documents of an import that name their fields alike."""

    store: sqlite3.Connection
    number: int
    name: str
    kind: Literal["file", "sheet", "json", "documents"]
    spelling: Spelling
    titles: tuple[str, ...] = ()
    # Where its first row came from.
    origin: int = 0
    size: int = 0
    # From a row such as "ms" below "duration".
    stated_units: dict[str, float] = field(default_factory=dict)

    def add(self, place: int, origin: int, line: int, cells: Sequence[str]) -> None:
        if not any(map(str.strip, cells)) or (not self.size and self.kind != "json" and self._take_units(cells)):
            return
        self.size += 1
        self.store.execute(
            "INSERT INTO rows VALUES (?, ?, ?, ?, ?)", (place, self.number, origin, line, json.dumps(cells))
        )

    def add_record(self, place: int, origin: int, line: int, record: dict[str, str]) -> None:
        if not record.keys() <= set(self.titles):
            if len(record.keys() | set(self.titles)) > MAX_COLUMNS:
                record = {title: cell for title, cell in record.items() if "." not in title or title in self.titles}
            titles = tuple(dict.fromkeys((*self.titles, *record)))
            if len(titles) > 2 * MAX_COLUMNS:
                raise BadValue(f"The calls have more than {MAX_COLUMNS:,} different keys.")
            self.titles = titles
        self.add(place, origin, line, [record.get(title, "") for title in self.titles])

    def _take_units(self, cells: Sequence[str]) -> bool:
        units = {
            title: "".join(words_of(cell)) for title, cell in zip(self.titles, cells, strict=False) if cell.strip()
        }
        is_plain = all(len(cell) < 20 and ": " not in cell and not any(map(str.isdigit, cell)) for cell in cells)
        self.stated_units = {
            title: SECONDS_PER[unit] for title, unit in units.items() if unit in SECONDS_PER and is_plain
        }
        return bool(self.stated_units)

    def sample(self) -> list[list[str]]:
        rows, size = [], 0
        for (cells,) in self.store.execute("SELECT cells FROM rows WHERE tab = ? LIMIT ?", (self.number, SAMPLE_ROWS)):
            row = json.loads(cells)
            if not _is_aside(row, self.titles):
                rows.append(row)
            if (size := size + len(cells)) > SAMPLE_CHARACTERS:
                break
        return rows

    def check_titles(self, header: Header) -> None:
        others = {tuple(words_of(column.title)) for column in header.others if self.kind in ("file", "sheet")}
        for column in header.fields.values():
            if tuple(words_of(column.title)) in others:
                raise UnreadableFile(f"Two columns are named {quoted(column.title)}. Rename or remove one.")

    def find_calls(self, header: Header) -> Iterator[None]:
        """Works out which call each row belongs to, and how numbers are written. Yields after each row."""
        numbers = {header.fields[name].index for name in NUMBER_FIELDS if name in header.fields}
        numbers |= {column.index for column in header.others}
        last_position, restarts = None, 0
        for place, origin, line, cells in self.store.execute(
            "SELECT place, origin, line, cells FROM rows WHERE tab = ?", (self.number,)
        ):
            record = self._record(line, cells, header)
            key: str | None = record.given("call_id")
            if self.kind in ("file", "sheet") and _is_no_data(record):
                key = None
            elif "call_id" not in header.fields:
                # With no id, a new call starts where the turn numbers start again.
                position = number(record.given("turn"))
                restarts += position is not None and last_position is not None and position < last_position
                last_position, key = position, str(restarts)
            elif whole := WHOLE_WITH_POINT.fullmatch(key or ""):
                key = whole[1]
            for index in numbers if key is not None else ():
                self.spelling.note_number(record.cells[index] if index < len(record.cells) else "")
            self.store.execute(
                "INSERT INTO keys VALUES (?, ?, ?, ?, ?)", (place, self.number, origin, line, key and storable(key))
            )
            yield
        if header.is_row_per_turn:
            self._fill_merged_ids()

    def _fill_merged_ids(self) -> None:
        """An id that never repeats is written only on its call's first row, as merged cells leave it."""
        named, distinct, blank = self.store.execute(
            "SELECT count(nullif(call, '')), count(DISTINCT nullif(call, '')), total(call = '') "
            "FROM keys WHERE tab = ?",
            (self.number,),
        ).fetchone()
        if blank and named == distinct:
            key = ""
            for place, call in self._keys("place, call"):
                key = call or key
                if not call:
                    self.store.execute("UPDATE keys SET call = ? WHERE place = ?", (key, place))

    def _keys(self, columns: str) -> sqlite3.Cursor:
        return self.store.execute(
            f"SELECT {columns} FROM keys WHERE tab = ? AND call IS NOT NULL ORDER BY place", (self.number,)
        )

    def groups(self, header: Header) -> Iterator[RowGroup]:
        """Each call in the order of its first row."""
        if not header.is_row_per_turn:
            rows = self.store.execute(
                "SELECT place, origin, line, call FROM keys WHERE tab = ? ORDER BY place", (self.number,)
            )
            yield from (RowGroup(place, origin, line, key=key) for place, origin, line, key in rows)
            return
        beside_orphans = self._beside_orphans()
        for place, origin, line, key, count in self.store.execute(
            "SELECT min(place) AS first, origin, line, call, count(*) FROM keys WHERE tab = :tab AND call != '' "
            "GROUP BY origin, call UNION ALL SELECT place, origin, line, call, 1 FROM keys "
            "WHERE tab = :tab AND (call IS NULL OR call = '') ORDER BY first",
            {"tab": self.number},
        ):
            error = None
            if key == "":
                error = "The call id is missing."
            elif key in beside_orphans:
                error = f"Line {beside_orphans[key]} has no call id and may be part of this call."
            elif count > MAX_TURNS:
                error = f"The call has more than {MAX_TURNS:,} turns."
            yield RowGroup(place, origin, line, count, key, error)

    def records(self, group: RowGroup, header: Header) -> list[Record]:
        if header.is_row_per_turn:
            found = self.store.execute(
                "SELECT rows.line, cells FROM keys JOIN rows USING (place) "
                "WHERE keys.tab = ? AND keys.origin = ? AND call = ? ORDER BY keys.place",
                (self.number, group.origin, group.key),
            )
        else:
            found = self.store.execute("SELECT line, cells FROM rows WHERE place = ?", (group.place,))
        return [self._record(line, cells, header) for line, cells in found]

    def _beside_orphans(self) -> dict[str, int]:
        """The calls just before and after a turn with no id. Storing them might store half a call."""
        stretches = ((key, next(lines)[1]) for key, lines in groupby(self._keys("call, line"), key=lambda row: row[0]))
        suspects = {}
        for (before, before_line), (after, after_line) in pairwise(stretches):
            if not after:
                suspects[before] = after_line
            elif not before:
                suspects[after] = before_line
        return suspects

    def _record(self, line: int, written: str, header: Header) -> Record:
        cells = json.loads(written)
        # Only in a CSV file is a short row a sign of damage.
        padding = [] if self.kind == "file" else [""] * (len(self.titles) - len(cells))
        return Record(line, cells + padding, header, self.spelling)


def _is_aside(cells: Sequence[str], titles: tuple[str, ...]) -> bool:
    """Whether the row is the header again, a rule, a note or a total, as far as can be told before it is mapped."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if filled == list(filter(None, titles)) or not any(character.isalnum() for cell in filled for character in cell):
        return True
    return len(titles) > 1 and FOOTER.match(filled[0]) is not None and not any(map(str.isalpha, "".join(filled[1:])))


def _is_no_data(record: Record) -> bool:
    """Whether the row is a total, a note, a rule or the header again. A row with speech never is."""
    speech = record.raw("transcript") or record.raw("text")
    if speech == record.header.speech.title:
        return tuple(cell.strip() for cell in record.cells) == record.header.titles
    filled = [cell.strip() for cell in record.cells if cell.strip()]
    if not any(character.isalnum() for cell in filled for character in cell):
        return True
    is_footer = FOOTER.match(filled[0]) is not None and not re.fullmatch(r"#\w+", filled[0])
    if is_footer:
        said = [cell for cell in (speech, record.raw("speaker")) if cell and cell != filled[0]]
        return not any(character.isalpha() for cell in said for character in cell)
    return len(filled) == 1 and not speech and " " in filled[0]
