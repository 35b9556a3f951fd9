"""Reads values out of a platform's JSON, where any field may be missing, null or of another type."""

import json
import math
from datetime import UTC, datetime
from typing import Any

from cohorts.calls.transcript import InvalidCall

Json = dict[str, Any]

# As seconds this is the year 5138 and as milliseconds 1973, so the size of an epoch time tells its unit.
MILLISECONDS_FROM = 1e11
YEAR_2200 = 7_258_118_400


def at(value: object, *path: str) -> Any:
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def section(value: object, *path: str) -> Json:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def listed(value: object, *path: str) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def rows(value: object, *path: str) -> list[Json]:
    """A list of objects that the call depends on: absent is empty, but any other shape would lose speech."""
    found = at(value, *path)
    if found is None:
        return []
    if not isinstance(found, list) or not all(isinstance(row, dict) for row in found):
        raise InvalidCall({".".join(path): ["Must be a list of objects."]})
    return found


def text(value: object, *path: str) -> str:
    found = at(value, *path)
    return str(found) if isinstance(found, str | int | float) and not isinstance(found, bool) else ""


def label(value: object, *path: str) -> str:
    """Free text cut to the length of our name fields."""
    return text(value, *path)[:255]


def flag(value: object, *path: str) -> bool | None:
    found = at(value, *path)
    return found if isinstance(found, bool) else None


def number(value: object, *path: str, per: int = 1) -> float | None:
    """A finite number divided by `per`: 1000 turns milliseconds into seconds."""
    try:
        found = float(text(value, *path))
    except ValueError:
        return None
    return found / per if math.isfinite(found) else None


def epoch(value: object, *path: str) -> float | None:
    """Epoch seconds from ISO 8601 text, epoch seconds or epoch milliseconds."""
    seconds = number(value, *path)
    if seconds is None:
        try:
            moment = datetime.fromisoformat(text(value, *path))
        except ValueError:
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    elif seconds > MILLISECONDS_FROM:
        seconds /= 1000
    return seconds if 0 < seconds < YEAR_2200 else None


def iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()


def elapsed(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else max(0.0, round(end - start, 3))


def link(*candidates: object) -> str | None:
    """The first web address; platforms also put storage keys and local paths in these fields."""
    return next((url for url in candidates if isinstance(url, str) and url.startswith(("https://", "http://"))), None)


def decoded(value: object) -> Any:
    """The object or list that a JSON string holds, or else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", {}, [])}
