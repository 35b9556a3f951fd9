"""Tells a file's format from its content, and sets what it holds aside: whole calls, and rows still to be mapped."""

import io
import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from pathlib import PurePosixPath
from typing import BinaryIO, Literal, TextIO

from cohorts.calls.files import archives, csv_files, json_files
from cohorts.calls.files.captions import is_captions
from cohorts.calls.files.columns import match
from cohorts.calls.files.documents import calls_in, is_dialogue, take_apart
from cohorts.calls.files.encodings import ENCODINGS, detect_encoding
from cohorts.calls.files.json_calls import read_value
from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.profiles import as_moment
from cohorts.calls.files.records import flattened
from cohorts.calls.files.rows import MAX_ROW_CHARACTERS, BadValue, NumberedRows, Row, UnreadableFile, quoted
from cohorts.calls.files.shelf import CallShelf
from cohorts.calls.files.speakers import Cast
from cohorts.calls.files.spelling import Spelling
from cohorts.calls.files.survey import FileSurvey
from cohorts.calls.files.tables import Table
from cohorts.calls.files.written_lines import split_lines
from cohorts.calls.platforms.payload import Json
from cohorts.calls.transcript import InvalidCall, Transcript, storable

ZIP = (b"PK\x03\x04", b"PK\x05\x06")
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected Office file. Save it as .xlsx with no password.",
    b"\x1f\x8b": "This file is compressed. Unpack it, or pack it as a zip.",
    b"%PDF": "This is a PDF. Export the calls as text, CSV, Excel or JSON.",
    b"{\\rtf": "This is rich text. Save it as plain text.",
}
# "[00:02] Agent:" starts with a bracket too.
JSON_OPENING = re.compile(rb'\{|\[\s*[\[{"\]]')
LINE_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
DATE_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])"
    r"(?:[-_T ]([01]\d|2[0-3])[-_.:h]?([0-5]\d)[-_.:]?([0-5]\d)?)?(?!\d)"
)
DEFINING_FIELDS = ("transcript", "call_id", "started_at", "date", "duration")
MAX_POOLS = 200
CHARACTERS_LOOKED_AT = 20_000


class EnoughRows(Exception):
    pass


