"""Judging a replay's calls, a few at a time. No result changes and nothing is charged."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from billing.models import Purpose
from cohorts.rubric import Rubric
from qaproject.common import leases
from scoring.accuracy.replays.models import CALL_KEY, Replay, ReplayedCall
from scoring.accuracy.replays.report import report_of
from scoring.judge.verdicts import Judgement
from scoring.models import Result, Status, standing_of
from scoring.pipeline.judges import Judge, judge_for
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.outside_queue import judge_calls, setback_of
from scoring.pipeline.taught.current import taught_by, taught_now
from scoring.statistics.threshold import passes

AT_ONCE = 16
DRAFTS_LAST = timedelta(days=1)
JUDGE_CHANGED = "The workspace's judge was changed during the replay. Replay again."


def forget_old_drafts() -> None:
    Replay.objects.filter(teaching=None, due_at=None, created_at__lt=timezone.now() - DRAFTS_LAST).delete()


def replay_some() -> bool:
    replays = Replay.objects.filter(cohort__deleting=False).select_related("cohort__workspace")
    return leases.work_on_next(replays, _step)


def _step(replay: Replay) -> None:
    """A reply that cannot be used leaves its call out. Any other failure keeps the call for the next try."""
    judges = _judges(replay)
    if judges["after"].model != replay.model:
        raise leases.Setback(JUDGE_CHANGED, final=True)
    waiting = replay.calls.filter(done=False).order_by("pk")
    rows = list(waiting.select_related("audit__result__call", "audit__result__evaluation")[:AT_ONCE])
    failures = []
    for side, judge in judges.items():
        asked = [row for row in rows if getattr(row, side) is None and not row.error]
        for row, found in zip(asked, _judge(replay, judge, [row.audit.result for row in asked]), strict=True):
            if isinstance(found, Judgement):
                setattr(row, side, _failing(found, replay.threshold))
            elif found.kind is FailureKind.BAD_REPLY:
                row.error = str(found)
            else:
                failures.append(found)
        replay.renew()
    for row in rows:
        row.done = bool(row.error) or (row.before is not None and row.after is not None)
    with replay.holding():
        ReplayedCall.objects.bulk_update(rows, ["before", "after", "error", "done"])
        if not failures:
            replay.error, is_over = "", not waiting.exists()
            replay.outcome = report_of(replay).outcome if is_over else ""
            replay.release(due_in=None if is_over else timedelta())
        elif any(row.done for row in rows):
            # It is getting somewhere, so this counts as its first failure in a row.
            replay.if_held().update(tries=1)
    if failures:
        raise setback_of(failures[0])


def _judges(replay: Replay) -> dict[str, Judge]:
    """A draft is held against the stored verdicts, so it needs only one."""
    cohort, rubric = replay.cohort, Rubric.model_validate(replay.rubric)
    cohort.judge_model = replay.judge_model
    if teaching := replay.teaching:
        sides = {"before": teaching.previous, "after": teaching}
        return {side: judge_for(cohort, rubric, taught_by(each)) for side, each in sides.items()}
    return {"after": judge_for(cohort, rubric, taught_now(cohort.pk))}


def _judge(replay: Replay, judge: Judge, results: Sequence[Result]) -> list[Judgement | JudgeFailure]:
    """A call that this very judge has scored is not judged again."""
    found: dict[Result, Judgement | JudgeFailure] = {
        result: result.evaluation.judgement
        for result in results
        if replay.teaching_id and result.evaluation and result.status == Status.SCORED
        if (result.judge_version, result.rubric_version) == (judge.version, replay.rubric_version)
    }
    asked, rubric = [result for result in results if result not in found], Rubric.model_validate(replay.rubric)
    calls = [result.call for result in asked]
    judged = judge_calls(judge, calls, rubric, workspace=replay.cohort.workspace, purpose=Purpose.REPLAY)
    found |= zip(asked, judged, strict=True)
    return [found[result] for result in results]


def _failing(judgement: Judgement, threshold: float) -> dict[str, bool]:
    """What the judge is unsure of is left out."""
    found = {each.key: each.verdict == "fail" for each in judgement.criteria if each.verdict != "unsure"}
    passed = passes(standing_of(judgement), threshold)
    return found if passed is None else {CALL_KEY: not passed, **found}
