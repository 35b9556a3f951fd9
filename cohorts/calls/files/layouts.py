"""Builds a call from its rows: one row for the call, or one for each of its turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from cohorts.calls.files import turn_lists
from cohorts.calls.files.captions import caption_utterances, is_captions
from cohorts.calls.files.columns import Column, words_of
from cohorts.calls.files.documents import NOTES, take_apart
from cohorts.calls.files.mapping import LabelRole
from cohorts.calls.files.records import Record, call_fields, read_id, structured
from cohorts.calls.files.rows import NO_ID_YET, BadTurn, BadValue, quoted, with_derived_id
from cohorts.calls.files.speakers import Cast, Utterance
from cohorts.calls.files.spelling import TIME_OF_DAY, plain
from cohorts.calls.files.tool_lists import add_tool_line, place_tools
from cohorts.calls.files.turn_lists import TurnHeaders, utterance
from cohorts.calls.files.turn_times import Timeline, timeline
from cohorts.calls.files.written_lines import SENTENCE_END, split_lines
from cohorts.calls.files.written_turns import utterances_in
from cohorts.calls.platforms.payload import Json, decoded, epoch
from cohorts.calls.plausibility import DAY, HOUR
from cohorts.calls.transcript import ENDED, Transcript, read_call

SAME_IN_EVERY_ROW = ("agent", "agent_version", "disconnection_reason", "voicemail", "recording_url")
CALLS_APART = timedelta(hours=4)


@dataclass
class CallBuilder:
    cast: Cast
    turn_headers: TurnHeaders = field(default_factory=TurnHeaders)
    # A document's facts are already columns of its row.
    is_document: bool = False

    def from_row(self, record: Record) -> Transcript:
        record.check_shape()
        started = record.moment("started_at") or record.moment("date")
        given = decoded(record.given("transcript"))
        facts: Json = {}
        column = None
        if isinstance(given, str):
            said, facts = self._written(given)
        else:
            given = turn_lists.checked_list(given)
            rows = [] if turn_lists.is_livekit(given) else self.turn_headers.records(given, record.spelling)
            said = [utterance(row, needs_words=not turn_lists.has_tools(given)) for row in rows]
            column = next((row.header.fields["start"] for row in rows if "start" in row.header.fields), None)
        times = _timeline(record, said, started, column)
        call: Json = call_fields(record, has_speech=bool(given)) | {"started_at": times.started}
        call["extracted"] = facts | call["extracted"]
        call["duration_seconds"] = _duration(record, started)
        if isinstance(given, list) and (chat := turn_lists.read_chat(given, said, times, self.cast)):
            moment = epoch(chat, "started_at")
            call["started_at"] = times.started or moment
            call["instructions"] = call["instructions"] or chat["instructions"]
            return _finish(record, call | {"turns": chat["turns"]}, times)
        return _finish(record, self._with_turns(call, said, times), times)

    def from_turn_rows(self, records: Sequence[Record]) -> Transcript:
        call: Json = {}
        said, starts, lengths = [], [], []
        for record in records:
            try:
                record.check_shape()
                said.append(utterance(record))
                _merge(call, call_fields(record, has_speech=True))
                starts.append(record.moment("started_at") or record.moment("date"))
                lengths.append(record.seconds("duration"))
            except BadValue as error:
                raise BadTurn(record.line, str(error)) from None
        started = min(filter(None, starts), default=None)
        times = _timeline(records[0], said, started, records[0].header.fields.get("start"))
        call |= {"started_at": times.started, "duration_seconds": _calls_length(records[0], lengths)}
        if call["duration_seconds"] is None:
            for each, length in zip(said, lengths, strict=True):
                each.details["length"] = length
        return _finish(records[0], self._with_turns(call, _by_number(records, said), times), times)

    def _written(self, text: str) -> tuple[list[Utterance], Json]:
        if is_captions(text):
            return caption_utterances(text, self.cast), {}
        lines = split_lines(text)
        first = lines[0]
        is_lost_speech = not first.label and not first.is_divider and SENTENCE_END.search(first.text)
        if not self.is_document and (first.start or self.cast.role(first.label) or is_lost_speech or len(lines) == 1):
            return utterances_in(lines, self.cast), {}
        call = take_apart(lines, self.cast)
        facts = {} if self.is_document else {"_".join(words_of(name)): value for name, value in call.facts.items()}
        return utterances_in(call.lines or (lines if NOTES in call.facts else []), self.cast), facts

    def _with_turns(self, call: Json, said: list[Utterance], times: Timeline) -> Json:
        """System lines become the instructions, and tool lines tool calls."""
        if times.is_rough and all(each.start and each.details.get("turn") is None for each in said):
            said = sorted(said, key=lambda each: times.seconds[each.start])
        seconds = {} if times.is_rough else times.seconds
        turns: list[Json] = []
        prompts = []
        for each, role in zip(said, self.cast.roles(said), strict=True):
            start = seconds.get(each.start)
            if role == "system":
                prompts.append(each.text)
            elif role == "tool":
                add_tool_line(each, turns, start)
            elif role not in ("text", "skip"):
                turns.append(_turn(each, role, start, seconds.get(each.end)))
        return call | {"instructions": call["instructions"] or "\n\n".join(prompts), "turns": turns}


def split_calls(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """Rows with one id but different dates are different calls, as when two exports are pasted together."""
    begin, last = 0, None
    for index, record in enumerate(records):
        moment = _when(record)
        if moment and last and abs(moment - last) > CALLS_APART and not _is_over_midnight(record, abs(moment - last)):
            yield records[begin:index]
            begin = index
        last = moment or last
    yield records[begin:]


def _when(record: Record) -> datetime | None:
    has_date = len(record.given("start")) > 15 and not record.given("start").replace(".", "").isdigit()
    try:
        return record.moment("started_at") or record.moment("date") or (record.moment("start") if has_date else None)
    except BadValue:
        return None


def _is_over_midnight(record: Record, apart: timedelta) -> bool:
    """The date column turns over in mid-call, or it stays while the time of day does."""
    clock = plain(record.given("start") or record.given("started_at"))
    return abs(apart.total_seconds() - DAY) <= HOUR and any(
        hour in f" {clock}" for hour in (" 0:", " 00:", " 12:", "T00:")
    )


def _timeline(record: Record, said: Sequence[Utterance], started: datetime | None, column: Column | None) -> Timeline:
    zone = record.zone(column)
    try:
        return timeline(said, started, record.spelling, column.unit if column else None, zone)
    except BadValue as error:
        raise BadValue(f"Column {quoted(column.title)}: {error}" if column else f"A turn's time: {error}") from None


def _turn(said: Utterance, role: LabelRole, start: float | None, end: float | None) -> Json:
    if end is None and start is not None and said.details.get("length") is not None:
        end = start + said.details["length"]
    return said.details | {"role": role, "text": said.text, "start": start, "end": end}


def _duration(record: Record, started: datetime | None) -> float | None:
    """An end that comes before the start is after midnight if it can be, and otherwise tells nothing."""
    stated = record.seconds("duration")
    if stated or not started or not record.given("ended_at"):
        return stated
    cell = plain(record.given("ended_at"))
    is_clock = TIME_OF_DAY.fullmatch(cell)
    ended = (
        record.spelling.moment(f"{started.date()} {cell}", started.tzinfo) if is_clock else record.moment("ended_at")
    )
    seconds = ended.timestamp() - started.timestamp() if ended else -1
    if -DAY < seconds < 2 * HOUR - DAY:
        return seconds + DAY
    return seconds if seconds >= 0 else stated


def _merge(call: Json, fields: Json) -> None:
    for name, value in fields.items():
        known = call.get(name)
        if isinstance(value, dict):
            call[name] = (known or {}) | value
        elif known in (None, "") or (name, known) == ("status", ENDED):
            call[name] = value
        elif name in SAME_IN_EVERY_ROW and value not in (None, "", known):
            raise BadValue(f"The call's rows disagree on {name}: {quoted(str(known))} and {quoted(str(value))}.")


def _calls_length(record: Record, lengths: Sequence[float | None]) -> float | None:
    """A duration that is the same in every row is the call's. One that varies is each turn's own."""
    given = [length for length in lengths if length is not None]
    if len(set(given)) <= 1:
        return next(iter(given), None)
    title = record.header.fields["duration"].title
    if words_of(title)[:1] in (["call"], ["total"]) or len(set(given)) <= len(given) / 2:
        raise BadTurn(record.line, f"The call's rows disagree on {quoted(title)}.")
    return None


def _by_number(records: Sequence[Record], said: list[Utterance]) -> list[Utterance]:
    seen = set()
    for record, each in zip(records, said, strict=True):
        # Some tables number exchanges, so both sides may share a number.
        if (place := (each.details["turn"], each.label)) in seen and place[0] is not None:
            raise BadTurn(record.line, f"Turn {place[0]:g} appears twice.")
        seen.add(place)
    numbers = [each.details["turn"] for each in said if each.details["turn"] is not None]
    if len(numbers) == len(said):
        return sorted(said, key=lambda each: each.details["turn"])
    if numbers != sorted(numbers):
        raise BadTurn(records[0].line, "The rows are out of order, and some have no turn number.")
    return said


def _finish(record: Record, call: Json, times: Timeline) -> Transcript:
    external_id = record.read("call_id", read_id)
    if external_id is None and "call_id" in record.header.fields:
        raise BadValue(f"Column {quoted(record.header.fields['call_id'].title)} is empty.")
    if not record.header.is_row_per_turn:
        listed = record.read("tool_calls", structured) or []
        place_tools(listed if isinstance(listed, list) else [listed], call["turns"], partial(_tool_time, record, times))
    return with_derived_id(read_call(call | {"external_id": external_id or NO_ID_YET}))


def _tool_time(record: Record, times: Timeline, cell: str) -> float | None:
    """Seconds into the call, if the tool's time is written as the turns' are."""
    if not cell or not times.seconds or times.is_rough:
        return None
    first = min(times.seconds, key=times.seconds.__getitem__)
    pair = [Utterance("", "", first), Utterance("", "", cell)]
    seconds = timeline(pair, None, record.spelling, None, None).seconds
    return times.seconds[first] + seconds[cell] - seconds[first]
