"""The parts that webhook authentication schemes share. Every comparison takes constant time."""

import base64
import hmac
from collections.abc import Mapping
from datetime import datetime, timedelta

from cohorts.calls.platforms.payload import epoch


def header(headers: Mapping[str, str], name: str) -> str:
    return next((value.strip() for key, value in headers.items() if key.lower() == name), "")


def header_fields(value: str) -> list[tuple[str, str]]:
    """The pairs of a header such as `t=1700000000,v0=66c7`."""
    return [(name.strip(), content.strip()) for name, _, content in (part.partition("=") for part in value.split(","))]


def same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def signs(signature: str, message: bytes, secret: str, algorithm: str = "sha256") -> bool:
    """Whether the signature is the message's HMAC, in hex or base64."""
    digest = hmac.digest(secret.encode(), message, algorithm)
    return bool(secret) and (
        same(signature.lower(), digest.hex()) or same(signature, base64.b64encode(digest).decode())
    )


def is_recent(timestamp: str, now: datetime, tolerance: timedelta) -> bool:
    sent = epoch(timestamp) if timestamp.isascii() else None
    return sent is not None and abs(now.timestamp() - sent) <= tolerance.total_seconds()


def verify_token(raw_body: bytes, headers: Mapping[str, str], secret: str, now: datetime) -> bool:
    """For senders that sign nothing: the secret as a bearer token, in `X-API-Key`, or as the basic auth password."""
    scheme, _, token = header(headers, "authorization").partition(" ")
    if scheme.lower() == "basic":
        try:
            token = base64.b64decode(token).decode().partition(":")[2]
        except ValueError:
            token = ""
    elif scheme.lower() != "bearer":
        token = ""
    return same(token.strip(), secret) or same(header(headers, "x-api-key"), secret)
