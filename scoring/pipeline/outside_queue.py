"""Asking a judge outside the queue, as Try it, replays and measurements do. No result is stored or charged."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.conf import settings

from billing.models import Purpose
from cohorts.calls.models import Call
from cohorts.rubric import Rubric
from qaproject.common.leases import Setback
from qaproject.common.turns import release_database
from qaproject.workspaces.models import Workspace
from scoring.judge.assessment import assess
from scoring.judge.verdicts import Judgement
from scoring.pipeline.judges import Answer, Case, Judge
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.llm.records import llm_client
from scoring.results.corrected_turns import corrections_of

Consult = Callable[[Case], Answer]


@contextmanager
def consulting(judge: Judge, *, workspace: Workspace | None, purpose: Purpose) -> Iterator[Consult]:
    """What it gives may be called from many threads."""
    if judge.server is None:
        yield judge.consult
    else:
        with llm_client(judge.server, workspace=workspace, purpose=purpose) as llm:
            yield lambda case: judge.consult(case, llm)


def threads_for(judge: Judge) -> ThreadPoolExecutor:
    return ThreadPoolExecutor((judge.server.concurrency or settings.JUDGE_CONCURRENCY) if judge.server else 1)


def judgement_of(case: Case, answer: Answer) -> Judgement | JudgeFailure:
    """The offline judge does not stand in for an LLM that failed, since it is the LLM that is being tried."""
    if answer.failure:
        return answer.failure
    assert answer.opinion
    return assess(case.evidence, case.rubric, answer.opinion)


def judge_calls(
    judge: Judge, calls: Sequence[Call], rubric: Rubric, *, workspace: Workspace, purpose: Purpose
) -> list[Judgement | JudgeFailure]:
    """In order, and each with its corrected turns."""
    corrections = corrections_of(calls)
    cases = [Case(call.transcript, rubric, corrections=corrections[call.pk], zone=workspace.zone) for call in calls]
    release_database()
    with consulting(judge, workspace=workspace, purpose=purpose) as consult, threads_for(judge) as threads:
        return list(map(judgement_of, cases, threads.map(consult, cases)))


def setback_of(failure: JudgeFailure, *, also_final: FailureKind | None = None) -> Setback:
    """For leased work. Trying again cannot mend a rejected key or a spent allowance."""
    is_final = failure.kind in (FailureKind.REJECTED, FailureKind.ALLOWANCE, also_final)
    return Setback(str(failure), retry_after=failure.retry_after, final=is_final)
