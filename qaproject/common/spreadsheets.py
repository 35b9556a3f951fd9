"""CSV downloads that stream, and that a spreadsheet opens without running anything."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
ROWS_PER_CHUNK = 200


def cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_SIGNS) else value


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> StreamingHttpResponse:
    disposition = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return StreamingHttpResponse(
        _chunks(chain([header], rows)), content_type="text/csv; charset=utf-8", headers=disposition
    )


def _chunks(rows: Iterator[Iterable[object]]) -> Iterator[str]:
    # Excel reads UTF-8 only after a byte order mark.
    yield "\ufeff"
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits on semicolons cannot start a cell inside one.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in chunk)
        yield text.getvalue()
