"""Builds a call from a table's rows: one row for the call, or one for each of its turns."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from cohorts.calls.files.columns import match, words_of
from cohorts.calls.files.records import TIME_OF_DAY, Record, call_fields, read_id, structured
from cohorts.calls.files.rows import NO_ID_YET, BadValue, quoted, with_derived_id
from cohorts.calls.files.speakers import SYSTEM, read_transcript, role_of
from cohorts.calls.files.spelling import Spelling, boolean, plain
from cohorts.calls.platforms import messages
from cohorts.calls.platforms.payload import Json, decoded
from cohorts.calls.transcript import ENDED, MAX_SECONDS, Transcript, Turn, read_call

SAME_IN_EVERY_ROW = ("agent", "agent_version", "disconnection_reason", "voicemail", "recording_url")
CLOCK_WITH_HOURS = re.compile(r"(?!0?0:)\d{1,2}:\d\d:\d\d(?:[.,]\d+)?|.*[ap]\.?m\.?", re.IGNORECASE)
DAY = timedelta(days=1).total_seconds()


class BadTurn(BadValue):
    """A fault in one of a call's rows, which need not be its first."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def call_from_row(record: Record) -> Transcript:
    record.check_shape()
    started = record.moment("started_at") or record.moment("date")
    duration = record.seconds("duration_seconds")
    if duration is None and started and (ended := record.moment("ended_at")):
        duration = ended.timestamp() - started.timestamp()
        if duration < 0 and TIME_OF_DAY.fullmatch(record.given("ended_at")):
            duration += DAY
    call = call_fields(record) | {"started_at": started, "duration_seconds": duration}
    turns = record.read("turns", lambda cell: read_turns(decoded(cell), record.spelling)) or []
    return _finish(record, call, turns)


def read_turns(given: object, spelling: Spelling) -> list[Json]:
    """Turns from a written transcript, or from a JSON list of turns or chat messages."""
    if isinstance(given, str):
        turns = read_transcript(given)
        by_the_clock = all(CLOCK_WITH_HOURS.fullmatch(turn["start"] or "") for turn in turns)
        for turn in turns:
            turn.update({edge: _time(turn[edge], spelling) for edge in ("start", "end") if turn[edge]})
        if by_the_clock:
            _count_from_first(turns)
        return turns
    if not isinstance(given, list) or not all(isinstance(turn, dict) for turn in given):
        raise BadValue("The turns must be a list of objects.")
    if any("content" in turn for turn in given) and any(turn.get("role") == "tool" for turn in given):
        chat = messages.read({"messages": given})
        return [{"role": SYSTEM, "text": chat["instructions"]}, *chat["turns"]]
    return [_json_turn(turn, spelling) for turn in given]


def _json_turn(given: Json, spelling: Spelling) -> Json:
    turn, units = dict(given), {}
    if not given.keys() <= Turn.model_fields.keys():
        values = list(given.values())
        fields = match(tuple(given), "turn only").fields
        turn = {field: values[column.index] for field, column in fields.items()}
        units = {field: column.unit for field, column in fields.items()}
        if "text" not in turn and "tool_calls" not in turn:
            raise BadValue(f'A turn has no "text". Its keys are {quoted(", ".join(given))}.')
    if isinstance(turn.get("role"), str):
        turn["role"] = role_of(turn["role"])
    for field in ("start", "end", "latency_seconds"):
        value = turn.get(field)
        if isinstance(value, str) or (units.get(field) or 1) != 1:
            turn[field] = _time(str(value), spelling, units.get(field)) if value not in ("", None) else None
    return turn


def _time(cell: str, spelling: Spelling, unit: float | None = None) -> float | datetime:
    """A turn's time: seconds into the call, or a moment."""
    if TIME_OF_DAY.fullmatch(cell) and cell.lower().rstrip(".").endswith(("am", "pm", "a.m", "p.m")):
        cell = spelling.moment(f"2000-01-01 {cell}").strftime("%H:%M:%S.%f")
    try:
        seconds = spelling.seconds(cell, unit)
    except BadValue:
        if len(cell) < 12:
            raise
        return spelling.moment(cell)
    return seconds if seconds <= MAX_SECONDS else spelling.moment(cell)


def _count_from_first(turns: list[Json]) -> None:
    """Times that are all past the first hour, such as 09:15:03, are times of day."""
    starts = [turn["start"] for turn in turns if isinstance(turn["start"], float)]
    first = min(starts, default=0)
    for turn in turns:
        for edge in ("start", "end"):
            if isinstance(turn[edge], float):
                turn[edge] = round(turn[edge] - first, 3)


def call_from_turn_rows(records: Sequence[Record]) -> Transcript:
    call: Json = {}
    turns, starts = [], []
    for record in records:
        try:
            record.check_shape()
            turns.append(_turn(record))
            _merge(call, call_fields(record))
            starts.append(record.moment("started_at"))
        except BadValue as error:
            raise BadTurn(record.line, f"{error} The whole call was left out.") from None
    _place_durations(records, call, turns)
    call["started_at"] = min(filter(None, starts), default=None)
    if call["started_at"] is None and not any(isinstance(turn["start"], datetime) for turn in turns):
        call["started_at"] = next(filter(None, (record.moment("date") for record in records)), None)
    if all(CLOCK_WITH_HOURS.fullmatch(plain(record.given("start"))) for record in records):
        _count_from_first(turns)
    return _finish(records[0], call, _in_order(records, turns))


