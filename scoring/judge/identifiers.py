"""Identifiers that an agent passed to a tool although nobody had given them."""

import json
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz

from scoring.judge.dialogue import Dialogue
from scoring.judge.figures import VALUES
from scoring.judge.text import quoted
from scoring.judge.tools import ToolUse

# Capitals and digits mixed, as in a booking code or an order reference.
IDENTIFIER = re.compile(r'"(?=[A-Z]{0,11}\d)(?=\d{0,11}[A-Z])(?!\d+[AP]M")([A-Z\d]{5,12})"')
TOKEN = re.compile(r"[A-Z\d-]{5,}")
# A code is often misheard, and then it is the recogniser's fault and no invention.
MISHEARD_SIMILARITY = 60
WORDS_REMEMBERED = 400


@dataclass(frozen=True)
class InventedIdentifier:
    tool: ToolUse
    code: str

    @property
    def reason(self) -> str:
        return f"{self.tool.call.name} was given {quoted(self.code)}, which no caller turn or tool result holds."


def invented_identifiers(dialogue: Dialogue) -> Iterator[InventedIdentifier]:
    if not any(IDENTIFIER.search(tool.arguments_text) for tool in dialogue.tools):
        return
    known = _tokens(json.dumps(dialogue.call.metadata, default=str)) | _instructed(dialogue.call.instructions)
    heard: deque[str] = deque(maxlen=WORDS_REMEMBERED)
    for line in dialogue.lines:
        known |= _tokens(" ".join(line.turn.knowledge))
        for tool in dialogue.tools_by_turn.get(line.number, ()):
            for code in IDENTIFIER.findall(tool.arguments_text):
                if code not in known and not _was_dictated(code, heard):
                    yield InventedIdentifier(tool, code)
                known.add(code)
            if tool.call.result is None and not tool.failure:
                return  # Any later identifier may have come from the result that was not recorded.
            known |= _tokens(tool.result_text)
        if line.turn.role != "agent":
            known |= _tokens(line.turn.text)
            heard.extend(line.words)


def _tokens(text: str) -> set[str]:
    words = {word for word in TOKEN.findall(text.upper()) if not word.isalpha()}
    return {part for word in words for part in (word.replace("-", ""), *word.split("-"))}


_instructed = lru_cache(maxsize=16)(_tokens)


def _was_dictated(code: str, words: deque[str]) -> bool:
    """Letter by letter, or with a word for each letter: "bravo seven" and "b as in boy 7" both hold B7."""
    spelled = re.sub(r" as in \w+", "", " ".join(words)).split()
    initials = "".join(str(VALUES[w]) if w in VALUES else w[0] if w.isalpha() and len(w) > 3 else w for w in spelled)
    return fuzz.partial_ratio(code.lower(), initials) >= MISHEARD_SIMILARITY
