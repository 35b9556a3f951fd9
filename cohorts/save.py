"""What follows the saving of a cohort: a rubric version if the rubric changed, a backfill if the matching did."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.models import Backfill, Cohort, Criterion, MetricSetting, RubricVersion
from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from qaproject.celery import wake
from qaproject.common import locks
from qaproject.workspaces.models import Activity, Actor, Workspace

MATCHING_FIELDS = (
    "enabled",
    "agents",
    "agent_versions",
    "start_date",
    "end_date",
    "min_duration_seconds",
    "max_duration_seconds",
    "include_voicemail",
    "disconnection_reasons",
    "extraction_filters",
    "sample_rate",
    "boost_new_versions",
    "weekly_max",
)


def hold_cohorts(workspace: Workspace, *, changing: bool) -> None:
    """Ingest shares this lock and an edit takes it alone, before either locks a cohort's row.

    Without it, a call that arrives while a cohort is being saved is seen by neither the ingest nor the backfill.
    """
    locks.hold(f"cohorts:{workspace.pk}", shared=not changing)


def draft_rubric(cohort: Cohort, criteria: Iterable[Criterion], metrics: Iterable[MetricSetting]) -> Rubric:
    return Rubric(
        criteria=tuple(CriterionSpec.model_validate(each, from_attributes=True) for each in criteria),
        metrics=tuple(
            MetricSpec(
                name=each.name,
                weight=each.weight,
                threshold=METRICS[each.name].default_threshold if each.threshold is None else each.threshold,
            )
            for each in metrics
        ),
        step_review=cohort.step_review_enabled,
        step_prompt=cohort.step_prompt,
    )


@transaction.atomic
def save_cohort(*, cohort: Cohort, changes: Mapping[str, Any], actor: Actor) -> Cohort:
    """Applies the changes and publishes. `criteria` and `metrics` replace the whole list. Raises ValidationError."""
    hold_cohorts(cohort.workspace, changing=True)
    if not cohort._state.adding:
        cohort.refresh_from_db()
    fields = dict(changes)
    parts: dict[type[Criterion | MetricSetting], Any]
    parts = {Criterion: fields.pop("criteria", None), MetricSetting: fields.pop("metrics", None)}
    vars(cohort).update(fields)
    cohort.clean()
    cohort.save()
    for model, rows in parts.items():
        if rows is not None:
            model._default_manager.filter(cohort=cohort).delete()
            for row in rows:
                model(cohort=cohort, **row).save()
    if "pass_threshold" in fields and cohort.rubric_version:
        record_threshold(cohort=cohort, actor=actor)
    publish(cohort=cohort, actor=actor)
    return cohort


def record_threshold(*, cohort: Cohort, actor: Actor) -> None:
    action = f"Set the threshold of “{cohort}” to {cohort.pass_threshold:g}"
    Activity.record(workspace=cohort.workspace, actor=actor, action=action)


def publish(*, cohort: Cohort, actor: Actor) -> None:
    """Call in the saving transaction, under `hold_cohorts`, after the cohort and all its parts are saved."""
    rubric = draft_rubric(cohort, Criterion.objects.filter(cohort=cohort), MetricSetting.objects.filter(cohort=cohort))
    latest = cohort.versions.order_by("number").last()
    if latest is None or latest.rubric != rubric:
        number = latest.number + 1 if latest else 1
        content = rubric.model_dump(mode="json")
        latest = RubricVersion.objects.create(cohort=cohort, number=number, content=content, author=str(actor))
        Activity.record(workspace=cohort.workspace, actor=actor, action=f"Published rubric {number} of “{cohort}”")
    cohort.rubric_version, cohort.rubric = latest.number, rubric
    cohort.boost_since = (cohort.boost_since or timezone.now()) if cohort.boost_new_versions else None

    matching = Cohort.objects.values_list(*MATCHING_FIELDS).get(pk=cohort.pk)
    digest = hashlib.sha256(repr(matching).encode()).hexdigest()
    if digest != cohort.matching_digest:
        if cohort.matching_digest:
            Activity.record(workspace=cohort.workspace, actor=actor, action=f"Changed which calls “{cohort}” scores")
        cohort.matching_digest = digest
        start_backfill(cohort)
    cohort.save(update_fields=["rubric_version", "boost_since", "matching_digest"])


def start_backfill(cohort: Cohort) -> None:
    """Checks every existing call against the cohort, starting again from the newest."""
    remaining = Call.objects.filter(workspace=cohort.workspace_id).count()
    start = {"reached_time": None, "reached_call": None, "remaining": remaining}
    Backfill.objects.update_or_create(cohort=cohort, defaults=start)
    wake("scoring.pipeline.tasks.advance_backfills")
