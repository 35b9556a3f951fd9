"""A finished call as a frozen value. Every reader produces this shape and the judge consumes it."""

import math
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

MAX_TURNS = 5_000
MAX_NESTING = 64
MAX_SECONDS = 7 * 24 * 3600
ENDED = "ended"
# A call sent with no status keeps the one it has. If it is new, it has ended.
UNSTATED = ""
CONTAINERS = (dict, list, tuple)


class EndKind(StrEnum):
    """Why a call ended, in words that are the same on every platform."""

    CALLER_HANGUP = "caller_hangup"
    AGENT_HANGUP = "agent_hangup"
    COMPLETED = "completed"
    TRANSFER = "transfer"
    TRANSFER_FAILED = "transfer_failed"
    VOICEMAIL = "voicemail"
    NO_ANSWER = "no_answer"
    SILENCE = "silence"
    TIME_LIMIT = "time_limit"
    ERROR = "error"


class InvalidCall(ValueError):
    """A call that cannot be read, with the messages for each field at fault."""

    def __init__(self, errors: dict[str, list[str]]) -> None:
        super().__init__("; ".join(f"{field}: {' '.join(messages)}" for field, messages in errors.items()))
        self.errors = errors


def _plausible_time(moment: datetime) -> datetime:
    if not 1990 <= moment.year < 2200:
        raise ValueError("must be between the years 1990 and 2200")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _lower_case(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Name = Annotated[str, Field(max_length=255)]
Link = Annotated[str, Field(max_length=8192, pattern=r"(?i)^(https?://\S.*)?$")]
Role = Literal["agent", "caller", "other"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_means_unknown(cls, given: Any) -> Any:
        if isinstance(given, dict) and None in given.values():
            return {name: value for name, value in given.items() if value is not None}
        return given


class ToolCall(Value):
    name: str
    arguments: Any = None
    result: Any = None
    error: bool | None = None
    executed: bool = Field(default=True, description="False when the call was requested but never ran.")


class Turn(Value):
    role: Annotated[Role, BeforeValidator(_lower_case)] = Field(description="`other` is a third party.")
    text: str = ""
    start: Seconds | None = None
    end: Seconds | None = None
    node: Name | None = None
    reference_text: str | None = None
    interrupted: bool | None = None
    latency_seconds: Seconds | None = None
    knowledge: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()


class Transfer(Value):
    requested_at: Seconds | None = None
    connected_at: Seconds | None = None
    succeeded: bool | None = None


class Transcript(Value):
    external_id: Annotated[Name, Field(min_length=1)]
    agent: Name = ""
    agent_version: Name = ""
    status: Annotated[Name, BeforeValidator(_lower_case)] = ENDED
    started_at: Annotated[datetime, AfterValidator(_plausible_time)] | None = None
    duration_seconds: Seconds | None = None
    disconnection_reason: Name = ""
    disconnection_kind: EndKind | None = None
    voicemail: bool | None = None
    recording_url: Link | None = None
    trace_url: Link | None = Field(default=None, description="Where the platform shows this call.")
    instructions: str = ""
    extracted: dict[str, Any] = {}
    metadata: dict[str, Any] = Field(default={}, description="`variables` in it is what filled the agent's prompt.")
    tools_recorded: bool | None = Field(
        default=None,
        description="True if every tool call is in the turns, false if the source has none. With null, CallQA tells.",
    )
    transfers: tuple[Transfer, ...] = ()
    turns: Annotated[tuple[Turn, ...], Field(max_length=MAX_TURNS)]

    @property
    def has_speech(self) -> bool:
        return any(character.isalnum() for turn in self.turns for character in turn.text)

    @property
    def known_seconds(self) -> float | None:
        """The stated duration, or else as far as the turn timings reach."""
        if self.duration_seconds is not None:
            return self.duration_seconds
        return max((turn.end or turn.start or 0 for turn in self.turns), default=0) or None


def storable(value: Any, depth: int = 0) -> Any:
    """The value without what PostgreSQL's JSON refuses: NULs, lone surrogates and infinite numbers."""
    if isinstance(value, str):
        text = value.replace("\0", "")
        return text if text.isascii() else text.encode(errors="replace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, CONTAINERS):
        return value
    if depth >= MAX_NESTING:
        raise InvalidCall({"call": [f"Nested more than {MAX_NESTING} levels deep."]})
    if not isinstance(value, dict):
        return [storable(part, depth + 1) for part in value]
    # Most of a call is plain names and values, and a function call for each was much of the time to read it.
    clean = {}
    for name, part in value.items():
        if not (type(name) is str and name.isidentifier()):
            name = storable(name)
        kind = type(part)
        is_plain = (part.isascii() and "\0" not in part) if kind is str else kind is float and math.isfinite(part)
        clean[name] = part if is_plain else storable(part, depth + 1)
    return clean


def field_errors(error: ValidationError, whole: str) -> dict[str, list[str]]:
    errors: dict[str, list[str]] = {}
    for fault in error.errors()[:20]:
        field = ".".join(map(str, fault["loc"])) or whole
        errors.setdefault(field, []).append(fault["msg"].removeprefix("Value error, "))
    return errors


def read_call(given: object) -> Transcript:
    """Validates plain JSON data in our own call format."""
    if not isinstance(given, dict):
        raise InvalidCall({"call": ["A call must be a JSON object."]})
    try:
        return Transcript.model_validate(storable(given))
    except ValidationError as error:
        raise InvalidCall(field_errors(error, "call")) from None
