"""Reads files of calls as one import, in bounded memory. Nothing is handed on until all of it has been looked at."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import UTC, tzinfo
from functools import partial
from os import SEEK_END
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

from cohorts.calls.files.columns import Header, title_among
from cohorts.calls.files.formats import EnoughRows, FileLoader
from cohorts.calls.files.layouts import CallBuilder, split_calls
from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.plans import TablePlan
from cohorts.calls.files.proposals import SPEECH_FIELDS, ColumnProposal, listing
from cohorts.calls.files.records import Record
from cohorts.calls.files.rows import BadTurn, BadValue, Row, Undecided, UnreadableFile, quoted
from cohorts.calls.files.shelf import CallShelf, StoredCalls
from cohorts.calls.files.speakers import Cast
from cohorts.calls.files.survey import FileSurvey
from cohorts.calls.files.tables import SCHEMA, RowGroup, Table
from cohorts.calls.transcript import InvalidCall

NO_SPEECH = 'No column holds a transcript (a row per call), or a "speaker" and a "text" (a row per turn).'
# The share of the work that setting the rows aside takes.
LOADING = 0.3

NamedFile = tuple[str, Path | BinaryIO]


@dataclass(frozen=True)
class FileReading:
    survey: FileSurvey
    size: int
    is_whole: bool
    # While a question stands, the calls are guesses, fit only for a preview.
    rows: Callable[[], Iterator[Row]]


@dataclass(frozen=True)
class PlannedTable:
    table: Table
    header: Header
    builder: CallBuilder


@contextmanager
def read_files(
    files: Sequence[NamedFile],
    mapping: FileMapping,
    *,
    default_zone: tzinfo = UTC,
    stored: StoredCalls | None = None,
    first_rows: int | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> Iterator[FileReading]:
    """`first_rows` reads only that many. `on_progress` is called often, with the share done from 0 to 1."""
    zone = ZoneInfo(mapping.time_zone) if mapping.time_zone else default_zone
    # An empty name makes a private database on disk that SQLite deletes when it closes.
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.executescript(f"{SCHEMA} CREATE TABLE undecided (round, tab, rows);")
        reader = ImportReader(store, mapping, zone, stored, on_progress)
        with suppress(EnoughRows):
            for number, (name, file) in enumerate(files):
                reader.load(name, file, number, len(files), first_rows)
            reader.is_whole = True
        reader.build()
        yield FileReading(reader.survey, reader.shelf.size, reader.is_whole, reader.shelf.rows)


class ImportReader:
    def __init__(
        self,
        store: sqlite3.Connection,
        mapping: FileMapping,
        zone: tzinfo,
        stored: StoredCalls | None,
        on_progress: Callable[[float], object],
    ) -> None:
        self._store, self._mapping, self._on_progress = store, mapping, on_progress
        self.survey, self.shelf = FileSurvey(), CallShelf(store, mapping, zone, stored)
        self._loader = FileLoader(store, self.shelf, self.survey, mapping, zone)
        self._cast, self._share, self.is_whole = Cast(mapping), 0.0, False

    def load(self, name: str, given: Path | BinaryIO, number: int, count: int, first_rows: int | None) -> None:
        def follow(file: BinaryIO, size: int) -> None:
            if first_rows is not None and self._loader.place >= first_rows:
                raise EnoughRows
            # Whole calls are done with once they are loaded.
            weight = 1 if self.shelf.has_calls and not self._loader.tables else LOADING
            self._reach(weight * (number + min(file.tell() / max(size, 1), 1)) / count)

        with ExitStack() as stack:
            try:
                file = stack.enter_context(given.open("rb")) if isinstance(given, Path) else given
                if not file.seekable():
                    raise OSError(0, "it is a pipe, and a file is read twice")
            except OSError as error:
                self._loader.origins.append((name, ""))
                self._loader.reject(-1, 0, f"The file cannot be opened: {error.strerror}.")
                return
            self.shelf.begin_file(name, file, self._loader.place)
            self._loader.on_row = partial(follow, file, file.seek(0, SEEK_END))
            try:
                self._loader.load(file, name)
            finally:
                self._loader.on_row = lambda: None

    def build(self) -> None:
        planned = {each.table.number: each for each in self._plans()}
        step = (1 - self._share) / max(sum(each.table.size for each in planned.values()), 1)
        for each in planned.values():
            for _ in each.table.find_calls(each.header):
                self._reach(self._share + 0.1 * step)
        for each in planned.values():
            for group in each.table.groups(each.header):
                self._build(each, group, 0)
                self._reach(self._share + 0.9 * step * group.size)
        # A call that waited for the order of dates may be the one that shows who a label is.
        for each in planned.values():
            each.table.spelling.settle_dates()
        for attempt in (1, 2):
            self._cast.has_seen_all = attempt == 2
            for number, group in self._store.execute("SELECT tab, rows FROM undecided WHERE round = ?", (attempt,)):
                self._build(planned[number], RowGroup(*json.loads(group)), attempt)
                self._reach(self._share)
        self._report(list(planned.values()))
        self._reach(1)

    def _reach(self, share: float) -> None:
        self._share = min(max(self._share, share), 1)
        self._on_progress(self._share)

    def _plans(self) -> Iterator[PlannedTable]:
        tables = [table for table in self._loader.tables if table.size]
        # A summary sheet or an index beside real calls is not worth a question.
        has_calls = self.shelf.has_calls or any(
            _is_understood(self._propose(table, table.sample())) for table in tables
        )
        for table in tables:
            self._reach(self._share)
            proposal = self._propose(table, sample := table.sample())
            try:
                if not _is_understood(proposal) and (has_calls or not proposal.questions):
                    raise UnreadableFile(f"{NO_SPEECH} {listing(table.titles)}")
                plan = TablePlan(table.name, proposal, sample, table.spelling, is_document=table.kind == "documents")
                table.check_titles(plan.header)
            except UnreadableFile as error:
                self._leave_out(table, str(error), is_aside=has_calls and not _is_understood(proposal))
                continue
            plan.settle(self._mapping, self.survey, table.stated_units)
            if proposal.has_speech:
                builder = CallBuilder(self._cast, plan.turn_headers, is_document=table.kind == "documents")
                yield PlannedTable(table, plan.header, builder)

    def _propose(self, table: Table, sample: list[list[str]]) -> ColumnProposal:
        if table.kind != "documents":
            return ColumnProposal(table.titles, sample, self._mapping)
        columns = self._mapping.columns | {"transcript": ("Transcript",)}
        return ColumnProposal(table.titles, sample, self._mapping.model_copy(update={"columns": columns}))

    def _leave_out(self, table: Table, cause: str, *, is_aside: bool) -> None:
        if table.kind == "sheet" and is_aside:
            self.survey.note(f"{table.name} has no transcripts, and is left out.")
        elif table.kind == "json":
            for place, origin, line in self._store.execute(
                "SELECT place, origin, line FROM rows WHERE tab = ?", (table.number,)
            ):
                self.shelf.add(place, Row(line, None, cause, *self._loader.origins[origin]))
        else:
            self.shelf.add(table.number, Row(0, None, cause, *self._loader.origins[table.origin]))

    def _build(self, planned: PlannedTable, group: RowGroup, attempt: int) -> None:
        origin = self._loader.origins[group.origin]
        if group.error or group.key is None:
            self.shelf.add(group.place, Row(group.line, None, group.error, *origin))
            return
        records = planned.table.records(group, planned.header)
        try:
            parts = split_calls(records) if planned.header.is_row_per_turn else [records]
            rows = [_row(planned, part, origin) for part in parts]
        except Undecided:
            waiting = attempt + 1, planned.table.number, json.dumps(astuple(group))
            self._store.execute("INSERT INTO undecided VALUES (?, ?, ?)", waiting)
            return
        for row in rows:
            self.shelf.add(group.place, row)

    def _report(self, planned: list[PlannedTable]) -> None:
        survey = self.survey
        for spelling in (each.table.spelling for each in planned if each.table.spelling.doubtful_date):
            survey.doubtful_date, survey.day_first = spelling.doubtful_date, spelling.day_first
            if spelling.day_first is None:
                text = f"Does the day or the month come first in {quoted(spelling.doubtful_date)}?"
                survey.ask("day_first", text, "Add --day-first or --month-first.")
                break
        titles = [title for each in self._loader.tables for title in each.titles]
        titles += [title for each in survey.column_sets for title in each.examples]
        for field, wanted in self._mapping.columns.items():
            if self.is_whole and titles and all(wanted) and not title_among(titles, wanted):
                text = f"There is no column {quoted(wanted[0])}. {listing(titles)}"
                survey.ask("column", text, f"Name one of them in --column {field}=HEADER.", subject=field)
            elif all(wanted) and planned and not any(field in each.columns for each in survey.column_sets):
                survey.note(f"The column {quoted(wanted[0])} is not read as {field}: these rows have no such field.")
        self._cast.report(survey)
        self.shelf.finish(survey)


def _is_understood(proposal: ColumnProposal) -> bool:
    return proposal.has_speech and SPEECH_FIELDS.isdisjoint(proposal.questions)


def _row(planned: PlannedTable, records: Sequence[Record], origin: tuple[str, str]) -> Row:
    builder, line = planned.builder, records[0].line
    try:
        call = builder.from_turn_rows(records) if planned.header.is_row_per_turn else builder.from_row(records[0])
    except (BadValue, InvalidCall) as error:
        return Row(error.line if isinstance(error, BadTurn) else line, None, str(error), *origin)
    return Row(line, call, None, *origin)
