"""Try it: a draft rubric on a few calls. No result is stored and nothing is charged."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from billing.models import Purpose
from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from qaproject.common.turns import release_database
from scoring.judge.verdicts import Judgement
from scoring.models import ALWAYS_FAILS, JudgeKind
from scoring.pipeline.judges import Case, consulting, judge_for
from scoring.pipeline.work import evaluate
from scoring.results.corrected_turns import corrections_of

AT_ONCE = 32


@dataclass(frozen=True)
class Trial:
    """When the LLM fails there is an `error` and no judgement: the offline judge would only mislead here."""

    call: Call
    judge: JudgeKind
    judgement: Judgement | None = None
    error: str = ""

    @property
    def standing(self) -> float | None:
        if self.judgement is None:
            return None
        return ALWAYS_FAILS if self.judgement.critical_failure else self.judgement.weighted_score


def try_rubric(*, cohort: Cohort, rubric: Rubric, calls: Sequence[Call]) -> list[Trial]:
    """The cohort may be unsaved; only its id, workspace and `judge_model` are read."""
    judge, corrections = judge_for(cohort, rubric), corrections_of(calls)
    cases = [
        Case(call.transcript, rubric, corrections=corrections[call.pk], zone=cohort.workspace.zone) for call in calls
    ]
    release_database()
    at_once = min(judge.server.concurrency or AT_ONCE, AT_ONCE) if judge.server else 1
    with (
        consulting(judge, workspace=cohort.workspace, purpose=Purpose.TRIAL) as consult,
        ThreadPoolExecutor(at_once) as pool,
    ):
        answers = list(pool.map(consult, cases))
    return [
        Trial(call, judge.kind, error=str(answer.failure))
        if answer.failure
        else Trial(call, judge.kind, evaluate(case, judge, answer).judgement)
        for call, case, answer in zip(calls, cases, answers, strict=True)
    ]
