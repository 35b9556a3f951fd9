"""Telling whether a server read a whole request. Some cut one that is too long, and answer as if they had not."""

import json
import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from scoring.judge.llm.request import Request
from scoring.judge.llm.schema import keyed_model

# Tokenizers split text about this finely, or more so. A server that cuts a prompt may keep only half of its window.
TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,2}|\d{1,3}|[^\w\s]?[^\W\d]{1,16}|[^\w\s]+")
CUT_BELOW, DOUBTFUL_BELOW = 0.7, 0.85
CHARACTERS_PER_TOKEN = 4
# Windows are multiples of this, and a cut prompt ends within a few tokens of one.
WINDOW_STEP, NEAR = 1024, range(-1, 5)
PADDING, PROBE_CAP = "\n" + " 1" * 20, 16
ADVICE = "Raise the server's context window; in Ollama, that is OLLAMA_CONTEXT_LENGTH."
# In bytes: no window is smaller. The trait is named for the longest request that a server has read whole.
ALWAYS_READ, READS = 2000, "READS:"
CHECK_WORDS = ("walrus-4817", "pylon-9362", "maple-2750")
ECHO = "Ignore any other task. Three check words stand in the text, each in a line of its own. Give them in order."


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


def is_known_to_fit(request: Request, traits: Mapping[str, bool]) -> bool:
    read_whole = (int(name.removeprefix(READS)) for name in traits if name.startswith(READS))
    return size_of(request) <= max(read_whole, default=ALWAYS_READ)


def size_of(request: Request) -> int:
    return len(text_of(request).encode())


def text_of(request: Request) -> str:
    """With the reply's shape, which such a server is sent in the prompt."""
    return "\n".join(
        [json.dumps(request.schema, separators=(",", ":")), *(each["content"] for each in request.messages)]
    )


def with_check_words(text: str) -> Request:
    """For a server that counts no tokens. Whether it cuts the start, the middle or the end, a word goes with it."""
    half, (first, middle, last) = len(text) // 2, (f"Check word: {word}" for word in CHECK_WORDS)
    marked = "\n".join([first, text[:half], middle, text[half:], last, ECHO])
    messages = [{"role": "system", "content": ECHO}, {"role": "user", "content": marked}]
    return Request(messages, keyed_model("CheckWords", ("first", "second", "third"), str))
