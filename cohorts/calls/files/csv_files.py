"""CSV and TSV files, with any usual separator."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TextIO

from cohorts.calls.files.headers import MAX_ROWS_ABOVE_HEADER, FoundHeader, find_header
from cohorts.calls.files.rows import MAX_ROW_CHARACTERS, NumberedRows, UnreadableFile

SEPARATORS = ",;\t|"

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


@dataclass(frozen=True)
class CsvShape:
    separator: str
    header: FoundHeader
    # The share of the first rows that have as many cells as the header, if that is several.
    regularity: float

    @property
    def is_surely_a_table(self) -> bool:
        return bool(self.header.named) or (self.header.rows_above > 0 and self.regularity >= 0.8)


def find_shape(text: TextIO) -> CsvShape | None:
    shapes = []
    for separator in SEPARATORS:
        rows = _first_rows(text, separator)
        if header := find_header(rows):
            below = [cells for cells in rows[header.rows_above :] if cells]
            regular = sum(len(cells) == len(header.titles) > 1 for cells in below)
            shapes.append(CsvShape(separator, header, regular / max(len(below), 1)))
    return max(shapes, key=_likelihood, default=None)


def _likelihood(shape: CsvShape) -> tuple[float, ...]:
    header = shape.header
    return (
        header.named,
        shape.is_surely_a_table,
        header.rows_above > 0 and len(header.titles) > 1,
        shape.regularity,
        len(header.titles) * shape.regularity,
    )


def read_rows(text: TextIO, shape: CsvShape) -> NumberedRows:
    return islice(_rows(text, shape.separator), shape.header.rows_above, None)


def _lines(text: TextIO, separator: str) -> Iterator[str]:
    padding = " \t\r\n".replace(separator, "")
    for number, line in enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1):
        if len(line) >= MAX_ROW_CHARACTERS:
            raise UnreadableFile(f"Line {number} is longer than {MAX_ROW_CHARACTERS // 2**20} MB.")
        yield line.lstrip("\ufeff").replace("\0", "").rstrip(padding) + "\n"


def _first_rows(text: TextIO, separator: str) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):
        text.seek(0)
        reader = csv.reader(_lines(text, separator), delimiter=separator, skipinitialspace=True)
        for cells in islice(reader, MAX_ROWS_ABOVE_HEADER):
            rows.append(cells)
    return rows


def _rows(text: TextIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    text.seek(0)
    # Strict, because a quote that is never closed would swallow the rows after it without a word.
    reader = csv.reader(_lines(text, separator), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise UnreadableFile(
            f"The row at line {line} has a quote that is not closed. Inside quoted text, write a quote twice."
        ) from None
