"""Telling whether a server read a whole request. Some cut one that is too long, and answer as if they had not."""

import re
from enum import Enum, auto
from typing import Any

# Tokenizers split text about this finely, or more so. A server that cuts a prompt may keep only half of its window.
TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,2}|\d{1,3}|[^\w\s]?[^\W\d]{1,16}|[^\w\s]+")
CUT_BELOW, DOUBTFUL_BELOW = 0.7, 0.85
CHARACTERS_PER_TOKEN = 4
# Windows are multiples of this, and a cut prompt ends within a few tokens of one.
WINDOW_STEP, NEAR = 1024, range(-1, 5)
PADDING, PROBE_CAP = "\n" + " 1" * 20, 16
ADVICE = "Raise the server's context window; in Ollama, that is OLLAMA_CONTEXT_LENGTH."


class Reading(Enum):
    WHOLE = auto()
    DOUBTFUL = auto()
    CUT = auto()


def reading(body: dict[str, Any], read: int) -> Reading:
    """`read` is the server's own count of the prompt's tokens, or 0 if it gives none."""
    if not read:
        return Reading.WHOLE
    contents = (message["content"] for message in body["messages"])
    text = "".join(content if isinstance(content, str) else content[0]["text"] for content in contents)
    if read < DOUBTFUL_BELOW * len(text) / CHARACTERS_PER_TOKEN:
        least = min(len(TOKEN.findall(text)), len(text) / CHARACTERS_PER_TOKEN)
        if read < DOUBTFUL_BELOW * least:
            return Reading.CUT if read < CUT_BELOW * least else Reading.DOUBTFUL
    is_round = read >= WINDOW_STEP - 1 and any((read - off) % WINDOW_STEP == 0 for off in NEAR)
    return Reading.DOUBTFUL if is_round else Reading.WHOLE


def padded(body: dict[str, Any]) -> dict[str, Any]:
    """The same request, a little longer and with next to no reply. A server that counts no more for it cuts both."""
    *first, last = body["messages"]
    caps = {name: PROBE_CAP for name in ("max_tokens", "max_completion_tokens") if name in body}
    messages = [*first, last | {"content": last["content"] + PADDING}]
    return body | (caps or {"max_tokens": PROBE_CAP}) | {"messages": messages}
