"""CSV and TSV files, with any usual separator and encoding."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import BinaryIO, TextIO

import charset_normalizer

from cohorts.calls.files.columns import Header
from cohorts.calls.files.rows import MAX_ROW_CHARACTERS, UnreadableFile, quoted
from cohorts.calls.files.tables import MAX_ROWS_ABOVE_HEADER, NO_HEADER, NumberedRows, find_header

SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
SAMPLE_BYTES = 2**18

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


@contextmanager
def read_csv(file: BinaryIO) -> Iterator[tuple[Header, NumberedRows, str]]:
    """The header, the rows below it, and the separator."""
    readings = charset_normalizer.from_bytes(
        _sample(file), cp_isolation=ENCODINGS, threshold=2, preemptive_behaviour=False
    )
    # The library ranks by how natural the text looks, which puts an emoji in UTF-8 below its mojibake.
    guess = min(readings, key=lambda one: one.encoding != "utf_8" or "\0" in str(one)[:4], default=None)
    if guess is None:
        raise UnreadableFile("This is not a text file. Save it as CSV (UTF-8), Excel (.xlsx), JSON or JSON Lines.")
    with io.TextIOWrapper(file, encoding=guess.encoding, newline="") as text:
        found = [(place, mark) for mark in SEPARATORS if (place := find_header(_first_rows(text, mark)))]
        if not found:
            text.seek(0)
            raise UnreadableFile(f"{NO_HEADER} The file starts with {quoted(next(_lines(text, ','), ''))}.")
        (position, header), separator = max(found, key=lambda one: len(one[0][1].fields))
        yield header, islice(_rows(text, separator), position + 1, None), separator


def _sample(file: BinaryIO) -> bytes:
    """The first stretch that is not plain ASCII, ending on a whole character: accents may start far into a file."""
    blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
    sample = bytearray(next((block for block in blocks if not block.isascii() or b"\0" in block), b""))
    while (
        sample and (sample[-1] > 127 or len(sample) % 4) and len(sample) < 2 * SAMPLE_BYTES and (more := file.read(1))
    ):
        sample += more
    return bytes(sample)


def _lines(text: TextIO, separator: str) -> Iterator[str]:
    padding = " \t\r\n".replace(separator, "")
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1):
            if len(line) >= MAX_ROW_CHARACTERS:
                raise UnreadableFile(f"Line {number} is longer than {MAX_ROW_CHARACTERS // 2**20} MB.")
            yield line.lstrip("\ufeff").replace("\0", "").rstrip(padding) + "\n"
    except UnicodeError:
        raise UnreadableFile("The file mixes text encodings. Save it as CSV (UTF-8).") from None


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
