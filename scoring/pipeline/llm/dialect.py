"""Putting a request in the form that one server takes, and finding that form from its refusals.

Each optional part of a request is a trait. What is known of a server maps a trait's name to whether it is sent.
"""

import json
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import groupby
from typing import Any

from django.conf import settings

from scoring.judge.llm.request import Request
from scoring.pipeline.llm.failures import ServerError
from scoring.pipeline.servers import LlmServer

THINKING_TOKENS = {"none": 0, "minimal": 1000, "low": 2000, "": 4000, "medium": 4000, "high": 12_000}
MOST_THINKING_TOKENS = 25_000
LONG_THINKING_TOKENS = 12_000
# A server that refuses a large schema may take a small one, so sizes are learnt apart.
PROPERTIES_PER_SIZE = 50


class Trait(Enum):
    """Each has the words by which a refusal names it, and what a user is told when it is left out.

    Those that are missed least come first, which is the order in which they are given up.
    """

    FLEX = r"service.tier|\bflex\b", "it has no flex tier"
    CACHE_MARKS = r"prompt_cache|messages\W+\d+\W+content", "it takes no cache marks"
    EFFORT = r"reasoning|effort|thinking", "it does not take this reasoning effort, so its own applies"
    CAP = r"max_\w*tokens.*(large|range|maximum|most|exceed|less|<=)", "it sets the reply's length itself"
    CAP_NAME = r"max_\w*tokens", "it has another name for the reply cap"
    BOUNDS = r"max_?(length|items)|grammar|schema", "it takes no limits on a reply's lists and texts"
    SCHEMA = r"response.format|schema|grammar|properties", "it takes no JSON schema, so the prompt gives the shape"
    JSON_MODE = r"response.format|json.(object|mode)", "it has no JSON mode"
    SYSTEM_ROLE = r"\bsystem\b|developer instruction", "it takes no system message"
    STORE = r"\bstore\b", "it does not take store=false"

    def __init__(self, words: str, absence: str) -> None:
        self.words, self.absence = re.compile(words), absence


# These two are added rather than left out, after a reply that was paid for and could not be used.
SHAPE_IN_PROMPT, LONG_THINKING = "SHAPE_IN_PROMPT", "LONG_THINKING"


def absences(known: Mapping[str, bool]) -> list[str]:
    refused = {name.partition(":")[0] for name, sent in known.items() if not sent}
    return [trait.absence for trait in Trait if trait.name in refused]


