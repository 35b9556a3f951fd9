"""Starting a replay: which labels it takes, and what they say."""

import math

from django.core.exceptions import ValidationError
from django.db import transaction

from cohorts.models import Cohort
from cohorts.rubric import Rubric
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import locks, rate_limits
from qaproject.workspaces.models import Actor
from scoring.accuracy.audits.labels import Labelled, Labels
from scoring.accuracy.replays.models import CALL_KEY, Replay, ReplayedCall
from scoring.pipeline.judges import judge_for
from scoring.pipeline.taught.current import taught_by
from scoring.pipeline.taught.models import Teaching
from scoring.statistics.threshold import passes

MOST_BY_LLM, MOST_OFFLINE = 200, 1000
LLM_REPLAYS_PER_HOUR = 10
NO_LABELS = "There is no labelled call to replay. Label some on the cohort's Audit tab."
NO_EFFECT = "This teaching changes nothing under today's judge and criteria, so there is nothing to replay."
ALL_TAUGHT = "Every labelled call has taught the judge, so none can test it. Label some more on the cohort's Audit tab."


@transaction.atomic
def replay_teaching(teaching: Teaching) -> Replay:
    """It takes the place of the teaching's earlier replay, unless that is still running. Raises ValidationError."""
    cohort = teaching.cohort
    _hold(cohort)
    earlier = Replay.objects.filter(teaching=teaching)
    if running := earlier.filter(due_at__isnull=False).first():
        return running
    versions = {judge_for(cohort, cohort.rubric, taught_by(each)).version for each in (teaching.previous, teaching)}
    if len(versions) == 1:
        raise ValidationError(NO_EFFECT)
    earlier.only("pk").delete()
    return _start(cohort, cohort, cohort.rubric, teaching.author, teaching)


@transaction.atomic
def replay_draft(*, cohort: Cohort, draft: Cohort, rubric: Rubric, actor: Actor) -> Replay:
    """It takes the place of the same person's earlier draft. Raises ValidationError."""
    _hold(cohort)
    earlier = Replay.objects.filter(cohort=cohort, teaching=None, author=str(actor))
    Replay.objects.filter(pk__in=list(earlier.select_for_update().values_list("pk", flat=True))).delete()
    return _start(cohort, draft, rubric, str(actor), None)


def _hold(cohort: Cohort) -> None:
    hold_cohorts(cohort.workspace, changing=False)
    locks.hold(f"replays:{cohort.pk}")


def _start(cohort: Cohort, draft: Cohort, rubric: Rubric, author: str, teaching: Teaching | None) -> Replay:
    labels, server = Labels(cohort, with_unsure=True), judge_for(draft, rubric).server
    usable = [each for each in labels.counting if not each.taught]
    if not usable:
        raise ValidationError(ALL_TAUGHT if labels.counting else NO_LABELS)
    budget = f"replays:{cohort.workspace_id}"
    if server and (wait := rate_limits.spend(budget, limit=LLM_REPLAYS_PER_HOUR, seconds=3600)):
        minutes = math.ceil(wait / 60)
        raise ValidationError(f"A workspace may run {LLM_REPLAYS_PER_HOUR} LLM replays an hour. Wait {minutes} min.")
    calls = usable[: MOST_BY_LLM if server else MOST_OFFLINE]
    replay = Replay.objects.create(
        workspace_id=cohort.workspace_id,
        cohort=cohort,
        teaching=teaching,
        rubric=rubric.model_dump(mode="json"),
        rubric_version=cohort.rubric_version,
        threshold=draft.pass_threshold,
        judge_model=draft.judge_model,
        model=server.model if server else "",
        author=author,
        taught_calls=len(labels.counting) - len(usable),
        older_calls=len(usable) - len(calls),
    )
    ReplayedCall.objects.bulk_create(
        ReplayedCall(
            workspace_id=cohort.workspace_id,
            replay=replay,
            audit=call.audit,
            weight=weight,
            label={CALL_KEY: not call.audit.passed, **_failing(call.audit.criteria)},
            before=None if teaching else _stored(call, labels.threshold),
        )
        for call, weight in zip(calls, labels.weights(calls), strict=True)
    )
    wake("scoring.accuracy.replays.tasks.run_replays")
    return replay


def _stored(call: Labelled, threshold: float) -> dict[str, bool]:
    whole = {CALL_KEY: not passes(call.standing, threshold)} if call.has_verdict else {}
    return whole | _failing(call.verdicts)


def _failing(verdicts: dict[str, str]) -> dict[str, bool]:
    return {key: verdict == "fail" for key, verdict in verdicts.items()}