class FileLoader:
    """`on_row` is called for each row that is set aside, and may raise `EnoughRows`."""

    def __init__(
        self, store: sqlite3.Connection, shelf: CallShelf, survey: FileSurvey, mapping: FileMapping, zone: tzinfo
    ) -> None:
        self._store, self._shelf, self._survey, self._mapping, self._zone = store, shelf, survey, mapping, zone
        self._pools: dict[tuple[str, ...], Table] = {}
        self._pool_spelling = Spelling(zone, mapping.day_first)
        self._cast = Cast(mapping)
        self.on_row: Callable[[], None] = lambda: None
        self.tables: list[Table] = []
        # The file and the member of each source of rows.
        self.origins: list[tuple[str, str]] = []
        self.place = 0

    def load(
        self, file: BinaryIO, name: str, member: str = "", limit: archives.UnpackingLimit | None = None, depth: int = 0
    ) -> None:
        """A fault of the whole file becomes a rejected row. JSON calls before it are kept, and a table's are not."""
        self.origins.append((storable(name), storable(member)))
        origin, tables_before = len(self.origins) - 1, len(self.tables)
        limit = limit or archives.UnpackingLimit(file.seek(0, io.SEEK_END))
        try:
            file.seek(0)
            head = file.read(4096)
            for signature, advice in UNSUPPORTED.items():
                if head.startswith(signature):
                    raise UnreadableFile(advice)
            if head.startswith(ZIP):
                self._load_archive(file, origin, limit, depth)
            else:
                self._load_text(file, head, origin)
        except (UnreadableFile, BadValue) as error:
            self.tables[tables_before:] = [each for each in self.tables[tables_before:] if each in self._pools.values()]
            self.reject(origin, 0, str(error))

    def reject(self, origin: int, line: int, error: str) -> None:
        self._shelf.add(self._next_place(), Row(line, None, error, *self.origins[origin]))

    def _next_place(self) -> int:
        self.on_row()
        self.place += 1
        return self.place

    def _load_archive(self, file: BinaryIO, origin: int, limit: archives.UnpackingLimit, depth: int) -> None:
        name, path = self.origins[origin]
        with archives.open_archive(file) as archive:
            if archives.is_workbook(archive):
                from cohorts.calls.files.excel_files import read_sheets  # noqa: PLC0415

                limit.spend(archive.infolist(), are_files=False)
                spelling = Spelling(self._zone, self._mapping.day_first)
                for title, titles, rows in read_sheets(file, archive):
                    self.origins.append((name, storable(", ".join(filter(None, [path, f"Sheet {quoted(title)}"])))))
                    self._load_table("sheet", len(self.origins) - 1, titles, rows, spelling)
                return
            for member in archives.members(archive, limit, depth):
                with archives.unpacked(archive, member) as inner:
                    self.load(inner, name, "/".join(filter(None, [path, member.filename])), limit, depth + 1)

    def _load_text(self, file: BinaryIO, head: bytes, origin: int) -> None:
        name = self._name(origin).lower()
        # Byte-order marks and the zero bytes of UTF-16 are no content.
        opening = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if not opening and len(head) < 4096:
            raise UnreadableFile("The file is empty.")
        file.seek(0)
        if (
            name.endswith((".json", *LINE_SUFFIXES))
            or (JSON_OPENING.match(opening) and not name.endswith(TABLE_SUFFIXES))
            or opening[:1] == b"{"
        ):
            # Bad bytes are let through here so that they reject their own line and no other.
            with self._decoded(file, json.detect_encoding(head), errors="surrogateescape") as text:
                self._load_json(text, origin)
            return
        with self._decoded(file, self._mapping.encoding or detect_encoding(file), errors="strict") as text:
            if shape := self._table_shape(text, name):
                spelling = Spelling(self._zone, self._mapping.day_first, point_may_group=shape.separator == ";")
                self._load_table("file", origin, shape.header.titles, csv_files.read_rows(text, shape), spelling)
            else:
                self._load_document(text, origin)

    def _table_shape(self, text: TextIO, name: str) -> csv_files.CsvShape | None:
        """None if the text is a transcript, whose commas may look like a table's."""
        start, shape = text.read(CHARACTERS_LOOKED_AT), csv_files.find_shape(text)
        lines = split_lines(start)
        if shape is None or shape.is_surely_a_table:
            return shape
        if name.endswith(TABLE_SUFFIXES) and not self._cast.role(lines[0].label):
            return shape
        return shape if shape.regularity and not is_captions(start) and not is_dialogue(lines, self._cast) else None

    def _name(self, origin: int) -> str:
        return self.origins[origin][1] or self.origins[origin][0]

    @contextmanager
    def _decoded(self, file: BinaryIO, detected: str | None, *, errors: str) -> Iterator[TextIO]:
        encoding = self._mapping.encoding or detected
        if encoding is None:
            raise UnreadableFile("This does not look like text. Save it as plain text, CSV, Excel (.xlsx) or JSON.")
        self._survey.encoding = self._survey.encoding or encoding
        file.seek(0)
        text = io.TextIOWrapper(file, encoding=encoding, errors=errors, newline="")
        try:
            yield text
        except UnicodeError:
            fault = f"The text is not all in {ENCODINGS.get(encoding, encoding)}."
            self._survey.ask("encoding", f"{fault} Which encoding is it in?", "Add --encoding NAME, such as cp1252.")
            raise UnreadableFile(fault) from None
        finally:
            text.detach()

    def _load_table(
        self,
        kind: Literal["file", "sheet"],
        origin: int,
        titles: tuple[str, ...],
        rows: NumberedRows,
        spelling: Spelling,
    ) -> None:
        table = Table(self._store, self._next_place(), self._name(origin), kind, spelling, titles, origin=origin)
        self.tables.append(table)
        for line, cells in rows:
            table.add(self._next_place(), origin, line, cells)

    def _load_json(self, text: TextIO, origin: int) -> None:
        self._survey.has_json = True
        for line, value in json_files.entries(text, named_as_lines=self._name(origin).lower().endswith(LINE_SUFFIXES)):
            try:
                if isinstance(value, BadValue):
                    raise value
                for found in read_value(value, self._mapping.source):
                    if found is None or isinstance(found, Transcript):
                        self._shelf.add(self._next_place(), Row(line, found, None, *self.origins[origin]))
                    else:
                        self._add_record("json", origin, line, storable(found))
            except (BadValue, InvalidCall) as error:
                self.reject(origin, line, str(error))

    def _load_document(self, text: TextIO, origin: int) -> None:
        text.seek(0)
        whole = text.read(MAX_ROW_CHARACTERS).replace("\0", "").lstrip("\ufeff")
        if text.read(1):
            raise UnreadableFile(f"A text file may hold {MAX_ROW_CHARACTERS // 2**20} MB. Split it, or use CSV.")
        path = PurePosixPath(self._name(origin))
        calls: list[tuple[int, str, dict[str, str]]] = [(1, whole, {})]
        if not is_captions(whole):
            lines = split_lines(whole)
            if not is_dialogue(lines, self._cast):
                raise UnreadableFile(
                    'No line starts with a speaker, as in "Agent: Hello", and no header row names a "transcript". '
                    f"The file starts with {quoted(whole)}."
                )
            calls = [
                (begin + 1, "\n".join(line.text for line in own), take_apart(own, self._cast).facts)
                for begin, own in calls_in(lines, self._cast)
            ]
        for line, words, facts in calls:
            named = DATE_IN_NAME.search("/".join(path.parts[-2:]))
            if named and len(calls) == 1 and not any(map(as_moment, facts.values())):
                facts["Date (in the file's name)"] = "{}-{}-{} {}:{}:{}".format(*named.groups("00"))
            self._add_record("documents", origin, line, facts | {"Transcript": words, "metadata": {"file": path.stem}})

    def _add_record(self, kind: Literal["json", "documents"], origin: int, line: int, value: Json) -> None:
        record = dict(flattened(value))
        fields = match(tuple(record), "call").fields
        key = (kind, *(fields[name].title if name in fields else "" for name in DEFINING_FIELDS))
        # A new pool takes no place of its own, so that a row's place in its file does not depend on other files.
        place = self._next_place()
        if key not in self._pools:
            if len(self._pools) >= MAX_POOLS:
                raise BadValue(f"The calls name their fields in more than {MAX_POOLS} different ways.")
            self._pools[key] = Table(self._store, place, self._name(origin), kind, self._pool_spelling, origin=origin)
            self.tables.append(self._pools[key])
        self._pools[key].add_record(place, origin, line, record)