class Phrasing:
    """The forms in which one request is put to a server, until one is taken."""

    def __init__(self, server: LlmServer, request: Request, known: Mapping[str, bool], *, flex: bool) -> None:
        self.server, self.request, self.known, self.flex = server, request, known, flex
        self.added = {name for name in (SHAPE_IN_PROMPT, LONG_THINKING) if known.get(name)}
        self._without: set[Trait] = set()
        self._blamed: set[Trait] = set()
        self._suspect: Trait | None = None
        self._last_words = ""
        self._guesses: Iterator[tuple[set[Trait], Trait]] | None = None

    @property
    def cap(self) -> int:
        """Providers count thinking in the cap, and the whole cap against the token quota."""
        thinking = THINKING_TOKENS.get(self.server.effort, MOST_THINKING_TOKENS)
        thinking += LONG_THINKING_TOKENS * (LONG_THINKING in self.added)
        return min(self.request.reply_tokens + thinking, settings.JUDGE_MAX_REPLY_TOKENS)

    @property
    def sent(self) -> list[Trait]:
        sent = {trait for trait in Trait if self.known.get(self._name(trait), True)} - self._without
        needs = {
            Trait.FLEX: self.flex,
            Trait.CACHE_MARKS: self.server.is_openai,
            Trait.EFFORT: bool(self.server.effort),
            Trait.CAP_NAME: Trait.CAP in sent,
            Trait.BOUNDS: Trait.SCHEMA in sent,
            Trait.JSON_MODE: Trait.SCHEMA not in sent,
        }
        return [trait for trait in Trait if trait in sent and needs.get(trait, True)]

    @property
    def shows_shape(self) -> bool:
        """Most servers turn a schema into a grammar or ignore it. Either way their model never sees it."""
        return not self.server.is_openai or Trait.SCHEMA not in self.sent or SHAPE_IN_PROMPT in self.added

    def body(self) -> dict[str, Any]:
        sent = self.sent
        body: dict[str, Any] = {"messages": self._messages(sent)}
        if Trait.SCHEMA in sent:
            schema = self.request.schema if Trait.BOUNDS in sent else self.request.unbounded_schema
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            }
        if Trait.CAP in sent:
            # OpenAI refuses the older name, and some other servers silently ignore the newer.
            is_newer = self.server.is_openai == (Trait.CAP_NAME in sent)
            body["max_completion_tokens" if is_newer else "max_tokens"] = self.cap
        plain = {
            Trait.JSON_MODE: ("response_format", {"type": "json_object"}),
            Trait.FLEX: ("service_tier", "flex"),
            Trait.CACHE_MARKS: ("prompt_cache_options", {"mode": "explicit"}),
            Trait.EFFORT: ("reasoning_effort", self.server.effort),
            Trait.STORE: ("store", False),
        }
        return body | dict(plain[trait] for trait in sent if trait in plain)

    def rephrase(self, error: ServerError) -> bool:
        """Leaves out what the error names, or else guesses. Returns False when there is nothing left to try."""
        sent = self.sent
        named = [
            trait for trait in sent if (trait is Trait.CAP if error.is_too_long else trait.words.search(error.words))
        ]
        if named:
            if self._suspect and error.words != self._last_words:
                self._blamed.add(self._suspect)
            self._suspect, self._last_words = named[0], error.words
            self._without.add(named[0])
            return True
        if error.is_too_long:
            return False
        self._guesses = self._guesses or self._each_guess(sent)
        guess = next(self._guesses, None)
        if guess:
            self._without, self._suspect = guess
            self._last_words = error.words
        return guess is not None

    def findings(self) -> dict[str, bool]:
        """Call once the server has taken the request. Only what is shown to matter is given up for good."""
        refused = self._blamed | ({self._suspect} if self._suspect else set())
        return {self._name(trait): False for trait in refused} | {self._name(trait): True for trait in self.sent}

    def _each_guess(self, sent: list[Trait]) -> Iterator[tuple[set[Trait], Trait]]:
        """Each trait that the server has never taken, alone; then more and more of them together."""
        before, untried = set(self._without), [trait for trait in sent if self._name(trait) not in self.known]
        for trait in sorted(untried, key=lambda trait: trait is not Trait.STORE):
            yield before | {trait}, trait
        if Trait.SCHEMA in untried:
            untried.insert(untried.index(Trait.SCHEMA) + 1, Trait.JSON_MODE)
        for count, trait in enumerate(untried[1:], 2):
            yield before | set(untried[:count]), trait

    def _name(self, trait: Trait) -> str:
        if trait in (Trait.SCHEMA, Trait.BOUNDS):
            return f"{trait.name}:{(self.request.properties - 1) // PROPERTIES_PER_SIZE}"
        if trait is Trait.CAP:
            return f"{trait.name}:{(self.request.characters // 4 + self.cap).bit_length()}"
        return f"{trait.name}:{self.server.effort}" if trait is Trait.EFFORT else trait.name

    def _messages(self, sent: list[Trait]) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = [dict(message) for message in self.request.messages]
        if self.shows_shape:
            shape = json.dumps(self.request.schema, separators=(",", ":"))
            messages[0]["content"] += f"\n\nAnswer with one JSON object and nothing else. Its JSON schema is:\n{shape}"
        if Trait.SYSTEM_ROLE not in sent:
            messages[0]["role"] = "user"
        if not self.server.is_openai:
            # Many chat templates refuse two user messages in a row, and Ollama drops the first to fit its window.
            # Such servers cache any common start of two prompts, whether or not it ends with a message.
            runs = groupby(messages, key=lambda message: message["role"])
            messages = [{"role": role, "content": "\n\n".join(each["content"] for each in run)} for role, run in runs]
        if Trait.CACHE_MARKS in sent:
            # The last message is never sent again, and writing it to the cache would cost a quarter more.
            for message in messages[:-1]:
                mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
                message["content"] = [{"type": "text", "text": message["content"], **mark}]
        return messages
