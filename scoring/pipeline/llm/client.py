"""The one way to ask an LLM. Each request is adapted to its server, checked, and noted with its tokens and fate.

with llm_client(server, workspace=workspace, purpose=Purpose.NAMING) as llm:
    names = validated(Names, llm.ask(Request(messages, Names)))
"""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from billing.llm_usage import LlmRequest
from billing.models import Fate, Purpose
from qaproject.common.encryption import Unreadable
from scoring.judge.llm.request import Request
from scoring.judge.llm.schema import InvalidReply, ReplyPart, keyed_model, validated
from scoring.pipeline.llm import window
from scoring.pipeline.llm.dialect import LONG_THINKING, SHAPE_IN_PROMPT, Phrasing, Trait
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure, ServerError
from scoring.pipeline.llm.transport import Completion, post
from scoring.pipeline.servers import LlmServer

FLEX_PATIENCE = 5
FLEX_REST_SECONDS = 60
_Greeting: type[ReplyPart] = keyed_model("Greeting", ("word",), str)
HARMLESS = Request(
    [{"role": "system", "content": "Answer with one word."}, {"role": "user", "content": "Hello."}], _Greeting
)

_flex_rests_until: dict[str, float] = {}


@dataclass
class LlmClient:
    """Touches no database, and may be shared by threads. `records.py` makes one and stores what it has noted."""

    server: LlmServer
    workspace_id: UUID | None
    purpose: Purpose
    traits: dict[str, bool] = field(default_factory=dict)
    flex: bool = False
    # Each question takes one. None stands for no limit.
    permits: Iterator[object] | None = None
    learnt: dict[str, bool] = field(default_factory=dict)
    unsaved: deque[LlmRequest] = field(default_factory=deque)

    def ask(self, request: Request, made: list[LlmRequest] | None = None) -> str:
        """A reply that is valid under the request's schema, or JudgeFailure. Its requests are added to `made`.

        It asks again only in another form. Waiting and retrying is the caller's job.
        """
        if isinstance(self.server.api_key, Unreadable):
            message = "The judge's API key cannot be decrypted. Type it again, or have the operator restore their key."
            raise JudgeFailure(FailureKind.REJECTED, message)
        if self.permits is not None and next(self.permits, None) is None:
            message = (
                "This month's free requests on the operator's key are used up. "
                "Wait for the next month, or set your own judge under Settings, Judge."
            )
            raise JudgeFailure(FailureKind.ALLOWANCE, message)
        made = [] if made is None else made
        flex = self.flex and time.monotonic() >= _flex_rests_until.get(self.server.key, 0)
        phrasing = Phrasing(self.server, request, dict(self.traits), flex=flex)
        while True:
            completion = self._negotiate(phrasing, made)
            noted = made[-1]
            self._learn(phrasing.findings())
            if self._was_cut(phrasing.body(), noted.prompt_tokens, made):
                message = f"The judge read only {noted.prompt_tokens:,} tokens of a longer request. {window.ADVICE}"
                raise JudgeFailure(FailureKind.BAD_REPLY, message, reply=completion.choices[0].message.content)
            if not noted.prompt_tokens and not self._reads_whole(request, made):
                message = f"The judge counts no tokens, and missed a part of a request as long as this. {window.ADVICE}"
                raise JudgeFailure(FailureKind.BAD_REPLY, message, reply=completion.choices[0].message.content)
            try:
                text = _usable_text(request, completion)
            except (CutOff, InvalidReply) as fault:
                if not _remedy(phrasing, fault):
                    raise _bad_reply(fault, completion) from None
            else:
                noted.fate = Fate.ANSWERED
                self._learn({SHAPE_IN_PROMPT: False} if not phrasing.shows_shape else {})
                self._learn(dict.fromkeys(phrasing.added, True))
                return text

    def _negotiate(self, phrasing: Phrasing, made: list[LlmRequest]) -> Completion:
        began = time.monotonic()
        while True:
            on_flex = Trait.FLEX in phrasing.sent
            seconds = self.server.timeout * (FLEX_PATIENCE if on_flex else 1) - (time.monotonic() - began)
            try:
                return self._post(phrasing.body(), max(seconds, self.server.timeout / 10), made)
            except ServerError as error:
                if error.may_be_the_form and phrasing.rephrase(error):
                    continue
                if not (on_flex and error.lacks_flex_capacity):
                    raise self._blame(error, made) from None
            except JudgeFailure as failure:
                if not (on_flex and failure.kind is FailureKind.TIMEOUT):
                    raise
            # The standard tier has its own capacity, so this is no failure of the judge.
            phrasing.flex, began = False, time.monotonic()
            _flex_rests_until[self.server.key] = began + FLEX_REST_SECONDS

    def _post(self, body: dict[str, Any], seconds: float, made: list[LlmRequest]) -> Completion:
        noted = LlmRequest(self.workspace_id, self.purpose, self.server.model, self.server.workspace_id is not None)
        made.append(noted)
        self.unsaved.append(noted)
        try:
            completion = post(self.server, body, seconds)
        except ServerError as error:
            noted.fate = Fate.REFUSED if error.status < 500 else Fate.UNANSWERED
            raise
        noted.fate, noted.flex = Fate.UNUSABLE, completion.service_tier == "flex"
        noted.prompt_tokens, noted.completion_tokens = _prompt_tokens(completion), completion.usage.completion_tokens
        noted.cached_tokens = completion.usage.prompt_tokens_details.cached_tokens
        return completion

    def _was_cut(self, body: dict[str, Any], read: int, made: list[LlmRequest]) -> bool:
        """OpenAI refuses what is too long, so only another server is worth a second request to settle a doubt."""
        reading = window.reading(body, read)
        if reading is not window.Reading.DOUBTFUL or self.server.is_openai:
            return reading is window.Reading.CUT
        try:
            longer = self._post(window.padded(body), self.server.timeout, made)
        except ServerError as error:
            if error.may_be_the_form:
                return False
            raise self._blame(error, made) from None
        made[-1].fate = Fate.ANSWERED
        return _prompt_tokens(longer) <= read

    def _reads_whole(self, request: Request, made: list[LlmRequest]) -> bool:
        """With no count to go by, the server must repeat words from all over a request that is its longest yet."""
        if self.server.is_openai or window.is_known_to_fit(request, dict(self.traits)):
            return True
        # A model that cannot repeat them from a short text either shows nothing about its window.
        if not self._repeats_check_words(window.text_of(request), made) and self._repeats_check_words("", made):
            return False
        self._learn({f"{window.READS}{window.size_of(request)}": True})
        return True

    def _repeats_check_words(self, text: str, made: list[LlmRequest]) -> bool:
        phrasing = Phrasing(self.server, window.with_check_words(text), dict(self.traits), flex=False)
        reply = self._negotiate(phrasing, made).choices[0].message.content
        made[-1].fate = Fate.ANSWERED
        return all(word in reply for word in window.CHECK_WORDS)

    def _blame(self, error: ServerError, made: list[LlmRequest]) -> JudgeFailure:
        """A rejection pauses the judge for all who share it, so it stands only if a harmless request meets it too."""
        if not error.may_be_the_call:
            return error.failure()
        try:
            self._post(Phrasing(self.server, HARMLESS, self.traits, flex=False).body(), self.server.timeout, made)
            made[-1].fate = Fate.ANSWERED
        except ServerError as second:
            if second.failure().kind is not FailureKind.BAD_REPLY:
                return second.failure()
        return JudgeFailure(FailureKind.BAD_REPLY, f"The judge refused this call ({error}), though it takes others.")

    def _learn(self, findings: dict[str, bool]) -> None:
        news = {name: sent for name, sent in findings.items() if self.traits.get(name) is not sent}
        self.traits.update(news)
        self.learnt.update(news)


