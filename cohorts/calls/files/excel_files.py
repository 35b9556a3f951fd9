"""Excel workbooks (.xlsx), read as a stream."""

import tempfile
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time, timedelta
from itertools import chain, islice
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from cohorts.calls.files.headers import MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, find_header
from cohorts.calls.files.rows import NumberedRows, UnreadableFile

MAX_PART_BYTES = 20 * 2**20
MAX_SHEET_ROWS = 2**20
# openpyxl has no error of its own for a damaged file.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OSError,
    EOFError,
    RuntimeError,
    ArithmeticError,
)
STREAMED_PARTS = ("xl/worksheets/", "xl/sharedStrings")


class StringsOnDisk:
    """A workbook's shared strings. They hold every transcript, and openpyxl would keep them all in memory."""

    def __init__(self, source: IO[bytes], spill: IO[bytes]) -> None:
        self._spill, self._offsets = spill, array("Q", [0])
        events = iterparse(source, events=("start", "end"))
        _, root = next(events)
        for event, node in events:
            if event == "end" and node.tag == f"{{{SHEET_MAIN_NS}}}si":
                parts = chain(node.iterfind("{*}t"), node.iterfind("{*}r/{*}t"))
                self._offsets.append(
                    self._offsets[-1] + spill.write("".join(part.text or "" for part in parts).encode())
                )
                root.clear()

    def __getitem__(self, index: int) -> str:
        self._spill.seek(self._offsets[index])
        return self._spill.read(self._offsets[index + 1] - self._offsets[index]).decode()


class StreamingReader(ExcelReader):
    spill: IO[bytes]
    shared_strings: Any

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as source:
                self.shared_strings = StringsOnDisk(source, self.spill)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
        raise
    except DAMAGE:
        raise UnreadableFile("The workbook is damaged. Open it in Excel and save it again as .xlsx or CSV.") from None


def read_sheets(file: BinaryIO, archive: zipfile.ZipFile) -> Iterator[tuple[str, tuple[str, ...], NumberedRows]]:
    """The name, header and rows of each visible sheet."""
    with ExitStack() as stack:
        with _naming_damage():
            _check_sizes(archive)
            _check_row_lengths(archive)
            reader = StreamingReader(file, read_only=True, data_only=True, keep_links=False)
            stack.callback(reader.archive.close)
            reader.spill = stack.enter_context(tempfile.TemporaryFile())
            reader.read()
        for sheet in reader.wb.worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows = _rows(sheet)
            first = list(islice(rows, MAX_ROWS_ABOVE_HEADER))
            if header := find_header([cells for _, cells in first]):
                yield sheet.title, header.titles, chain(first[header.rows_above :], rows)


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """Only sheets and strings are streamed; openpyxl loads the other XML whole."""
    for part in archive.infolist():
        if part.file_size > MAX_PART_BYTES and not part.filename.startswith((*STREAMED_PARTS, "xl/media/")):
            raise UnreadableFile(f"A part of the workbook unpacks to {part.file_size // 2**20:,} MB. Save it as CSV.")


def _check_row_lengths(archive: zipfile.ZipFile) -> None:
    """The XML parser holds a whole row or string in memory, so their ends are looked for first."""
    for name in archive.namelist():
        if name.startswith(STREAMED_PARTS):
            with archive.open(name) as part:
                unended = 0
                while block := part.read(2**20):
                    unended = 0 if b"row>" in block or b"si>" in block else unended + len(block)
                    if unended >= MAX_PART_BYTES:
                        raise UnreadableFile(f"A row of the workbook is longer than {MAX_PART_BYTES // 2**20} MB.")


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    with _naming_damage():
        # Some programs record a wrong size, and openpyxl would stop there.
        sheet.reset_dimensions()
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if line > MAX_SHEET_ROWS:
                raise UnreadableFile(f"The sheet has more than {MAX_SHEET_ROWS:,} rows.")
            written = ["" if cell.value is None else _as_text(cell) for cell in cells]
            if any(written[MAX_COLUMNS:]):
                raise UnreadableFile(f"Row {line} has more than {MAX_COLUMNS:,} columns.")
            if any(written):
                yield line, written[:MAX_COLUMNS]


def _as_text(cell: Any) -> str:
    """The cell as a CSV file would hold it, so that both formats are read by the same rules."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n")
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:24 for hours and minutes, and shows it as typed.
        return shown if not seconds and "s" not in cell.number_format.lower() else f"{shown}:{seconds:06.3f}"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value)
