"""Pulling from any platform: list its calls, fetch each, and add what the agent knew that the call leaves out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cohorts.calls.platforms.api import BadKey, NotFound, PlatformApi, PullError, RateLimited
from cohorts.calls.platforms.payload import Json

# Most platforms need a request per call.
PAGE_SIZE = 25
# The key under which a payload carries what `Pull.details` found.
DETAILS = "callqa_details"


@dataclass(frozen=True)
class CallRef:
    """Enough to fetch a call. A list may also give the agent's name, or the whole call."""

    id: str
    agent: str = ""
    agent_name: str = ""
    payload: Json | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Listing:
    """One page of finished calls. It may be empty and still have a next one.

    `unfinished` has the start of each listed call that was still going on. A poll whose `since` passes one must
    fetch it by its id, or it is missed. `kept_days` is set when the platform keeps less than was asked.
    """

    calls: list[CallRef]
    next_cursor: Json | None
    unfinished: dict[CallRef, datetime] = field(default_factory=dict)
    kept_days: int | None = None


@dataclass(frozen=True)
class Fetched:
    """With a `fault`, either the payload is missing or some of its details are."""

    ref: CallRef
    payload: Json | None
    fault: PullError | None = None


@dataclass(frozen=True)
class Pull:
    base_url: str
    key_header: str
    key_prefix: str
    key_hint: str
    list_calls: Callable[[PlatformApi, datetime, Json | None], Listing]
    call_path: Callable[[CallRef], str]
    address_hint: str = ""
    # From a webhook body or a call. The adapter finds the answer under `DETAILS`.
    details: Callable[[PlatformApi, Json], Json] | None = None
    # A path or a fresh link, for recordings that a browser cannot play from their stored address.
    recording: Callable[[PlatformApi, CallRef], str | None] | None = None

    def headers(self, key: str) -> dict[str, str]:
        key = key.strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise BadKey("The API key is empty or holds characters that no key has.")
        return {self.key_header: self.key_prefix + key}

    def list_page(self, api: PlatformApi, since: datetime, cursor: Json | None = None) -> Listing:
        try:
            return self.list_calls(api, since, cursor)
        except NotFound as error:
            raise PullError(f"{error} Check the base URL.") from None

    def fetch(self, api: PlatformApi, refs: Iterable[CallRef]) -> list[Fetched]:
        """Raises only what would fail every call alike. Calls come first, so failing details cost none of them."""
        calls = [self._fetch_call(api, ref) for ref in refs if ref.id]
        return [each if each.payload is None else self.with_details(api, each.ref, each.payload) for each in calls]

    def with_details(self, api: PlatformApi, ref: CallRef, payload: Json) -> Fetched:
        api.lacks.clear()
        if self.details:
            payload = payload | {DETAILS: self.details(api, payload)}
        return Fetched(ref, payload, next(iter(api.lacks), None))

    def _fetch_call(self, api: PlatformApi, ref: CallRef) -> Fetched:
        try:
            found = ref.payload or api.request(self.call_path(ref))
        except (BadKey, RateLimited):
            raise
        except PullError as error:
            return Fetched(ref, None, error)
        if not isinstance(found, dict):
            return Fetched(ref, None, PullError("The reply is not the call that this platform sends."))
        return Fetched(ref, found)


def listed_rows(found: object) -> list[Json]:
    """A reply's list of objects. Taking another shape for an empty list would hide a wrong address for ever."""
    if not isinstance(found, list) or not all(isinstance(row, dict) for row in found):
        raise PullError("The reply is not the list that this platform sends. Check the base URL.")
    return found


def flow_prompt(general: str, steps: Iterable[tuple[str, str]]) -> str:
    """A flow's prompts as one text, with a heading for each step."""
    return "\n\n".join([general, *(f"## {name}\n{prompt}" for name, prompt in steps if prompt)]).strip()


def token_cursor(reply: object, name: str, previous: Json | None) -> Json | None:
    """The next cursor of an API that pages with `has_more` and a token."""
    if not isinstance(reply, dict) or not reply.get("has_more"):
        return None
    cursor = {"token": reply.get(name)}
    if not cursor["token"] or cursor == previous:
        raise PullError("The platform says there are more calls but gives no way to reach them.")
    return cursor


def starts(calls: Iterable[tuple[CallRef, float | None]]) -> dict[CallRef, datetime]:
    return {ref: datetime.fromtimestamp(start, UTC) for ref, start in calls if start and ref.id}
