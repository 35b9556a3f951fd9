"""Recognises a table's columns, and a JSON record's keys, by the names that people give them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

# Each field's names with case, spaces and punctuation removed, the most specific first.
Names = dict[str, str]
CALL_NOUNS = "call conversation session interaction dialogue dialog chat workflowrun run conv execution"
CALL_IDS = " ".join(noun + kind for noun in CALL_NOUNS.split() for kind in ("id", "sid", "uuid", "guid"))
CALL_NAMES: Names = {
    "call_id": f"externalid {CALL_IDS} callref id uuid call conversation session",
    "agent": "agent agentid assistantid agentname assistantname assistant botid botname bot workflowid",
    "agent_version": "agentversion assistantversion promptversion version",
    "status": "callstatus status",
    "started_at": "startedat callstartedat callstart callstarttime calldatetime calltimestamp",
    "date": "calldate startdate date",
    "time_zone": "timezone tz",
    "duration": "callduration calllength totalduration duration length talktime",
    "disconnection_reason": (
        "disconnectionreason disconnectreason endedreason endreason terminationreason hangupreason hangupcause"
    ),
    "disconnection_kind": "disconnectionkind",
    "voicemail": "voicemail isvoicemail invoicemail reachedvoicemail",
    "recording_url": "recordingurl recordinglink audiourl",
    "instructions": "instructions systemprompt agentprompt prompt",
    "extracted": "extracted",
    "metadata": "metadata",
    "transfers": "transfers",
    "tools_recorded": "toolsrecorded",
    "trace_url": "traceurl",
}
TURN_NAMES: Names = {
    "speaker": "role speaker speakerrole speakerlabel speakername who party sender author participant from",
    "text": "text utterance message content turntext messagetext speech said transcript transcription words",
    "turn": "turn turnindex turnnumber turnno turnnum sequence seq order index position",
    "start": "start turnstart starttime startoffset offset timeincall secondsfromstart timestamp time datetime begin",
    "end": "end turnend endtime endoffset stop",
    "node": "node nodename step",
    "reference_text": "referencetext reference humantranscript correctedtext",
    "interrupted": "interrupted wasinterrupted isinterrupted",
    "latency": "latency responselatency responsetime",
    "knowledge": "knowledge",
    "tool_calls": "toolcalls",
}
ROW_PER_CALL: Names = {
    "transcript": (
        "turns transcript calltranscript fulltranscript transcripttext transcription conversation dialogue dialog "
        "messages items text"
    ),
    **CALL_NAMES,
    "started_at": CALL_NAMES["started_at"]
    + " starttime starttimestamp started start datetime dateandtime timestamp calltime time createdat created",
    "ended_at": "endedat callend endtime endtimestamp ended end",
    # Only a column's values show that it lists tool calls.
    "tool_calls": "",
}
ROW_PER_TURN: Names = TURN_NAMES | CALL_NAMES | {"start": TURN_NAMES["start"] + " createdat"}
LAYOUTS = {"call": ROW_PER_CALL, "turn": ROW_PER_TURN, "listed turn": TURN_NAMES}
FIELDS = tuple(ROW_PER_CALL | ROW_PER_TURN)
# These may lie one level down in a JSON call, in an object that is about the call itself.
NESTED_FIELDS = ("transcript", "call_id", "started_at", "date", "ended_at", "duration")
WRAPPERS = {"call", "conversation", "session", "metadata", "meta", "data", "info", "details", "transcript"}
OBJECT_NAMES = {"extracted", "metadata", "toolcalls"}
# People write EST all year round, and IST in three countries, so a header's zone is only a suggestion.
ZONE_WORDS = {
    word: zone
    for zone, words in {
        "America/New_York": "est edt eastern",
        "America/Chicago": "cst cdt central",
        "America/Denver": "mst mdt",
        "America/Los_Angeles": "pst pdt pacific",
        "America/Sao_Paulo": "brt",
        "Europe/London": "bst",
        "Europe/Berlin": "cet cest mez mesz",
        "Europe/Athens": "eet eest",
        "Asia/Dubai": "gst",
        "Asia/Kolkata": "ist",
        "Asia/Singapore": "sgt",
        "Asia/Tokyo": "jst",
        "Australia/Sydney": "aest aedt",
    }.items()
    for word in words.split()
}
ENDINGS = {"in", "utc", "gmt", "local", "unix", "epoch", "hh", "mm", "ss", *ZONE_WORDS}
SECONDS_PER = {
    word: seconds
    for seconds, words in (
        (0.001, "ms msec msecs millis millisecond milliseconds"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
    )
    for word in words.split()
}
WORD = re.compile(r"[^\W_]+")
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    # Seconds in one unit of a bare number, when the title says.
    unit: float | None = None
    is_utc: bool = False
    counts_hours: bool = False
    hinted_zone: str = ""


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]
    fields: dict[str, Column]
    others: tuple[Column, ...]
    # The values inside a JSON object, such as `metadata.room`. The object is kept whole.
    nested: tuple[Column, ...] = ()
    # Whether the status column says what came of each call, as "Open" and "In progress" do of a ticket.
    has_outcomes: bool = False

    @property
    def is_row_per_turn(self) -> bool:
        return "transcript" not in self.fields

    @property
    def speech(self) -> Column:
        return self.fields["text" if self.is_row_per_turn else "transcript"]


def words_of(title: str) -> list[str]:
    return WORD.findall(CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", title[:200])).casefold())


def title_among(titles: Sequence[str], wanted: Iterable[str]) -> str | None:
    """The first of the wanted headers that is there, however its case and punctuation were typed."""
    for name in filter(None, wanted):
        loosely = (title for title in titles if words_of(title) == words_of(name) != [])
        if found := name if name in titles else next(loosely, None):
            return found
    return None


def _describe(index: int, title: str) -> tuple[Column, set[str]]:
    """The column, and the names that it answers to: as written, and without its unit or zone."""
    words = words_of(title)
    is_clock = "mm" in words
    unit_words = words[1:] or [word for word in words if len(word) > 2]
    unit = None if is_clock else next((SECONDS_PER[word] for word in unit_words[::-1] if word in SECONDS_PER), None)
    bare = words_of(BRACKETED.sub(" ", title[:200]))
    while len(bare) > 1 and (bare[-1] in SECONDS_PER or bare[-1] in ENDINGS):
        bare.pop()
    column = Column(
        index,
        title,
        unit,
        is_utc="utc" in words or "gmt" in words,
        counts_hours=is_clock and "ss" not in words,
        hinted_zone=next((ZONE_WORDS[word] for word in words[1:] if word in ZONE_WORDS), ""),
    )
    return column, {"".join(words), "".join(bare)}


@lru_cache(maxsize=256)
def match(titles: tuple[str, ...], layout: str, chosen: tuple[tuple[str, str], ...] = ()) -> Header:
    """Gives each field its chosen column, or else the one with its most specific name. The rest are `others`."""
    columns: list[Column] = []
    nested: set[Column] = set()
    by_name: dict[str, Column] = {}
    by_inner_name: dict[str, Column] = {}
    known_titles, parents = set(titles), {title.rpartition(".")[0] for title in titles} - {""}
    for index, title in enumerate(titles):
        column, names = _describe(index, title)
        columns.append(column)
        parent, _, inner = title.rpartition(".")
        is_nested, is_object = bool(parent) and parent in known_titles, title in parents
        if is_nested:
            nested.add(column)
        if is_object:
            # An object is no id or date, even if it is called "call".
            names &= OBJECT_NAMES
        if not is_nested:
            by_name |= dict.fromkeys(names - by_name.keys(), column)
        elif not is_object and not WRAPPERS.isdisjoint(words_of(parent)):
            for name in names | _describe(index, inner)[1] - {"id"}:
                by_inner_name.setdefault(name, column)
    synonyms = LAYOUTS[layout]
    fields = {field: columns[titles.index(title)] for field, title in chosen if title and field in synonyms}
    for known, wanted in ((by_name, tuple(synonyms)), (by_inner_name, NESTED_FIELDS)):
        for field in (field for field in wanted if field in synonyms and field not in fields | dict(chosen)):
            found = (known[name] for name in synonyms[field].split() if name in known)
            if free := next((column for column in found if column not in fields.values()), None):
                fields[field] = free
    rest = [column for column in columns if column not in fields.values()]
    # An object around the transcript would store the words a second time, so what else it holds is kept instead.
    speech = fields["transcript"].title if "transcript" in fields else ""
    rest = [column for column in rest if not speech.startswith(f"{column.title}.")]
    nested = {column for column in nested if not speech.startswith(f"{column.title.rpartition('.')[0]}.")}
    others = tuple(column for column in rest if column not in nested)
    return Header(titles, fields, others, tuple(column for column in rest if column in nested))


def with_units(header: Header, units: dict[str, float]) -> Header:
    """`units` has the seconds in one unit of a field's bare numbers."""
    timed = {field: replace(header.fields[field], unit=units[field]) for field in units.keys() & header.fields.keys()}
    return replace(header, fields=header.fields | timed) if timed else header


def named_header(cells: Sequence[str]) -> Header | None:
    """The header that this row is by its names alone, or None if it names no transcript."""
    titles = tuple(cell[:200].strip() for cell in cells)
    by_turn, by_call = match(titles, "turn"), match(titles, "call")
    if "speaker" in by_turn.fields and "text" in by_turn.fields:
        return by_turn
    return by_call if "transcript" in by_call.fields else None
