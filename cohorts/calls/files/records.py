"""One row of a table, and the facts about its call that it holds."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, TypeVar

from cohorts.calls.files.columns import Column, Header, words_of
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.spelling import TIME_OF_DAY, YES_OR_NO, Spelling, boolean, is_missing, named_zone, plain
from cohorts.calls.platforms.payload import Json, decoded
from cohorts.calls.platforms.sources import end_kind
from cohorts.calls.plausibility import FINISHED_STATUSES
from cohorts.calls.transcript import ENDED, EndKind

LIVE_STATUSES = {"ongoing", "in progress", "processing"}
# A call that has words is past these, so there they say what came of it.
WAITING_STATUSES = {"registered", "queued", "ringing", "scheduled", "initiated"}
SPREADSHEET_ERRORS = {"#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
WHOLE_WITH_POINT = re.compile(r"(\d+)\.0")
LONGEST_EXCEL_CELL = 32_767
MAX_NESTED_KEYS = 100

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Record:
    """One row, read through its header."""

    line: int
    cells: Sequence[str]
    header: Header
    spelling: Spelling

    def raw(self, field: str) -> str:
        column = self.header.fields.get(field)
        return self.cells[column.index].strip() if column and column.index < len(self.cells) else ""

    def given(self, field: str) -> str:
        cell = self.raw(field) if field in self.header.fields else ""
        return "" if not cell or is_missing(cell) else cell

    def read(self, field: str, parse: Callable[[str], Parsed]) -> Parsed | None:
        cell = self.given(field)
        try:
            return parse(cell) if cell else None
        except BadValue as error:
            raise BadValue(f"Column {quoted(self.header.fields[field].title)}: {error}") from None

    def seconds(self, field: str) -> float | None:
        def parse(cell: str) -> float:
            column = self.header.fields[field]
            return self.spelling.seconds(
                f"{cell}:00" if column.counts_hours and cell.count(":") == 1 else cell, column.unit
            )

        return self.read(field, parse)

    def zone(self, column: Column | None) -> tzinfo | None:
        return UTC if column and column.is_utc else self.read("time_zone", named_zone)

    def moment(self, field: str) -> datetime | None:
        """A date and time, joined to the date column if this one holds only the time of day."""

        def parse(cell: str) -> datetime:
            if field != "date" and TIME_OF_DAY.fullmatch(plain(cell)) and (day := self.moment("date")):
                cell = f"{day.date()} {cell}"
            return self.spelling.moment(cell, self.zone(self.header.fields[field]))

        return self.read(field, parse)

    def check_shape(self) -> None:
        if any(cell.strip() for cell in self.cells[len(self.header.titles) :]):
            raise BadValue("The row has more cells than the header. Put quotes around text that holds the separator.")
        if len(self.cells) <= self.header.speech.index:
            raise BadValue(f"The row ends before the column {quoted(self.header.speech.title)}.")
        for column in self.header.fields.values():
            cell = self.cells[column.index] if column.index < len(self.cells) else ""
            if len(cell) == LONGEST_EXCEL_CELL and column is not self.header.fields.get("instructions"):
                raise BadValue(f"Column {quoted(column.title)} was cut off at Excel's limit. Use a row per turn.")
            if len(cell) < 10 and cell.strip() in SPREADSHEET_ERRORS:
                raise BadValue(f"Column {quoted(column.title)} holds the spreadsheet error {cell.strip()}.")


def read_id(cell: str) -> str:
    if ROUNDED_ID.fullmatch(cell):
        raise BadValue(f"A spreadsheet has rounded the id to {cell[:30]}. Save that column as text.")
    whole = WHOLE_WITH_POINT.fullmatch(cell)
    return whole[1] if whole else cell


def structured(cell: str) -> Any:
    value = decoded(cell)
    if isinstance(value, str):
        raise BadValue(f"{quoted(cell)} is not a JSON object or list.")
    return value


def flattened(value: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A JSON object as a row's titles and cells. What lies up to two levels down gets a column of its own too."""
    for key, part in value.items():
        title = prefix + key[:200].strip()
        yield title, "" if part is None else part if isinstance(part, str) else json.dumps(part)
        if isinstance(part, dict) and title != "extracted" and prefix.count(".") < 2 and len(part) <= MAX_NESTED_KEYS:
            yield from flattened(part, f"{title}.")


def call_fields(record: Record, *, has_speech: bool) -> Json:
    """What a row says about its call, apart from the id, the times and the turns."""
    reason, status = record.given("disconnection_reason"), " ".join(words_of(record.given("status")))
    kind = "_".join(words_of(record.given("disconnection_kind"))) or end_kind(reason)
    voicemail = record.read("voicemail", boolean)
    extracted = record.read("extracted", structured) or {}
    if not isinstance(extracted, dict):
        raise BadValue('Column "extracted" must hold a JSON object.')
    is_live = status in (LIVE_STATUSES if has_speech else LIVE_STATUSES | WAITING_STATUSES)
    is_live = is_live and not record.header.has_outcomes
    if not is_live and status not in FINISHED_STATUSES:
        # "Resolved" or "failed" says how a finished call went.
        extracted["status"] = record.given("status")
    metadata = decoded(record.given("metadata")) or {}
    return {
        "agent": record.given("agent"),
        "agent_version": record.given("agent_version"),
        "status": status if is_live else ENDED,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": True if voicemail is None and kind == EndKind.VOICEMAIL else voicemail,
        "recording_url": record.given("recording_url") or None,
        "instructions": record.given("instructions"),
        "metadata": metadata if isinstance(metadata, dict) else {"metadata": metadata},
        "tools_recorded": record.read("tools_recorded", boolean),
        "trace_url": record.given("trace_url") or None,
        "transfers": record.read("transfers", structured),
        "extracted": _other_columns(record) | extracted,
    }


def _other_columns(record: Record) -> Json:
    found: Json = {}
    for column in record.header.others:
        cell = record.cells[column.index].strip() if column.index < len(record.cells) else ""
        # "None" is a fair answer to a question such as "Allergies".
        if not is_missing(cell) or cell.lower() == "none":
            name = field_name(column)
            found[f"{name}_{column.index + 1}" if name in found else name] = _typed(cell, record.spelling)
    return found


@lru_cache(maxsize=1024)
def field_name(column: Column) -> str:
    """One spelling for "Follow Up", "FOLLOW_UP" and "followUp", so that one filter serves every file."""
    return "_".join(words_of(column.title.removeprefix("extracted."))) or f"column_{column.index + 1}"


def _typed(cell: str, spelling: Spelling) -> object:
    if len(cell) > 40:
        return decoded(cell)
    if cell.lower() in YES_OR_NO:
        return YES_OR_NO[cell.lower()]
    if (amount := spelling.amount(cell)) is None:
        return decoded(cell)
    return int(amount) if amount.is_integer() else amount
