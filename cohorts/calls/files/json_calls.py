"""Sorts the values of a JSON file: a platform's payload or our own call is whole, and any other is a table's row."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from cohorts.calls.files.json_files import is_history_item
from cohorts.calls.files.rows import NO_ID_YET, BadValue, with_derived_id
from cohorts.calls.files.turn_lists import is_chat, is_livekit
from cohorts.calls.platforms.payload import Json
from cohorts.calls.platforms.sources import BARE_HISTORIES, OWN_FORMAT, detect_source, read_payload
from cohorts.calls.transcript import InvalidCall, Transcript, Turn, read_call

MAX_KEYS = 1000
ROLES = ("agent", "caller", "other")


def read_value(value: Any, source: str) -> Iterator[Transcript | Json | None]:
    """Yields a call, rows that are still to be mapped, or None for an event that is no finished call."""
    if isinstance(value, list) and value and is_history_item(value[0]):
        if not all(isinstance(item, dict) for item in value):
            raise BadValue("The turns must be a list of objects.")
        if is_chat(value) or is_livekit(value):
            yield {"messages": value}
        elif (found := detect_source({"results": value})) is not None:
            yield _platform_call({"results": value}, found)
        else:
            yield from value
        return
    if not isinstance(value, dict):
        raise BadValue("A call must be a JSON object.")
    if len(value) > MAX_KEYS:
        raise BadValue(f"A call has more than {MAX_KEYS:,} keys. Put the calls in a list.")
    source = source or detect_source(value) or OWN_FORMAT
    # A bare history has no call fields of its own, so those beside it are named as people please.
    is_bare = (source == "messages" and "messages" in value) or (
        source == "livekit" and "items" in value and "job_id" not in value
    )
    if source != OWN_FORMAT and not is_bare:
        yield _platform_call(value, source)
    else:
        yield read_call(value) if _is_our_own(value) else value


def _platform_call(payload: Json, source: str) -> Transcript | None:
    try:
        return read_payload(payload, source)
    except InvalidCall as error:
        if source not in BARE_HISTORIES or "external_id" not in error.errors or payload.get("external_id"):
            raise
    call = read_payload(payload | {"external_id": NO_ID_YET}, source)
    return call and with_derived_id(call)


def _is_our_own(value: Json) -> bool:
    """Whether the call is exactly as the API takes it, or as we export it, so that nothing is left to map."""
    turns, started = value.get("turns"), value.get("started_at")
    if not isinstance(turns, list) or "external_id" not in value or isinstance(value.get("duration_seconds"), str):
        return False
    if not (
        value.keys() <= Transcript.model_fields.keys()
        or value.keys() >= {"started_at", "duration_seconds", "extracted"}
    ):
        return False
    try:
        if started is not None and datetime.fromisoformat(started).tzinfo is None:
            return False
    except (TypeError, ValueError):
        return False
    known = Turn.model_fields.keys()
    return all(
        isinstance(turn, dict)
        and turn.keys() <= known
        and turn.get("role") in ROLES
        and not isinstance(turn.get("start"), str)
        for turn in turns
    )
