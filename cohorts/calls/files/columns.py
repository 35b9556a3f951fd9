"""Recognises a table's columns, and a JSON record's keys, by the names that people give them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

# Each field's names with case, spaces and punctuation removed, the most specific first.
Names = dict[str, str]
CALL_NAMES: Names = {
    "external_id": (
        "externalid callid conversationid sessionid callsid calluuid interactionid dialogueid dialogid chatid "
        "workflowrunid runid convid callref id uuid call conversation session"
    ),
    "agent": "agent agentid assistantid agentname assistantname assistant botid botname bot workflowid",
    "agent_version": "agentversion assistantversion promptversion version",
    "status": "callstatus status",
    "started_at": "startedat callstartedat callstart callstarttime calldatetime calltimestamp",
    "date": "calldate startdate date",
    "time_zone": "timezone tz",
    "duration_seconds": "callduration calllength totalduration duration length talktime",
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
}
TURN_NAMES: Names = {
    "role": "role speaker speakerrole speakerlabel speakername who party sender author participant from",
    "text": "text utterance message content turntext messagetext speech said transcript transcription words",
    "position": "turn turnindex turnnumber turnno turnnum sequence seq order index position",
    "start": "start turnstart starttime startoffset offset timeincall secondsfromstart timestamp time datetime begin",
    "end": "end turnend endtime endoffset stop",
    "node": "node nodename step",
    "reference_text": "referencetext reference humantranscript correctedtext",
    "interrupted": "interrupted wasinterrupted isinterrupted",
    "latency_seconds": "latency responselatency responsetime",
    "knowledge": "knowledge",
    "tool_calls": "toolcalls",
}
ROW_PER_CALL: Names = {
    "turns": (
        "turns transcript calltranscript fulltranscript transcripttext transcription conversation dialogue dialog "
        "messages text"
    ),
    **CALL_NAMES,
    "started_at": CALL_NAMES["started_at"]
    + " starttime starttimestamp started start datetime dateandtime timestamp calltime time createdat created",
    "ended_at": "endedat callend endtime endtimestamp ended end",
}
ROW_PER_TURN: Names = TURN_NAMES | CALL_NAMES | {"start": TURN_NAMES["start"] + " createdat"}
LAYOUTS = {"call": ROW_PER_CALL, "turn": ROW_PER_TURN, "turn only": TURN_NAMES}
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


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]
    fields: dict[str, Column]
    others: tuple[Column, ...]

    @property
    def is_row_per_turn(self) -> bool:
        return "role" in self.fields

    @property
    def speech(self) -> Column:
        return self.fields["text" if self.is_row_per_turn else "turns"]


def words_of(title: str) -> list[str]:
    return WORD.findall(CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", title[:200])).casefold())


def _describe(index: int, title: str) -> tuple[Column, set[str]]:
    """The column, and the names that it answers to: as written, and without its unit."""
    words = words_of(title)
    is_clock = "mm" in words
    unit = None if is_clock else next((SECONDS_PER[word] for word in reversed(words[1:]) if word in SECONDS_PER), None)
    bare = words_of(BRACKETED.sub(" ", title[:200]))
    while len(bare) > 1 and (bare[-1] in SECONDS_PER or bare[-1] in ("in", "utc", "unix", "epoch", "hh", "mm", "ss")):
        bare.pop()
    counts_hours = is_clock and "ss" not in words
    column = Column(index, title.strip(), unit, is_utc="utc" in words or "gmt" in words, counts_hours=counts_hours)
    return column, {"".join(words), "".join(bare)}


@lru_cache(maxsize=256)
def match(titles: tuple[str, ...], layout: str) -> Header:
    """Gives each field the column with its most specific name. The rest are `others`."""
    described = [_describe(index, title) for index, title in enumerate(titles)]
    by_name: dict[str, Column] = {}
    for column, names in described:
        for name in names:
            by_name.setdefault(name, column)
    fields: dict[str, Column] = {}
    for field, synonyms in LAYOUTS[layout].items():
        found = (by_name[name] for name in synonyms.split() if name in by_name)
        if free := next((column for column in found if column not in fields.values()), None):
            fields[field] = free
    return Header(titles, fields, tuple(column for column, _ in described if column not in fields.values()))


def read_header(cells: Sequence[str]) -> Header | None:
    """The header that this row is, or None if it names no transcript."""
    titles = tuple(cell[:200] for cell in cells)
    by_turn, by_call = match(titles, "turn"), match(titles, "call")
    if "role" in by_turn.fields and "text" in by_turn.fields:
        # Beside a transcript, "From" is a phone number.
        is_call_log = words_of(by_turn.fields["role"].title) == ["from"] and "turns" in by_call.fields
        if not is_call_log or words_of(by_call.fields["turns"].title) == ["text"]:
            return by_turn
    return by_call if "turns" in by_call.fields else None
