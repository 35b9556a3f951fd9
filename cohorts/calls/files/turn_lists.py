"""One turn as a row of a table or an item of a JSON list, and the lists that a platform's adapter reads better."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cohorts.calls.files.columns import Header, match, with_units
from cohorts.calls.files.records import Record, flattened, structured
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.speakers import Cast, Utterance
from cohorts.calls.files.spelling import Spelling, boolean
from cohorts.calls.files.tool_lists import tool_calls
from cohorts.calls.files.turn_times import Timeline
from cohorts.calls.platforms import livekit, messages
from cohorts.calls.platforms.payload import Json, decoded
from cohorts.calls.transcript import MAX_TURNS

CHAT_ROLES = {"assistant", "user", "system", "developer", "tool", "function"}
CHAT_KEYS = {"role", "content", "name", "timestamp", "interrupted", "tool_calls", "tool_call_id"}
MAX_TURN_KEYS = 100
# The adapter reads moments, so turns are timed from this one.
ANY_MOMENT = 1e9


@dataclass
class TurnHeaders:
    """How the keys of a call's listed turns are read. Each turn may have keys of its own."""

    chosen: tuple[tuple[str, str], ...] = ()
    units: dict[str, float] = field(default_factory=dict)

    def records(self, turns: Sequence[Json], spelling: Spelling) -> list[Record]:
        rows = [dict(flattened(turn)) for turn in turns]
        headers = {titles: self._header(titles) for titles in set(map(tuple, rows))}
        return [Record(0, list(row.values()), headers[tuple(row)], spelling) for row in rows]

    def _header(self, titles: tuple[str, ...]) -> Header:
        if len(titles) > MAX_TURN_KEYS:
            raise BadValue(f"A turn has more than {MAX_TURN_KEYS} keys.")
        chosen = tuple((name, title) for name, title in self.chosen if not title or title in titles)
        return with_units(match(titles, "listed turn", chosen), self.units)


def checked_list(given: object) -> list[Json]:
    if not isinstance(given, list) or not all(isinstance(turn, dict) for turn in given):
        raise BadValue("The turns must be a list of objects.")
    if len(given) > 2 * MAX_TURNS:
        raise BadValue(f"The call has more than {MAX_TURNS:,} turns.")
    ids = {str(turn[key]) for turn in given for key in ("call_id", "conversation_id") if "role" in turn and key in turn}
    if len(ids) > 1:
        raise BadValue("This list has the turns of several calls. Group them by call, or save it as CSV.")
    return given


def utterance(record: Record, *, needs_words: bool = True) -> Utterance:
    fields = record.header.fields
    if needs_words and "text" not in fields and "tool_calls" not in fields:
        raise BadValue(f'A turn has no "text". Its keys are {quoted(", ".join(record.header.titles))}.')
    if not record.given("speaker"):
        raise BadValue("The speaker is missing.")
    knowledge = decoded(record.given("knowledge")) or []
    details = {
        "turn": record.read("turn", record.spelling.number),
        "node": record.given("node") or None,
        "reference_text": record.raw("reference_text") or None,
        "interrupted": record.read("interrupted", boolean),
        "latency_seconds": record.seconds("latency"),
        "knowledge": [knowledge] if isinstance(knowledge, str) else knowledge,
        "tool_calls": record.read("tool_calls", lambda cell: tool_calls(structured(cell))),
    }
    words = record.raw("text").replace("\r\n", "\n")
    return Utterance(record.given("speaker")[:100], words, record.given("start"), record.given("end"), details)


def is_livekit(turns: Sequence[Json]) -> bool:
    return livekit.recognises({"items": turns}) and all(
        "type" in turn and not {"text", "speaker"} & turn.keys() for turn in turns
    )


def has_tools(turns: Sequence[Json]) -> bool:
    """Whether this is a chat history with tools' answers or with words in parts, which only the adapter reads."""
    return any("tool_call_id" in turn or isinstance(turn.get("content"), list) for turn in turns)


def is_chat(turns: Sequence[Json]) -> bool:
    return all(str(turn.get("role")) in CHAT_ROLES for turn in turns) and (
        has_tools(turns) or all("content" in turn and turn.keys() <= CHAT_KEYS for turn in turns)
    )


def read_chat(turns: Sequence[Json], said: Sequence[Utterance], times: Timeline, cast: Cast) -> Json | None:
    """What the adapter makes of a LiveKit or OpenAI-style history. None for any other list."""
    if is_livekit(turns):
        return livekit.read({"items": turns})
    if not turns or not is_chat(turns) or (any(cast.chosen(each.label) for each in said) and not has_tools(turns)):
        return None
    starts = [None if times.is_rough else times.seconds.get(each.start) for each in said]
    timed = [
        turn | {"timestamp": None if start is None else ANY_MOMENT + start}
        for turn, start in zip(turns, starts, strict=True)
    ]
    return messages.read({"started_at": ANY_MOMENT, "messages": timed}) | {"started_at": None}
