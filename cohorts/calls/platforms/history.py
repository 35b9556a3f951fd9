"""What the clients that fetch calls from a platform's API share: the page, the errors and one request."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Protocol
from urllib.parse import quote

import httpx2

from cohorts.calls.platforms.payload import Json, number

# Most platforms need a request per call, and a page that fails is fetched again whole.
PAGE_SIZE = 25
MAX_REPLY_BYTES = 100 * 2**20
MAX_REPLY_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 24 * 3600


class PullError(Exception):
    """A failed request. The message never holds the key or the platform's reply."""

    # Set when the list came but this call of it did not.
    call_id = ""


class BadKey(PullError):
    pass


class RateLimited(PullError):
    def __init__(self, retry_after: float | None) -> None:
        super().__init__("The platform is limiting requests.")
        self.retry_after = retry_after


class Outage(PullError):
    """A fault that may pass: no connection, a timeout or a server error."""


class NotFound(PullError):
    pass


@dataclass(frozen=True)
class HistoryPage:
    """Finished calls, ready for `read_payload`. A page may be empty and still have a next one.

    `oldest_unfinished` is the start of the earliest listed call that was still going on. The next poll's
    `since` must not pass it, or that call is missed.
    A call can stay unfinished for ever, so cap how long it holds a poll back.
    """

    payloads: tuple[Json, ...]
    next_cursor: Json | None
    oldest_unfinished: datetime | None = None


# Picks, from the ids of a page's finished calls, those that are worth fetching.
Wanted = Callable[[Iterable[str]], list[str]]


class FetchPage(Protocol):
    def __call__(
        self, client: httpx2.Client, *, since: datetime, cursor: Json | None = None, wanted: Wanted = list
    ) -> HistoryPage: ...


@dataclass(frozen=True)
class Pull:
    base_url: str
    key_header: str
    key_prefix: str
    fetch_page: FetchPage

    def headers(self, key: str) -> dict[str, str]:
        key = key.strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise BadKey("The API key is empty or holds characters that no key has.")
        return {self.key_header: self.key_prefix + key}


def segment(identifier: str) -> str:
    """An id as one path segment. Dots are escaped too, because `..` would climb out of the path."""
    return quote(identifier, safe="", errors="replace").replace(".", "%2E")


def request(client: httpx2.Client, path: str, *, query: Json | None = None, body: Json | None = None) -> Any:
    params = {name: value for name, value in (query or {}).items() if value not in (None, "")}
    content, deadline = bytearray(), time.monotonic() + MAX_REPLY_SECONDS
    try:
        with client.stream("GET" if body is None else "POST", path, params=params, json=body) as response:
            _check_status(response)
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise PullError(f"The platform's reply is larger than {MAX_REPLY_BYTES // 2**20} MB.")
                if time.monotonic() > deadline:
                    raise Outage("The platform's reply took too long.")
    except httpx2.HTTPError as error:
        raise Outage(f"The platform could not be reached ({type(error).__name__}).") from error
    except httpx2.InvalidURL:
        raise PullError("The platform gave an id or cursor that fits in no address.") from None
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise PullError("The reply is not JSON. Check the base URL.") from None


def _check_status(response: httpx2.Response) -> None:
    status = response.status_code
    if status in (401, 403):
        raise BadKey(f"The platform refused the API key (HTTP {status}).")
    if status == 429:
        raise RateLimited(_retry_after(response.headers.get("retry-after", "")))
    if status >= 500 or status == 408:
        raise Outage(f"The platform answered HTTP {status}.")
    if status in (404, 410):
        raise NotFound(f"The platform answered HTTP {status}. Check the base URL.")
    if status >= 300:
        raise PullError(f"The platform refused the request (HTTP {status}).")


def _retry_after(value: str) -> float | None:
    seconds = number(value)
    if seconds is None:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - datetime.now(UTC).timestamp()
        except (ValueError, OverflowError):
            return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def listing(found: object) -> list[Json]:
    """A reply's list of objects. Taking another shape for an empty list would hide a wrong address for ever."""
    if not isinstance(found, list) or not all(isinstance(row, dict) for row in found):
        raise PullError("The reply is not the list that this platform sends. Check the base URL.")
    return found


def fetch_object(client: httpx2.Client, path: str) -> Json:
    found = request(client, path)
    if not isinstance(found, dict):
        raise PullError("The reply is not the object that this platform sends. Check the base URL.")
    return found


def fetch_each(client: httpx2.Client, folder: str, identifiers: Iterable[str]) -> list[Json]:
    """The details of listed calls, without those deleted since they were listed."""
    calls = []
    for identifier in filter(None, identifiers):
        try:
            calls.append(fetch_object(client, f"{folder}/{segment(identifier)}"))
        except NotFound:
            continue
        except PullError as error:
            if not isinstance(error, BadKey | RateLimited):
                error.call_id = identifier
            raise
    return calls


def with_instructions(
    calls: list[Json], version_of: Callable[[Json], tuple[str, str]], fetch_prompt: Callable[[str, str], str]
) -> tuple[Json, ...]:
    """Adds each call's prompt, asking once per agent and version. A call is still worth having without it."""
    prompts = {}
    for agent, version in dict.fromkeys(map(version_of, calls)):
        try:
            prompts[agent, version] = fetch_prompt(agent, version) if agent else ""
        except PullError:
            prompts[agent, version] = ""
    return tuple({**call, "instructions": prompts[version_of(call)]} for call in calls)


def flow_prompt(general: str, steps: Iterable[tuple[str, str]]) -> str:
    """A flow's prompts as one text, with a heading for each step."""
    return "\n\n".join([general, *(f"## {name}\n{prompt}" for name, prompt in steps if prompt)]).strip()


def token_cursor(reply: object, field: str, previous: Json | None) -> Json | None:
    """The next cursor of an API that pages with `has_more` and a token."""
    if not isinstance(reply, dict) or not reply.get("has_more"):
        return None
    cursor = {"token": reply.get(field)}
    if not cursor["token"] or cursor == previous:
        raise PullError("The platform says there are more calls but gives no way to reach them.")
    return cursor


def earliest(moments: Iterable[float | None]) -> datetime | None:
    moment = min(filter(None, moments), default=None)
    return None if moment is None else datetime.fromtimestamp(moment, UTC)
