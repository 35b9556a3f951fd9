"""Reads a file of calls in any supported format, one row at a time and in bounded memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, tzinfo
from os import SEEK_END
from pathlib import Path
from typing import BinaryIO

from cohorts.calls.files import json_files
from cohorts.calls.files.columns import Header
from cohorts.calls.files.csv_files import read_csv
from cohorts.calls.files.excel_files import read_sheets
from cohorts.calls.files.json_calls import note_dates, read_value
from cohorts.calls.files.rows import AmbiguousDates, BadValue, Row, UnreadableFile, quoted
from cohorts.calls.files.spelling import Spelling
from cohorts.calls.files.tables import NO_HEADER, NumberedRows, Table
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from cohorts.calls.transcript import InvalidCall

__all__ = ["AmbiguousDates", "Row", "UnreadableFile", "read_file"]

ZIP = b"PK\x03\x04"
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected Excel file. Save it as .xlsx without a password.",
    b"\x1f\x8b": "This file is compressed. Unpack it first.",
    b"%PDF": "This is a PDF. Export the calls as CSV, Excel or JSON.",
}
LINE_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
# The first pass over a table is quick beside building and storing its calls.
FIRST_PASS = 0.2


class Progress:
    """Tells the listener of each half percent, and never goes back."""

    def __init__(self, file: BinaryIO, size: int, listener: Callable[[float], None] | None) -> None:
        self._file, self._size, self._listener, self._told = file, size, listener, 0.0

    def reach(self, share: float) -> None:
        if self._listener and (share >= self._told + 0.005 or share == 1 > self._told):
            self._told = share
            self._listener(share)

    def follow_file(self, weight: float) -> None:
        if self._listener:
            self.reach(weight * min(self._file.tell() / self._size, 1))


def read_file(
    path: Path | BinaryIO,
    *,
    name: str | None = None,
    source: str | None = None,
    day_first: bool | None = None,
    time_zone: tzinfo = UTC,
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[Row]:
    """The calls of a file on disk, or of an open one that can seek. `name` only settles doubt about the format.

    `on_progress` gets the share done, from 0 to 1. Raises `UnreadableFile`, which for a table always comes before
    the first row, and for a JSON array may come where it breaks off.
    """
    if source and source != OWN_FORMAT and source not in SOURCES:
        raise UnreadableFile(f"Unknown source {quoted(source)}. Choose one of: {', '.join([OWN_FORMAT, *SOURCES])}.")
    try:
        file = path.open("rb") if isinstance(path, Path) else path
    except OSError as error:
        raise UnreadableFile(f"The file cannot be opened: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise UnreadableFile("This is a pipe, and a file is read twice. Save it to disk first.")
        progress = Progress(file, file.seek(0, SEEK_END), on_progress)
        file.seek(0)
        name = name or (path.name if isinstance(path, Path) else "")
        yield from _read(file, name.lower(), source, Spelling(time_zone, day_first), progress)
        progress.reach(1)


def _read(file: BinaryIO, name: str, source: str | None, spelling: Spelling, progress: Progress) -> Iterator[Row]:
    head = file.read(4096)
    file.seek(0)
    for signature, advice in UNSUPPORTED.items():
        if head.startswith(signature):
            raise UnreadableFile(advice)
    # Byte-order marks and the zero bytes of UTF-16 are no content.
    opening = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if not opening and len(head) < 4096:
        raise UnreadableFile("The file is empty.")
    if head.startswith(ZIP):
        yield from _read_tables(read_sheets(file), spelling, progress)
    elif (
        opening == b"{"
        or (opening == b"[" and not name.endswith(TABLE_SUFFIXES))
        or name.endswith((".json", *LINE_SUFFIXES))
    ):
        yield from _read_json(file, name, source, spelling, progress)
    else:
        with read_csv(file) as (header, rows, separator):
            spelling.point_may_group = separator == ";"
            yield from _read_tables([("", header, rows)], spelling, progress)


def _read_json(file: BinaryIO, name: str, source: str | None, spelling: Spelling, progress: Progress) -> Iterator[Row]:
    as_lines = name.endswith(LINE_SUFFIXES)
    with json_files.open_text(file) as text:
        note_dates(text, spelling, named_as_lines=as_lines)
        spelling.settle_dates()
        for line, value in json_files.entries(text, named_as_lines=as_lines):
            try:
                row = (
                    Row(line, error=str(value))
                    if isinstance(value, BadValue)
                    else Row(line, read_value(value, source, spelling))
                )
            except (BadValue, InvalidCall) as error:
                row = Row(line, error=str(error))
            yield row
            progress.follow_file(1)


def _read_tables(
    sheets: Iterable[tuple[str, Header, NumberedRows]], spelling: Spelling, progress: Progress
) -> Iterator[Row]:
    # An empty name makes a private database on disk that SQLite deletes when it closes.
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        tables: dict[str, Table] = {}
        for title, header, rows in sheets:
            tables[title] = table = Table(store, len(tables), header, spelling)
            table.load(_followed(rows, progress))
            table.prepare()
        if not tables:
            raise UnreadableFile(NO_HEADER)
        spelling.settle_dates()
        done, total = 0, sum(table.size for table in tables.values())
        for title, table in tables.items():
            for row, size in table.read():
                yield (
                    replace(row, error=f"Sheet {quoted(title)}: {row.error}") if row.error and len(tables) > 1 else row
                )
                done += size
                progress.reach(FIRST_PASS + (1 - FIRST_PASS) * done / total)


def _followed(rows: NumberedRows, progress: Progress) -> NumberedRows:
    for count, row in enumerate(rows):
        if count % 1000 == 999:
            progress.follow_file(FIRST_PASS)
        yield row
