"""One row of a table, and the facts about its call that it holds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, TypeVar

from cohorts.calls.files.columns import Column, Header, words_of
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.spelling import YES_OR_NO, Spelling, boolean, is_missing, named_zone, plain
from cohorts.calls.platforms.payload import Json, decoded
from cohorts.calls.platforms.sources import end_kind
from cohorts.calls.transcript import ENDED, EndKind

FINISHED_STATUSES = {"", "ended", "completed", "complete", "done", "finished"}
LIVE_STATUSES = {"ongoing", "in progress", "registered", "queued", "ringing", "scheduled", "initiated", "processing"}
SPREADSHEET_ERRORS = {"#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
WHOLE_WITH_POINT = re.compile(r"(\d+)\.0")
TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?[a-z]{1,4}| ?[+-][\d:]+)?", re.I)
LONGEST_EXCEL_CELL = 32_767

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
        cell = self.raw(field)
        return "" if is_missing(cell) else cell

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

    def zone(self, field: str) -> tzinfo | None:
        column = self.header.fields.get(field)
        return UTC if column and column.is_utc else self.read("time_zone", named_zone)

    def moment(self, field: str) -> datetime | None:
        """A date and time, joined to the date column if this one holds only the time of day."""

        def parse(cell: str) -> datetime:
            if TIME_OF_DAY.fullmatch(plain(cell)) and (day := self.read("date", self.spelling.moment)):
                cell = f"{day.date()} {cell}"
            return self.spelling.moment(cell, self.zone(field))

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


def call_fields(record: Record) -> Json:
    """What a row says about its call, apart from the id, the times and the turns."""
    reason, status = record.given("disconnection_reason"), " ".join(words_of(record.given("status")))
    kind = "_".join(words_of(record.given("disconnection_kind"))) or end_kind(reason)
    voicemail = record.read("voicemail", boolean)
    extracted = record.read("extracted", structured) or {}
    if not isinstance(extracted, dict):
        raise BadValue('Column "extracted" must hold a JSON object.')
    if status not in FINISHED_STATUSES | LIVE_STATUSES:
        # "Resolved" or "failed" says how a finished call went.
        extracted["status"] = record.given("status")
    metadata = decoded(record.given("metadata")) or {}
    return {
        "agent": record.given("agent"),
        "agent_version": record.given("agent_version"),
        "status": status if status in LIVE_STATUSES else ENDED,
        "disconnection_reason": reason,
        "disconnection_kind": kind,
        "voicemail": True if voicemail is None and kind == EndKind.VOICEMAIL else voicemail,
        "recording_url": record.given("recording_url") or None,
        "instructions": record.given("instructions"),
        "metadata": metadata if isinstance(metadata, dict) else {"metadata": metadata},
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
