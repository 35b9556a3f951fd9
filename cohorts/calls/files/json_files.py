"""JSON and JSON Lines: our own calls, platforms' payloads and list replies, and flat records."""

import json
import re
from collections.abc import Generator, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

import ijson

from cohorts.calls.files.columns import match
from cohorts.calls.files.rows import MAX_ROW_CHARACTERS, BadValue, UnreadableFile
from cohorts.calls.transcript import MAX_NESTING

# Where an export or a platform's list reply keeps its calls.
LIST_KEYS = ("calls", "items", "results", "conversations", "runs", "data", "records", "rows")
CALL_KEYS = {"external_id", "turns", "messages", "transcript", "call_id"}
NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
TOO_LARGE = f"is larger than {MAX_ROW_CHARACTERS // 2**20} MB"
NOT_CONTENT = re.compile(r"\s*(?:$|#|//|```)")

Event = tuple[str, Any]
# A value with its line or position, or the reason why there is none.
Entry = tuple[int, Any]


def is_history_item(value: object) -> bool:
    """Whether this is one message of a single call, so that the list around it is no list of calls."""
    if not isinstance(value, dict) or not _is_envelope(value) or len(value) > 100:
        return False
    if "role" in value or value.get("type") in ("message", "agent_handoff", "agent_config_update", "function_call"):
        return True
    return {"speaker", "text"} <= match(tuple(value), "listed turn").fields.keys()


def entries(text: TextIO, *, named_as_lines: bool) -> Iterator[Entry]:
    text.seek(0)
    has_lines = _has_a_value_per_line(text, named_as_lines)
    text.seek(0)
    return _lines(text) if has_lines else _document(text)


def _has_a_value_per_line(text: TextIO, named_as_lines: bool) -> bool:
    lines = iter(partial(text.readline, MAX_ROW_CHARACTERS), "")
    first = list(islice((line for line in lines if not NOT_CONTENT.match(line)), 2))
    if not first or first[0].strip() in ("[", "{") or len(first[0]) >= MAX_ROW_CHARACTERS:
        return not first
    if len(first) == 1:
        return named_as_lines and not first[0].lstrip().startswith("[")
    # The second line decides too, so that one broken first line does not lose the file.
    return not isinstance(_parse(first[0]), BadValue) or (
        not first[0].lstrip().startswith("[") and isinstance(_parse(first[1]), dict) and first[1].startswith("{")
    )


def _parse(line: str) -> Any:
    try:
        line.encode()
        return json.loads(line.strip().lstrip("\ufeff").removesuffix(","), strict=False)
    except UnicodeError:
        return BadValue("The line is not valid UTF-8. Save the file as UTF-8.")
    except json.JSONDecodeError as error:
        return BadValue(f"Not valid JSON at character {error.pos + 1}: {error.msg.removesuffix(' at')}.")
    except (ValueError, RecursionError):
        return BadValue("The line is nested too deeply or holds a number that is too long.")


def _lines(text: TextIO) -> Iterator[Entry]:
    for number, line in enumerate(iter(partial(text.readline, MAX_ROW_CHARACTERS), ""), 1):
        if len(line) >= MAX_ROW_CHARACTERS:
            raise UnreadableFile(f"Line {number} {TOO_LARGE}.")
        if NOT_CONTENT.match(line):
            continue
        value = _parse(line)
        calls = next((value[key] for key in LIST_KEYS if key in value), None) if _is_envelope(value) else value
        if not isinstance(calls, list) or (calls and is_history_item(calls[0])):
            calls = [value]
        yield from ((number, call) for call in calls)


def _is_envelope(value: object) -> bool:
    return isinstance(value, dict) and not value.keys() & CALL_KEYS


class _Meter:
    """Feeds the parser, and stops it when one value runs past the limit."""

    def __init__(self, text: TextIO) -> None:
        self._text, self.since_last_value = text, 0

    def read(self, size: int) -> bytes:
        self.since_last_value += size
        if self.since_last_value > MAX_ROW_CHARACTERS:
            raise UnreadableFile(f'One call {TOO_LARGE}, or the list of calls is not under a key such as "calls".')
        return self._text.read(size).encode()


def _document(text: TextIO) -> Iterator[Entry]:
    meter = _Meter(text)
    events = ijson.basic_parse(meter, multiple_values=True, allow_comments=True)
    position = 0
    try:
        for event in events:
            for value in _calls_in(event, events):
                position, meter.since_last_value = position + 1, 0
                yield position, value
    except (ijson.JSONError, ArithmeticError) as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        place = f" after call {position}" if position else ""
        hint = " Look for NaN, single quotes or text around the JSON." if "invalid char" in reason else ""
        raise UnreadableFile(f"Not valid JSON{place}: {reason.splitlines()[0][:100].rstrip('.')}.{hint}") from None


def _calls_in(first: Event, events: Iterator[Event]) -> Iterator[Any]:
    """The calls in one top-level value, which is a call, a list of calls or an object around such a list."""
    if first[0] == "start_array":
        history = yield from _calls_or_history(events)
        if history:
            yield history
    elif first[0] == "start_map":
        whole: dict[str, Any] = {}
        had_calls = False
        for _, key in iter(partial(next, events), ("end_map", None)):
            event = next(events)
            if key in LIST_KEYS and event[0] == "start_array" and _is_envelope(whole):
                whole[key] = yield from _calls_or_history(events)
                had_calls = had_calls or not whole[key]
            else:
                whole[key] = _value(event, events)
        if not had_calls:
            yield whole
    else:
        yield first[1]


def _calls_or_history(events: Iterator[Event]) -> Generator[Any, None, list[Any]]:
    """Yields a list's calls one by one, or returns it whole if it is one call's messages."""
    values = (_value(event, events) for event in iter(partial(next, events), ("end_array", None)))
    first = list(islice(values, 1))
    if first and is_history_item(first[0]):
        return [*first, *values]
    yield from chain(first, values)
    return []


def _value(first: Event, events: Iterator[Event]) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    for kind, content in chain([first], events):
        builder.event(kind, float(content) if isinstance(content, Decimal) else content)
        depth += NESTING.get(kind, 0)
        if not depth:
            break
        if depth > 2 * MAX_NESTING:
            raise UnreadableFile(f"The JSON is nested more than {MAX_NESTING} levels deep.")
    return builder.value
