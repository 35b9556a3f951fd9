"""Try it: a draft rubric on a few calls. No result is stored and nothing is charged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from billing.models import Purpose
from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.rubric import METRICS, Rubric
from qaproject.common import rate_limits
from qaproject.workspaces.models import Workspace
from scoring.judge.verdicts import Judgement, verdict_of
from scoring.models import JudgeKind, Result, standing_of
from scoring.pipeline.judges import judge_for
from scoring.pipeline.outside_queue import judge_calls
from scoring.statistics.threshold import passes

TRIED_PER_HOUR = 100


@dataclass(frozen=True)
class Trial:
    """When the LLM fails there is an `error` and no judgement: the offline judge would only mislead here."""

    call: Call
    judge: JudgeKind
    judgement: Judgement | None = None
    error: str = ""


@dataclass(frozen=True)
class TrialRow:
    """One criterion or metric. A verdict is empty where that rubric does not have the line."""

    name: str
    current: str
    draft: str
    reason: str


@dataclass(frozen=True)
class TriedCall:
    trial: Trial
    result: Result | None
    passed: bool | None
    lines: list[TrialRow]


def spend_tries(workspace: Workspace, calls: int) -> str:
    """Why so many calls cannot be tried now, or empty."""
    wait = rate_limits.spend(f"trials:{workspace.pk}", limit=TRIED_PER_HOUR, amount=calls, seconds=3600)
    return f"A workspace may try {TRIED_PER_HOUR} calls an hour. Wait {math.ceil(wait / 60)} min." if wait else ""


def try_rubric(*, cohort: Cohort, rubric: Rubric, calls: Sequence[Call]) -> list[Trial]:
    """The cohort may be unsaved; only its id, workspace and `judge_model` are read."""
    judge = judge_for(cohort, rubric)
    judged = judge_calls(judge, calls, rubric, workspace=cohort.workspace, purpose=Purpose.TRIAL)
    return [
        Trial(call, judge.kind, found) if isinstance(found, Judgement) else Trial(call, judge.kind, error=str(found))
        for call, found in zip(calls, judged, strict=True)
    ]


def beside_result(trial: Trial, result: Result | None, threshold: float) -> TriedCall:
    """The draft's lines, and then those that only the stored result has."""
    if trial.judgement is None:
        return TriedCall(trial, result, None, [])
    stored = result.ai_judgement if result else None
    current = {key: TrialRow(name, verdict, "", "") for key, name, verdict, _ in (_lines(stored) if stored else ())}
    lines = [
        TrialRow(name, current.pop(key).current if key in current else "", verdict, reason)
        for key, name, verdict, reason in _lines(trial.judgement)
    ]
    return TriedCall(trial, result, passes(standing_of(trial.judgement), threshold), [*lines, *current.values()])


def _lines(judgement: Judgement) -> Iterator[tuple[str, str, str, str]]:
    """Each one's key, name, verdict and reason."""
    for each in judgement.criteria:
        yield f"criterion:{each.key}", each.name, each.verdict, each.reason
    for metric in judgement.metrics:
        yield f"metric:{metric.name}", METRICS[metric.name].label, verdict_of(metric.passed), metric.reason
