"""The platforms that calls come from. Adding one is a module beside this one and a line in `SOURCES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from cohorts.calls.platforms import dograh, elevenlabs, livekit, messages, retell, vapi
from cohorts.calls.platforms.history import Pull
from cohorts.calls.platforms.payload import Json, text
from cohorts.calls.platforms.signatures import verify_token
from cohorts.calls.transcript import EndKind, InvalidCall, Transcript, read_call

OWN_FORMAT = "callqa"
# These belong to the platform when its payload has them; the adapter has already read them.
PLATFORM_FIELDS = {"status", "metadata", "recording_url", "agent_version"}


@dataclass(frozen=True)
class Source:
    label: str
    id_field: str
    recognises: Callable[[Json], bool]
    read: Callable[[Json], Json | None]
    verify: Callable[[bytes, Mapping[str, str], str, datetime], bool]
    pull: Pull | None = None


SOURCES = {
    "retell": Source("Retell", "call_id", retell.recognises, retell.read, retell.verify, retell.PULL),
    "vapi": Source("Vapi", "call.id", vapi.recognises, vapi.read, vapi.verify, vapi.PULL),
    "elevenlabs": Source(
        "ElevenLabs", "conversation_id", elevenlabs.recognises, elevenlabs.read, elevenlabs.verify, elevenlabs.PULL
    ),
    "dograh": Source("Dograh", "id", dograh.recognises, dograh.read, verify_token, dograh.PULL),
    "livekit": Source("LiveKit", "job_id", livekit.recognises, livekit.read, verify_token),
    "messages": Source("Pipecat or a message list", "id", messages.recognises, messages.read, verify_token),
}
KINDS = {kind.value: kind for kind in EndKind} | livekit.KINDS | dograh.KINDS
BARE_HISTORIES = {"livekit", "messages"}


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
        return read_call(payload)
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
    call = _with_wrapper_fields(call, payload, skip=set() if source in BARE_HISTORIES else PLATFORM_FIELDS)
    if call["external_id"] == "":
        raise InvalidCall({"external_id": [f"The call has no id: give `{platform.id_field}` or `external_id`."]})
    return read_call(call)


def end_kind(reason: str) -> EndKind | None:
    """The kind of an end reason whose platform is not known, if any platform's words for it match."""
    name = reason[:255].strip().lower().replace(" ", "_")
    return (KINDS.get(name) or retell.end_kind(name) or vapi.end_kind(name)) if name else None


def _with_wrapper_fields(call: Json, payload: Json, *, skip: set[str]) -> Json:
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
