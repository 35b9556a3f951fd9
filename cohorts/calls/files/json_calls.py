"""Reads one value from a JSON file as a call, whoever wrote it."""

import json
import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, TextIO

from cohorts.calls.files.columns import match, read_header
from cohorts.calls.files.json_files import entries, is_history_item
from cohorts.calls.files.layouts import call_from_row, read_turns, settle_turns
from cohorts.calls.files.records import Record
from cohorts.calls.files.rows import NO_ID_YET, BadValue, UnreadableFile, quoted, with_derived_id
from cohorts.calls.files.spelling import Spelling, boolean
from cohorts.calls.platforms.payload import Json, at, text
from cohorts.calls.platforms.sources import BARE_HISTORIES, OWN_FORMAT, detect_source, read_payload
from cohorts.calls.transcript import Transcript, read_call

DATED_KEY = re.compile(r'"([^"\\]{1,40})"\s{0,3}:\s{0,3}"(\d{1,2}(?:[.-]|\\?/)\d{1,2}(?:[.-]|\\?/)\d{2,4})')
NUMERIC_DATE = re.compile(r'"\d{1,2}[./\\-]')
DATE_FIELDS = {"started_at", "date", "ended_at"}
MAX_KEYS = 1000


def note_dates(file: TextIO, spelling: Spelling, *, named_as_lines: bool) -> None:
    """Looks ahead at the calls' own dates. One in a tool's arguments says nothing about how those are written."""
    if not _may_have_numeric_dates(file):
        return
    # The real reading reports a break in the file, after the calls before it.
    with suppress(UnreadableFile):
        for _, value in entries(file, named_as_lines=named_as_lines):
            if isinstance(value, dict) and len(value) <= MAX_KEYS:
                fields, parts = match(tuple(value), "call").fields, list(value.values())
                for name in fields.keys() & DATE_FIELDS:
                    spelling.note_date(text(parts[fields[name].index]))


def _may_have_numeric_dates(file: TextIO) -> bool:
    """Spares most files the cost of being parsed twice."""
    tail = ""
    for block in iter(partial(file.read, 2**20), ""):
        block, tail = tail + block, block[-100:]
        for hint in NUMERIC_DATE.finditer(block):
            found = DATED_KEY.search(block, max(0, hint.start() - 50), hint.start() + 14)
            if found and found.end() < len(block) and match((found[1],), "call").fields.keys() & DATE_FIELDS:
                return True
    return False


def read_value(value: Any, source: str | None, spelling: Spelling) -> Transcript | None:
    if isinstance(value, list) and value and is_history_item(value[0]):
        if (
            len(
                {text(item, key) for item in value for key in ("call_id", "conversation_id") if at(item, "role")} - {""}
            )
            > 1
        ):
            raise BadValue("This list has the turns of several calls. Group them by call, or save it as CSV.")
        value = {"items" if "type" in value[0] else "messages": value}
    if not isinstance(value, dict):
        raise BadValue("A call must be a JSON object.")
    if len(value) > MAX_KEYS:
        raise BadValue(f"A call has more than {MAX_KEYS:,} keys. Put the calls in a list.")
    source = source or detect_source(value)
    if source in BARE_HISTORIES:
        # A LiveKit report has its own times, and its `timestamp` is the end.
        fields = {} if "chat_history" in value else _renamed(value, spelling)
        value = value | {
            name: part.isoformat() if isinstance(part, datetime) else part for name, part in fields.items()
        }
        if not any(value.get(key) for key in ("external_id", "job_id")):
            value["external_id"] = NO_ID_YET
        call = read_payload(value, source)
        return call and with_derived_id(call)
    if source not in (None, OWN_FORMAT):
        return read_payload(value, source)
    header = read_header(list(value))
    if header is None or header.is_row_per_turn:
        raise BadValue(
            f'This is no call in a known format: it has no "turns". Its keys are {quoted(", ".join(value))}.'
        )
    if header.fields["turns"].title.lower() != "turns":
        return call_from_row(Record(0, [_as_cell(part) for part in value.values()], header, spelling))
    turns = list(value.values())[header.fields["turns"].index]
    return read_call(settle_turns(_renamed(value, spelling), read_turns(turns, spelling)))


def _as_cell(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _renamed(given: Json, spelling: Spelling) -> Json:
    """The call fields under our names, with times read as a table's would be. Other keys are left out."""
    header, values = match(tuple(given), "call"), list(given.values())
    call = {field: values[column.index] for field, column in header.fields.items() if field != "turns"}
    typed = {
        header.fields[field].index
        for field in ("started_at", "date", "time_zone", "duration_seconds", "voicemail")
        if field in call
    }
    record = Record(
        0, [_as_cell(part) if index in typed else "" for index, part in enumerate(values)], header, spelling
    )
    duration = call.get("duration_seconds")
    if isinstance(duration, str) or (duration is not None and header.fields["duration_seconds"].unit not in (None, 1)):
        duration = record.seconds("duration_seconds")
    return call | {
        "started_at": record.moment("started_at") or record.moment("date"),
        "duration_seconds": duration,
        "voicemail": record.read("voicemail", boolean),
    }
