"""The two judges, behind one interface. Nothing here touches the database once a judge is chosen."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Protocol

from django.conf import settings

from billing.llm_usage import LlmRequest
from billing.pricing import Length, billable_length
from cohorts.calls.transcript import Transcript
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from scoring.judge.assessment import REVISION
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.evidence import Evidence
from scoring.judge.llm.prompt import LESSON_GUIDANCE, build_requests, guidance
from scoring.judge.llm.reply import read_replies
from scoring.judge.llm.schema import judged_criteria, needs_llm
from scoring.judge.offline.library import library_digest
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.offline.vectors import SentenceModel, load_model
from scoring.judge.taught import UNTAUGHT, Taught
from scoring.judge.verdicts import Opinion
from scoring.models import JudgeKind
from scoring.pipeline.health import Contact
from scoring.pipeline.llm.client import LlmClient
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.servers import LlmServer, server_for
from scoring.pipeline.taught.current import taught_now


@dataclass(frozen=True)
class Case:
    """A call and what to judge it by."""

    call: Transcript
    rubric: Rubric
    rubric_version: int = 0
    corrections: Mapping[int, str] = field(default_factory=dict)
    zone: tzinfo = UTC
    # Replies that are already paid for, by the digest of their requests: of the whole call, or of one part.
    paid: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.call, self.corrections, context=self.rubric.context, zone=self.zone)

    @cached_property
    def length(self) -> Length:
        return billed_length(self.call)


@dataclass
class Answer:
    """What a judge said about a case, or how asking it failed."""

    opinion: Opinion | None = None
    failure: JudgeFailure | None = None
    request_digest: str = ""
    replies: list[str] = field(default_factory=list)
    # The good replies that came before a failure, by the digest of each one's request.
    paid_parts: dict[str, list[str]] = field(default_factory=dict)
    requests: list[LlmRequest] = field(default_factory=list)
    seconds: float = 0

    @property
    def prompt_tokens(self) -> int:
        return sum(request.prompt_tokens for request in self.requests)

    @property
    def completion_tokens(self) -> int:
        return sum(request.completion_tokens for request in self.requests)

    @property
    def contact(self) -> Contact | None:
        if self.failure and self.failure.kind is FailureKind.ALLOWANCE:
            return None
        return Contact(len(self.requests), self.seconds, self.failure) if self.requests or self.failure else None


class Judge(Protocol):
    @property
    def kind(self) -> JudgeKind: ...

    @property
    def model(self) -> str: ...

    @property
    def server(self) -> LlmServer | None:
        """Where its requests go, if it makes any."""

    @property
    def taught(self) -> Taught: ...

    @property
    def version(self) -> str:
        """Changes with all that can change its verdicts, apart from the rubric."""

    def consult(self, case: Case, llm: LlmClient | None = None) -> Answer:
        """A judge that has a server needs a client for it. `consulting` provides one."""


@dataclass(frozen=True)
class OfflineJudge:
    taught: Taught = field(default_factory=Taught)
    kind = JudgeKind.OFFLINE
    model = ""
    server = None

    @cached_property
    def version(self) -> str:
        learned = self.taught.learned_digests.items()
        return _digest(self.kind, REVISION, settings.EMBEDDING_MODEL, library_digest(), *learned)[:12]

    def consult(self, case: Case, llm: LlmClient | None = None) -> Answer:
        try:
            return Answer(offline_opinion(case.evidence, case.rubric, sentence_model, self.taught.learned))
        except ModelUnavailable as error:
            return Answer(failure=JudgeFailure(FailureKind.OUTAGE, str(error)))


@dataclass(frozen=True)
class LlmJudge:
    server: LlmServer
    taught: Taught = field(default_factory=Taught)
    kind = JudgeKind.LLM

    @property
    def model(self) -> str:
        return self.server.model

    @cached_property
    def version(self) -> str:
        lessons = [LESSON_GUIDANCE, self.taught.lessons] if self.taught.lessons else []
        return _digest(self.kind, REVISION, self.model, self.server.effort, guidance(), *lessons)[:12]

    def consult(self, case: Case, llm: LlmClient | None = None) -> Answer:
        assert llm, "Ask an LLM through `consulting`."
        requests = build_requests(case.evidence, case.rubric, self.taught.lessons)
        where = self.server.base_url, self.model, self.server.effort
        digests = [_digest(where, request.messages, request.schema) for request in requests]
        answer, began = Answer(request_digest=_digest(digests)), time.monotonic()
        try:
            if not (replies := case.paid.get(answer.request_digest)):
                for digest, request in zip(digests, requests, strict=True):
                    answer.paid_parts[digest] = case.paid.get(digest) or [llm.ask(request, answer.requests)]
                    answer.replies += answer.paid_parts[digest]
            answer.replies = replies or answer.replies
            answer.opinion = read_replies(case.evidence.call, case.rubric, answer.replies)
        except JudgeFailure as failure:
            answer.failure = failure
            answer.replies += [failure.reply] if failure.reply else []
        answer.seconds = time.monotonic() - began
        return answer


def billed_length(call: Transcript) -> Length:
    return billable_length(call.known_seconds, sum(len(turn.text.split()) for turn in call.turns))


def sentence_model() -> SentenceModel:
    return load_model(settings.EMBEDDING_MODEL, settings.CACHE_DIR / "models")


def judge_for(cohort: Cohort, rubric: Rubric, taught: Taught | None = None) -> Judge:
    """The cohort may be unsaved; only its id, workspace and `judge_model` are read. `taught` is today's by default."""
    server = server_for(cohort.workspace, cohort.judge_model) if needs_llm(rubric) else None
    if taught is None:
        taught = taught_now(cohort.pk) if judged_criteria(rubric) else UNTAUGHT
    return judge_at(server, taught.applying_to(rubric))


def judge_at(server: LlmServer | None, taught: Taught = UNTAUGHT) -> Judge:
    return LlmJudge(server, taught) if server else OfflineJudge(taught)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
