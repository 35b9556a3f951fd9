"""Keeping a reply small enough for an assistant's context, and saying what that left out."""

import json
from typing import Any

MAX_CHARACTERS = 24_000
# The longest text and the longest list, tried in this order.
LIMITS = [(4000, 100), (1000, 100), (400, 50), (200, 25), (200, 10), (100, 5), (100, 1)]
NOTE = "Texts that end in … were cut, and so were the lists in `left_out`. Narrow the question, or open the url."


def size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def capped(reply: dict[str, Any]) -> dict[str, Any]:
    shorter = reply
    for characters, items in LIMITS:
        if size(shorter) <= MAX_CHARACTERS:
            break
        left_out: dict[str, int] = {}
        parts = {name: _cut(part, name, characters, items, left_out) for name, part in reply.items()}
        shorter = {**parts, "shortened": NOTE, "left_out": left_out}
    return shorter if size(shorter) <= MAX_CHARACTERS else {"url": reply["url"], "shortened": "Too long to send."}


def _cut(value: Any, name: str, characters: int, items: int, left_out: dict[str, int]) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters or name == "url" else value[:characters] + "…"
    if not isinstance(value, list | dict):
        return value
    # A record keeps its fields. Only an object as long as a list, such as a count for each tag, loses entries.
    kept = items if isinstance(value, list) else max(items, 25)
    if len(value) > kept:
        left_out[name] = left_out.get(name, 0) + len(value) - kept
    if isinstance(value, list):
        return [_cut(each, name, characters, items, left_out) for each in value[:kept]]
    return {key[:255]: _cut(each, key[:40], characters, items, left_out) for key, each in list(value.items())[:kept]}
