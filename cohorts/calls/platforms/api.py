"""Requests to a platform's API, and the ways in which they fail."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx2

from cohorts.calls.platforms.payload import Json, number

MAX_REPLY_BYTES = 100 * 2**20
MAX_TEXT_BYTES = 2 * 2**20
MAX_REPLY_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 24 * 3600
MAX_REDIRECTS = 3
# After this many in a row, asking on would only add timeouts.
OUTAGES_BEFORE_STOPPING = 3
UNREACHABLE = "The platform could not be reached"


class PullError(Exception):
    """A failed request. The message never holds the key or the platform's reply."""

    status = 0
    # The start of the platform's answer, for adapters. It is never shown or stored.
    reply = ""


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


class PlatformApi:
    """One account's API, for one page of work. The key goes with each request, and only to the client's base URL."""

    def __init__(self, client: httpx2.Client, key_headers: Mapping[str, str]) -> None:
        self.client, self._key_headers = client, key_headers
        self._outages: list[PullError] = []
        self._details: dict[str, Any] = {}
        # Why each detail that was asked for since the last `clear()` is missing.
        self.lacks: list[PullError] = []

    def request(self, path: str, *, query: Json | None = None, body: Json | None = None) -> Any:
        try:
            return json.loads(self._read(path, MAX_REPLY_BYTES, query=query, body=body))
        except (ValueError, RecursionError):
            raise PullError("The reply is not JSON. Check the base URL.") from None

    def detail(self, path: str, *, as_text: bool = False, **query: str) -> Any:
        """Something that a call is worth having without. It is asked for once, and is None if that fails."""
        key = f"{path} {query}"
        if key not in self._details:
            try:
                self._details[key] = (
                    self._read(path, MAX_TEXT_BYTES).decode(errors="replace")
                    if as_text
                    else self.request(path, query=query)
                )
            except PullError as error:
                self._details[key] = error
        if isinstance(found := self._details[key], PullError):
            self.lacks.append(found)
            return None
        return found

    @contextmanager
    def open(
        self, address: str, *, query: Json | None = None, body: Json | None = None, headers: Json | None = None
    ) -> Iterator[httpx2.Response]:
        """A path gets the key. A whole URL, such as a link in a reply or a redirect's target, does not."""
        params = {name: value for name, value in (query or {}).items() if value not in (None, "")} or None
        try:
            for _ in range(MAX_REDIRECTS + 1):
                has_key = address.startswith("/")
                sent = {**(headers or {}), **(self._key_headers if has_key else {})}
                method = "GET" if body is None else "POST"
                with self.client.stream(method, address, params=params, json=body, headers=sent) as response:
                    # Only a download is sent elsewhere; a redirected API means a wrong base URL.
                    if not (response.has_redirect_location and headers is not None):
                        _check_status(response, has_key)
                        yield response
                        return
                    address, params = str(response.url.join(response.headers["location"])), None
        except httpx2.HTTPError as error:
            raise Outage(f"{UNREACHABLE} ({type(error).__name__}).") from error
        except httpx2.InvalidURL:
            raise PullError("The platform gave an id, cursor or link that fits in no address.") from None
        raise PullError("The platform redirects too often.")

    def _read(self, address: str, most: int, *, query: Json | None = None, body: Json | None = None) -> bytes:
        if len(self._outages) >= OUTAGES_BEFORE_STOPPING:
            raise self._outages[-1]
        try:
            with self.open(address, query=query, body=body) as response:
                content = b"".join(chunks(response, most))
        except Outage as error:
            self._outages.append(error)
            raise
        except RateLimited as error:
            self._outages = [error] * OUTAGES_BEFORE_STOPPING
            raise
        self._outages.clear()
        return content


def chunks(response: httpx2.Response, most: int) -> Iterator[bytes]:
    size, deadline = 0, time.monotonic() + MAX_REPLY_SECONDS
    for chunk in response.iter_bytes():
        size += len(chunk)
        if size > most:
            raise PullError(f"The platform's reply is larger than {most // 2**20} MB.")
        if time.monotonic() > deadline:
            raise Outage("The platform's reply took too long.")
        yield chunk


def segment(identifier: str) -> str:
    """An id as one path segment. Dots are escaped too, because `..` would climb out of the path."""
    return quote(identifier, safe="", errors="replace").replace(".", "%2E")


def _check_status(response: httpx2.Response, has_key: bool) -> None:
    if (status := response.status_code) < 300:
        return
    error = PullError(f"The platform refused the request (HTTP {status}).")
    if status in (401, 403) and has_key:
        error = BadKey(f"The platform refused the API key (HTTP {status}).")
    elif status == 429:
        error = RateLimited(_retry_after(response.headers.get("retry-after", "")))
    elif status >= 500 or status == 408:
        error = Outage(f"The platform answered HTTP {status}.")
    elif status in (404, 410):
        error = NotFound(f"The platform answered HTTP {status}.")
    error.status, error.reply = status, next(response.iter_bytes(2000), b"").decode(errors="replace")
    raise error


def _retry_after(value: str) -> float | None:
    seconds = number(value)
    if seconds is None:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - datetime.now(UTC).timestamp()
        except (ValueError, OverflowError):
            return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