def _turn(record: Record) -> Json:
    if not record.given("role"):
        raise BadValue("The speaker is missing.")
    knowledge = decoded(record.given("knowledge")) or []
    tools = record.read("tool_calls", structured)
    return {
        "role": role_of(record.given("role")),
        "text": record.raw("text").replace("\r\n", "\n"),
        "position": record.read("position", record.spelling.number),
        "start": _turn_time(record, "start"),
        "end": _turn_time(record, "end"),
        "length": record.seconds("duration_seconds"),
        "node": record.given("node") or None,
        "reference_text": record.raw("reference_text") or None,
        "interrupted": record.read("interrupted", boolean),
        "latency_seconds": record.seconds("latency_seconds"),
        "knowledge": [knowledge] if isinstance(knowledge, str) else knowledge,
        "tool_calls": [tools] if isinstance(tools, dict) else tools,
    }


def _turn_time(record: Record, field: str) -> float | datetime | None:
    cell = plain(record.given(field))
    if not cell:
        return None
    if record.given("date") and not record.given("started_at") and CLOCK_WITH_HOURS.fullmatch(cell):
        return record.moment(field)
    time = record.read(field, lambda _: _time(cell, record.spelling, record.header.fields[field].unit))
    return record.moment(field) if isinstance(time, datetime) else time


def _merge(call: Json, fields: Json) -> None:
    for name, value in fields.items():
        known = call.get(name)
        if isinstance(value, dict):
            call[name] = (known or {}) | value
        elif known in (None, "") or (name, known) == ("status", ENDED):
            call[name] = value
        elif name in SAME_IN_EVERY_ROW and value not in (None, "", known):
            raise BadValue(f"The call's rows disagree on {name}: {quoted(str(known))} and {quoted(str(value))}.")


def _place_durations(records: Sequence[Record], call: Json, turns: list[Json]) -> None:
    """A duration that is the same in every row is the call's. One that varies is each turn's own."""
    lengths = {turn["length"] for turn in turns} - {None}
    if len(lengths) <= 1:
        call["duration_seconds"] = next(iter(lengths), None)
        return
    title = records[0].header.fields["duration_seconds"].title
    if words_of(title)[0] in ("call", "total") or len(lengths) <= sum(turn["length"] is not None for turn in turns) / 2:
        raise BadValue(f"The call's rows disagree on {quoted(title)}. The whole call was left out.")
    for turn in turns:
        if turn["end"] is None and turn["start"] is not None and turn["length"] is not None:
            is_moment = isinstance(turn["start"], datetime)
            turn["end"] = turn["start"] + (timedelta(seconds=turn["length"]) if is_moment else turn["length"])


def _in_order(records: Sequence[Record], turns: list[Json]) -> list[Json]:
    seen = set()
    for record, turn in zip(records, turns, strict=True):
        # Some tables number exchanges, so both sides may share a number.
        if turn["position"] is not None and (turn["position"], turn["role"]) in seen:
            raise BadTurn(record.line, f"Turn {turn['position']:g} appears twice. The whole call was left out.")
        seen.add((turn["position"], turn["role"]))
    keys = [key for key in ("position", "start") if {type(turn[key]) for turn in turns} in ({float}, {datetime})]
    if keys:
        return sorted(turns, key=lambda turn: [turn[key] for key in keys])
    for key in ("position", "start"):
        known = [turn[key] for turn in turns if turn[key] is not None]
        if len(set(map(type, known))) > 1 or known != sorted(known):
            raise BadValue(f"The rows are out of order, and some have no usable {key}. The whole call was left out.")
    return turns


def settle_turns(call: Json, turns: list[Json]) -> Json:
    """The call with system rows as its instructions, and turn times as seconds from its start."""
    prompts = [str(turn.get("text") or "") for turn in turns if turn.get("role") == SYSTEM]
    turns = [turn for turn in turns if turn.get("role") != SYSTEM]
    times: list[Any] = [turn.get(edge) for turn in turns for edge in ("start", "end")]
    moments = [time for time in times if isinstance(time, datetime)]
    started = call.get("started_at")
    if moments:
        started = min([*moments, started] if isinstance(started, datetime) else moments)
        is_call_start = (
            len(turns) > 1
            and len({turn.get("start") for turn in turns if isinstance(turn.get("start"), datetime)}) == 1
        )
        for turn in turns:
            for edge in ("start", "end"):
                if isinstance(turn.get(edge), datetime):
                    turn[edge] = None if is_call_start else round(turn[edge].timestamp() - started.timestamp(), 3)
    instructions = call.get("instructions") or "\n\n".join(prompts)
    return call | {"started_at": started, "instructions": instructions, "turns": turns}


def _finish(record: Record, call: Json, turns: list[Json]) -> Transcript:
    external_id = record.read("external_id", read_id)
    if external_id is None and "external_id" in record.header.fields:
        raise BadValue(f"Column {quoted(record.header.fields['external_id'].title)} is empty.")
    return with_derived_id(read_call(settle_turns(call, turns) | {"external_id": external_id or NO_ID_YET}))
