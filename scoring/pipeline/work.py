"""Judging one claimed call. Nothing here touches the database, so a slow judge holds no connection."""

import logging
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from cohorts.calls.transcript import storable
from scoring.judge.assessment import assess
from scoring.judge.offline.opinion import no_opinion
from scoring.models import Evaluation, Status
from scoring.pipeline import retries
from scoring.pipeline.judges import Answer, Case, Judge, OfflineJudge
from scoring.pipeline.llm.client import LlmClient
from scoring.pipeline.models import Job

logger = logging.getLogger(__name__)


@dataclass
class Work:
    """A leased job on its way from claim to finish. `crash` names a fault of ours, not of the judge."""

    job: Job
    case: Case | None = None
    judge: Judge = field(default_factory=OfflineJudge)
    llm: LlmClient | None = None
    answer: Answer = field(default_factory=Answer)
    evaluation: Evaluation | None = None
    crash: str = ""
    claimed_at: datetime = field(default_factory=timezone.now)

    @property
    def needs_asking(self) -> bool:
        return bool(self.case and self.judge.server and not self.answer.failure)

    def crashed(self, error: Exception) -> None:
        logger.error("Result %s could not be scored.", self.job.pk, exc_info=error)
        self.evaluation, self.crash = None, f"Scoring failed with an internal error ({type(error).__name__})."


def evaluate(case: Case, judge: Judge, answer: Answer) -> Evaluation:
    """An unsaved evaluation. After a failure it is the offline judge's, and provisional."""
    opinion = answer.opinion
    if opinion is None:
        judge = OfflineJudge(judge.taught)
        stand_in = judge.consult(case)
        opinion = stand_in.opinion or no_opinion(case.rubric, str(stand_in.failure))
    return Evaluation(
        rubric_version=case.rubric_version,
        judge=judge.kind,
        model=judge.model,
        judge_version=judge.version,
        provisional=answer.opinion is None,
        content=storable(assess(case.evidence, case.rubric, opinion).model_dump(mode="json")),
        replies=storable(answer.replies),
        request_digest=answer.request_digest if answer.opinion else "",
        prompt_tokens=answer.prompt_tokens,
        completion_tokens=answer.completion_tokens,
    )


def ask(work: Work) -> None:
    try:
        if work.case and work.needs_asking:
            work.answer = work.judge.consult(work.case, work.llm)
    except Exception as error:
        work.crashed(error)


def conclude(work: Work) -> None:
    """Leaves no evaluation while the judge deserves another try, or when a good one already stands."""
    if work.case is None or work.crash:
        return
    try:
        if work.judge.server is None:
            work.answer = work.judge.consult(work.case)
        failure, stands = work.answer.failure, work.job.result.status == Status.SCORED
        if not failure or (not stands and retries.is_over(work.job, failure, work.claimed_at)):
            work.evaluation = evaluate(work.case, work.judge, work.answer)
    except Exception as error:
        work.crashed(error)
