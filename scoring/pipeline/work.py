"""Judging one claimed call. Nothing here touches the database, so a slow judge holds no connection."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from billing.pricing import Length, billable_length
from cohorts.calls.transcript import Transcript, storable
from cohorts.rubric import Rubric
from scoring.judge.assessment import assess
from scoring.judge.corrections import corrected
from scoring.judge.llm.prompt import build_requests
from scoring.judge.llm.reply import Opinion, read_replies
from scoring.judge.llm.schema import InvalidReply
from scoring.models import Evaluation, Job, JudgeKind, Status
from scoring.pipeline import llm, retries
from scoring.pipeline.health import Contact
from scoring.pipeline.judges import Judge
from scoring.pipeline.llm import FailureKind, JudgeFailure

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Case:
    """A call and what to judge it by. With no `judge`, the offline one decides."""

    call: Transcript
    rubric: Rubric
    rubric_version: int
    corrections: Mapping[int, str]
    judge: Judge | None = None
    previous: Evaluation | None = None

    @cached_property
    def heard(self) -> Transcript:
        return corrected(self.call, self.corrections)

    @cached_property
    def length(self) -> Length:
        return billable_length(self.call.known_seconds, sum(len(turn.text.split()) for turn in self.call.turns))


@dataclass
class Answer:
    """What the LLM said about a case, or how asking it failed."""

    model: str = ""
    request_digest: str = ""
    replies: list[str] = field(default_factory=list)
    opinion: Opinion | None = None
    failure: JudgeFailure | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    requests: int = 0
    seconds: float = 0

    @property
    def contact(self) -> Contact | None:
        return Contact(self.requests, self.seconds, self.failure) if self.requests or self.failure else None


@dataclass
class Work:
    """A leased job on its way from claim to finish. `crash` names a fault of ours, not of the judge."""

    job: Job
    case: Case | None = None
    answer: Answer = field(default_factory=Answer)
    evaluation: Evaluation | None = None
    crash: str = ""
    claimed_at: datetime = field(default_factory=timezone.now)

    @property
    def needs_asking(self) -> bool:
        return bool(self.case and self.case.judge and not self.answer.failure)

    def crashed(self, error: Exception) -> None:
        logger.error("Result %s could not be scored.", self.job.pk, exc_info=error)
        self.evaluation, self.crash = None, f"Scoring failed with an internal error ({type(error).__name__})."


def consult(case: Case) -> Answer:
    if case.judge is None:
        return Answer()
    requests = build_requests(case.heard, case.rubric)
    asked = [case.judge.base_url, case.judge.model, [(each.messages, each.schema) for each in requests]]
    answer = Answer(case.judge.model, hashlib.sha256(json.dumps(asked).encode()).hexdigest())
    began = time.monotonic()
    try:
        if case.previous and case.previous.request_digest == answer.request_digest:
            answer.replies, requests = case.previous.replies, []
        for request in requests:
            answer.requests += 1
            reply = llm.ask(case.judge, request)
            answer.replies.append(reply.text)
            answer.prompt_tokens += reply.prompt_tokens
            answer.completion_tokens += reply.completion_tokens
        answer.opinion = read_replies(case.heard, case.rubric, answer.replies)
    except InvalidReply:
        answer.failure = JudgeFailure(FailureKind.BAD_REPLY, "The judge's reply does not follow the requested format.")
    except JudgeFailure as failure:
        answer.failure = failure
        answer.replies += [failure.reply] if failure.reply else []
    answer.seconds = time.monotonic() - began
    return answer


def evaluate(case: Case, answer: Answer) -> Evaluation:
    """An unsaved evaluation. After a failure it is the offline judge's, and provisional."""
    judgement = assess(case.call, case.rubric, opinion=answer.opinion, corrections=case.corrections)
    by_llm = answer.opinion is not None
    return Evaluation(
        rubric_version=case.rubric_version,
        judge=JudgeKind.LLM if by_llm else JudgeKind.OFFLINE,
        model=answer.model if by_llm else "",
        provisional=answer.failure is not None,
        content=storable(judgement.model_dump(mode="json")),
        replies=storable(answer.replies),
        request_digest=answer.request_digest if by_llm else "",
        prompt_tokens=answer.prompt_tokens,
        completion_tokens=answer.completion_tokens,
    )


def ask(work: Work) -> None:
    try:
        if work.case and work.needs_asking:
            work.answer = consult(work.case)
    except Exception as error:
        work.crashed(error)


def conclude(work: Work) -> None:
    """Leaves no evaluation while the judge deserves another try, or when a good one already stands."""
    if work.case is None or work.crash:
        return
    failure = work.answer.failure
    if failure and (work.job.result.status == Status.SCORED or not retries.is_over(work.job, failure, work.claimed_at)):
        return
    try:
        work.evaluation = evaluate(work.case, work.answer)
    except Exception as error:
        work.crashed(error)
