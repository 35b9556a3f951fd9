"""Amazon Connect: the file in which Contact Lens gives its analysis of a call or a chat."""

import re

from cohorts.calls.platforms.description import Source
from cohorts.calls.platforms.payload import Json, elapsed, epoch, iso, known, listed, number, rows, section, text
from cohorts.calls.platforms.turns import TurnBuilder
from cohorts.calls.transcript import InvalidCall, Role

BOTS = {"BOT", "CUSTOM_BOT", "SYSTEM"}
# A call's file has no start of its own, but the name of its recording gives the minute.
RECORDED_AT = re.compile(r"_(\d{4})-?(\d\d)-?(\d\d)T(\d\d)(?::|%3A|_)(\d\d)[:\d]{0,3}_UTC")


def recognises(payload: Json) -> bool:
    marks = ("CustomerMetadata", "Participants", "ConversationCharacteristics")
    return ("Transcript" in payload or "JobStatus" in payload) and any(mark in payload for mark in marks)


def read(payload: Json) -> Json | None:
    status = text(payload, "JobStatus")
    if status == "FAILED":
        raise InvalidCall({"JobStatus": ["Contact Lens could not analyse this contact."]})
    if status not in ("COMPLETED", ""):
        return None
    log = [row for row in rows(payload, "Transcript") if text(row, "Type") in ("MESSAGE", "")]
    facts, source = section(payload, "ConversationCharacteristics"), section(payload, "CustomerMetadata")
    started = min(filter(None, (epoch(row, "AbsoluteTime") for row in log)), default=None) or _recorded_at(source)
    dialogue = TurnBuilder()
    for row, role in zip(log, _roles(payload, log), strict=True):
        start, end = (number(row, f"{edge}OffsetMillis", per=1000) for edge in ("Begin", "End"))
        start = elapsed(started, epoch(row, "AbsoluteTime")) if start is None else start
        dialogue.say(role, text(row, "Content"), start=start, end=end)
    return {
        "external_id": text(source, "ContactId") or text(payload, "ContactId"),
        "started_at": iso(started),
        "duration_seconds": number(facts, "TotalConversationDurationMillis", per=1000),
        "extracted": known(
            call_summary=text(facts, "ContactSummary", "PostContactSummary", "Content"),
            categories=listed(payload, "Categories", "MatchedCategories"),
        ),
        "metadata": known(call_type=text(payload, "Channel").lower(), instance_id=text(source, "InstanceId")),
        "tools_recorded": False,
        "turns": dialogue.finish(),
    }


def _recorded_at(source: Json) -> float | None:
    found = RECORDED_AT.search(text(source, "InputS3Uri"))
    return epoch("{}-{}-{}T{}:{}".format(*found.groups())) if found else None


def _roles(payload: Json, log: list[Json]) -> list[Role]:
    """Where an agent speaks, bots and prompts are third parties. Otherwise they are the agent."""
    by_id = {text(each, "ParticipantId"): text(each, "ParticipantRole") for each in listed(payload, "Participants")}
    names = [
        text(row, "ParticipantRole") or by_id.get(text(row, "ParticipantId")) or text(row, "ParticipantId")
        for row in log
    ]
    agents = {"AGENT"} if "AGENT" in names else BOTS
    return ["agent" if name in agents else "caller" if name == "CUSTOMER" else "other" for name in names]


SOURCE = Source("Amazon Connect", "CustomerMetadata.ContactId", recognises, read)
