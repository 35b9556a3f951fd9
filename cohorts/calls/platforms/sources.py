"""The platforms that calls come from. Adding one is a module beside this one and a line in `SOURCES`."""

from cohorts.calls.platforms import (
    amazon_connect,
    bland,
    bolna,
    dograh,
    elevenlabs,
    livekit,
    messages,
    retell,
    synthflow,
    ultravox,
    vapi,
)
from cohorts.calls.platforms.payload import Json, text
from cohorts.calls.transcript import UNSTATED, EndKind, InvalidCall, Transcript, read_call

OWN_FORMAT = "callqa"
# A payload belongs to the first that recognises it, so the loosest shape comes last.
SOURCES = {
    "retell": retell.SOURCE,
    "vapi": vapi.SOURCE,
    "elevenlabs": elevenlabs.SOURCE,
    "dograh": dograh.SOURCE,
    "livekit": livekit.SOURCE,
    "bland": bland.SOURCE,
    "synthflow": synthflow.SOURCE,
    "ultravox": ultravox.SOURCE,
    "bolna": bolna.SOURCE,
    "amazon_connect": amazon_connect.SOURCE,
    "messages": messages.SOURCE,
}
KINDS = {kind.value: kind for kind in EndKind}
BARE_HISTORIES = {name for name, source in SOURCES.items() if source.may_be_bare}


def detect_source(payload: object) -> str | None:
    """The name of the source whose shape the payload has, `callqa` for our own, or None."""
    if not isinstance(payload, dict):
        return None
    if isinstance(payload.get("turns"), list):
        return OWN_FORMAT
    return next((name for name, source in SOURCES.items() if source.recognises(payload)), None)


def read_payload(payload: object, source: str | None) -> Transcript | None:
    """The finished call in a webhook body or call object, or None for any other event. Raises `InvalidCall`."""
    if not source or source == OWN_FORMAT:
        own = read_call(payload)
        return own if "status" in own.model_fields_set else own.model_copy(update={"status": UNSTATED})
    if source not in SOURCES:
        raise InvalidCall({"source": [f"Unknown source. Choose one of: {', '.join([OWN_FORMAT, *SOURCES])}."]})
    if not isinstance(payload, dict):
        hint = " Wrap a bare history with its `external_id`." if source in BARE_HISTORIES else ""
        raise InvalidCall({"call": [f"A call must be a JSON object.{hint}"]})
    platform = SOURCES[source]
    if not platform.recognises(payload) and (other := detect_source(payload)) not in (None, "messages"):
        raise InvalidCall({"source": [f"This payload has the shape of `{other}`, not of `{source}`."]})
    call = platform.read(payload)
    if call is None:
        return None
    if call.get("disconnection_kind") is EndKind.VOICEMAIL:
        call["voicemail"] = True
    call = _with_wrapper_fields(call, payload, skip=platform.own_fields)
    if call["external_id"] == "":
        raise InvalidCall({"external_id": [f"The call has no id: give `{platform.id_field}` or `external_id`."]})
    return read_call(call)


def end_kind(reason: str) -> EndKind | None:
    """The kind of an end reason whose platform is not known, if any platform's words for it match."""
    name = reason[:255].strip().lower().replace(" ", "_")
    by_platform = (source.end_kind(name) for source in SOURCES.values() if source.end_kind)
    return (KINDS.get(name) or next(filter(None, by_platform), None)) if name else None


def _with_wrapper_fields(call: Json, payload: Json, *, skip: frozenset[str]) -> Json:
    """Our own call fields, sent beside the platform's, win over what the adapter derived."""
    for name in Transcript.model_fields.keys() & payload.keys() - skip - {"turns"}:
        given, derived = payload[name], call.get(name)
        if isinstance(given, dict) and isinstance(derived, dict):
            call[name] = derived | given
        elif given is not None and given != "":
            call[name] = given
    if not call.get("disconnection_kind"):
        call["disconnection_kind"] = end_kind(text(payload, "disconnection_reason"))
    return call
