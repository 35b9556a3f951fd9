"""What a platform's module says about it, as its `SOURCE`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from cohorts.calls.platforms.history import CallRef, Pull
from cohorts.calls.platforms.payload import Json
from cohorts.calls.platforms.signatures import verify_token
from cohorts.calls.transcript import EndKind

# Call fields that platforms' own payloads have too, and that the adapter has therefore already read.
COMMON_FIELDS = frozenset({"status", "metadata", "recording_url", "agent_version"})


@dataclass(frozen=True)
class SetupStep:
    """In `text`, backquotes mark code. In `snippet`, `$url` and `$secret` are filled in."""

    text: str
    snippet: str = ""


SECRET_IN_ENVIRONMENT = SetupStep("Put the secret in your agent's environment as `CALLQA_SECRET`.")


@dataclass(frozen=True)
class Webhook:
    steps: tuple[SetupStep, ...]
    verify: Callable[[bytes, Mapping[str, str], str, datetime], bool] = verify_token
    # Where the user finds the secret. Without this, CallQA makes one.
    secret_hint: str = ""
    # Why to pull instead, where that is possible.
    warning: str = "A webhook brings no history, and a delivery that fails may never be sent again."
    # For a delivery that only names a call: reads its body. The id is in `id_header` or `id_field`.
    read_notice: Callable[[object, str], CallRef] | None = None
    id_header: str = ""
    id_field: str = ""


@dataclass(frozen=True)
class Source:
    """A platform with neither `pull` nor `webhook` is read from files and the API, and has no connection."""

    label: str
    id_field: str
    recognises: Callable[[Json], bool]
    read: Callable[[Json], Json | None]
    end_kind: Callable[[str], EndKind | None] | None = None
    own_fields: frozenset[str] = COMMON_FIELDS
    # Whether it may come as a history alone, which the sender wraps with an id.
    may_be_bare: bool = False
    pull: Pull | None = None
    webhook: Webhook | None = None


def kinds_by_reason(reasons: Mapping[EndKind, str]) -> dict[str, EndKind]:
    return {reason: kind for kind, listed in reasons.items() for reason in listed.split()}
