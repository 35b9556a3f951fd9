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

from billing.pricing import Length, billable_length
from cohorts.calls.transcript import Transcript
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from scoring.judge.assessment import REVISION
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.evidence import Evidence
from scoring.judge.llm.prompt import build_requests, guidance
from scoring.judge.llm.reply import read_replies
from scoring.judge.llm.schema import InvalidReply, needs_llm
from scoring.judge.offline.library import library_digest
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.offline.vectors import SentenceModel, load_model
from scoring.judge.verdicts import Opinion
from scoring.models import Evaluation, JudgeKind
from scoring.pipeline import llm
from scoring.pipeline.health import Contact
from scoring.pipeline.llm import FailureKind, JudgeFailure
from scoring.pipeline.servers import LlmServer, server_for


@dataclass(frozen=True)
class Case:
    """A call and what to judge it by."""

    call: Transcript
    rubric: Rubric
    rubric_version: int = 0
    corrections: Mapping[int, str] = field(default_factory=dict)
    previous: Evaluation | None = None
    zone: tzinfo = UTC

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.call, self.corrections, context=self.rubric.context, zone=self.zone)

    @cached_property
    def length(self) -> Length:
        return billable_length(self.call.known_seconds, sum(len(turn.text.split()) for turn in self.call.turns))


@dataclass
class Answer:
    """What a judge said about a case, or how asking it failed."""

    opinion: Opinion | None = None
    failure: JudgeFailure | None = None
    request_digest: str = ""
    replies: list[str] = field(default_factory=list)
    prompt_tokens: int = 0
    completion_tokens: int = 0
    requests: int = 0
    seconds: float = 0

    @property
    def contact(self) -> Contact | None:
        return Contact(self.requests, self.seconds, self.failure) if self.requests or self.failure else None


class Judge(Protocol):
    @property
    def kind(self) -> JudgeKind: ...

    @property
    def model(self) -> str: ...

    @property
    def server(self) -> LlmServer | None:
        """Where its requests go, if it makes any."""

    @property
    def version(self) -> str:
        """Changes with all that can change its verdicts, apart from the rubric."""

    def consult(self, case: Case) -> Answer: ...


@dataclass(frozen=True)
class OfflineJudge:
    kind = JudgeKind.OFFLINE
    model = ""
    server = None

    @cached_property
    def version(self) -> str:
        return _digest(self.kind, REVISION, settings.EMBEDDING_MODEL, library_digest())[:12]

    def consult(self, case: Case) -> Answer:
        try:
            return Answer(offline_opinion(case.evidence, case.rubric, sentence_model))
        except ModelUnavailable as error:
            return Answer(failure=JudgeFailure(FailureKind.OUTAGE, str(error)))


@dataclass(frozen=True)
class LlmJudge:
    server: LlmServer
    kind = JudgeKind.LLM

    @property
    def model(self) -> str:
        return self.server.model

    @cached_property
    def version(self) -> str:
        return _digest(self.kind, REVISION, self.model, guidance())[:12]

    def consult(self, case: Case) -> Answer:
        requests = build_requests(case.evidence, case.rubric)
        asked = [(each.messages, each.schema) for each in requests]
        answer, began = Answer(request_digest=_digest(self.server.base_url, self.model, asked)), time.monotonic()
        try:
            if case.previous and case.previous.request_digest == answer.request_digest:
                answer.replies, requests = case.previous.replies, []
            for request in requests:
                answer.requests += 1
                reply = llm.ask(self.server, request)
                answer.replies.append(reply.text)
                answer.prompt_tokens += reply.prompt_tokens
                answer.completion_tokens += reply.completion_tokens
            answer.opinion = read_replies(case.evidence.call, case.rubric, answer.replies)
        except InvalidReply:
            message = "The judge's reply does not follow the requested format."
            answer.failure = JudgeFailure(FailureKind.BAD_REPLY, message)
        except JudgeFailure as failure:
            answer.failure = failure
            answer.replies += [failure.reply] if failure.reply else []
        answer.seconds = time.monotonic() - began
        return answer


def sentence_model() -> SentenceModel:
    return load_model(settings.EMBEDDING_MODEL, settings.CACHE_DIR / "models")


def judge_for(cohort: Cohort, rubric: Rubric) -> Judge:
    """The cohort may be unsaved; only its workspace and `judge_model` are read."""
    return judge_at(server_for(cohort.workspace, cohort.judge_model) if needs_llm(rubric) else None)


def judge_at(server: LlmServer | None) -> Judge:
    return LlmJudge(server) if server else OfflineJudge()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