@dataclass
class CutOff(Exception):
    while_thinking: bool


def _prompt_tokens(completion: Completion) -> int:
    """Some gateways leave the cached tokens out of the total."""
    total, cached = completion.usage.prompt_tokens, completion.usage.prompt_tokens_details.cached_tokens
    return total + cached if cached > total else total


def _usable_text(request: Request, completion: Completion) -> str:
    choice = completion.choices[0]
    text = choice.message.content
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise JudgeFailure(FailureKind.BAD_REPLY, "The judge refused this call.", reply=choice.message.refusal or text)
    if choice.finish_reason == "length":
        # Thinking is either in tags, or counted and not shown. No text has fewer characters than tokens for long.
        raise CutOff("<think" in text or len(text) < completion.usage.completion_tokens - 1000)
    validated(request.reply, text)
    return text


def _remedy(phrasing: Phrasing, fault: Exception) -> bool:
    """Whether one more paid request, in another form, is worth making."""
    if isinstance(fault, CutOff):
        before = phrasing.cap
        phrasing.added |= {LONG_THINKING} if fault.while_thinking else set()
        return Trait.CAP in phrasing.sent and phrasing.cap > before
    if phrasing.shows_shape or SHAPE_IN_PROMPT in phrasing.known:
        return False
    phrasing.added.add(SHAPE_IN_PROMPT)
    return True


def _bad_reply(fault: Exception, completion: Completion) -> JudgeFailure:
    message = "The judge's reply does not follow the requested format."
    if isinstance(fault, CutOff):
        advice = "Lower its reasoning effort." if fault.while_thinking else "The model or its window may be too small."
        message = f"The judge's reply was cut off after {completion.usage.completion_tokens:,} tokens. {advice}"
    return JudgeFailure(FailureKind.BAD_REPLY, message, reply=completion.choices[0].message.content)
