"""Saving a cohort, for the API and the admin alike: a version if its rubric changed, a backfill if its matching did."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.changes import MATCHING_FIELDS, CohortChanges, CriterionFields
from cohorts.models import Backfill, Cohort, Criterion, MetricSetting, RubricVersion, new_criterion_key
from cohorts.rereadings import Rereading, with_another
from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from qaproject.celery import wake
from qaproject.common import locks
from qaproject.common.change_times import change_time
from qaproject.workspaces.models import Activity, Actor, Workspace

NOTHING_TO_JUDGE = "There is nothing to judge. Add a criterion or a metric, or turn on step review."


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
                critical=each.critical,
                threshold=METRICS[each.name].default_threshold if each.threshold is None else each.threshold,
            )
            for each in metrics
        ),
        step_review=cohort.step_review_enabled,
        step_prompt=cohort.step_prompt,
        context=cohort.context,
        critical_tags=tuple(sorted(set(cohort.critical_tags))),
    )


@transaction.atomic
def save_cohort(*, cohort: Cohort, changes: CohortChanges, actor: Actor) -> Cohort:
    """Applies the changes to the cohort as it now stands. Raises ValidationError."""
    hold_cohorts(cohort.workspace, changing=True)
    if not (adding := cohort._state.adding):
        cohort.refresh_from_db()
    threshold = cohort.pass_threshold
    vars(cohort).update({name: value for name, value in changes.items() if name not in ("criteria", "metrics")})
    cohort.clean()
    cohort.save()
    if "criteria" in changes:
        _replace_criteria(cohort, changes["criteria"])
    if "metrics" in changes:
        MetricSetting.objects.filter(cohort=cohort).delete()
        for fields in changes["metrics"]:
            MetricSetting(cohort=cohort, **fields).save()
    if not adding and cohort.pass_threshold != threshold:
        _log(cohort, actor, f"Set the threshold of “{cohort}” to {cohort.pass_threshold:g}")
        _note_rereading(cohort, (min(threshold, cohort.pass_threshold), max(threshold, cohort.pass_threshold)))
    _publish_rubric(cohort, actor)
    _follow_matching(cohort, actor)
    cohort.save(update_fields=["rubric_version", "boost_since", "matching_digest", "rereadings"])
    return cohort


def _replace_criteria(cohort: Cohort, rows: Sequence[CriterionFields]) -> None:
    """A row with no key takes that of the last criterion of its name, so one that is put back has its figures."""
    earlier = [each for version in cohort.versions.order_by("number") for each in version.rubric.criteria]
    given = Counter(row["key"] for row in rows if row.get("key"))
    if repeated := [key for key, count in given.items() if count > 1]:
        raise ValidationError({"criteria": f"The key {repeated[0]!r} is used twice."})
    by_name, taken = {each.name: each.key for each in earlier}, set(given)
    current = {each.name: each.key for each in Criterion.objects.filter(cohort=cohort)}
    # The present holder of a key comes before an earlier name that it once had.
    for names in (current, by_name):
        rows = [_with_key(row, names.get(row["name"]), taken) for row in rows]
    Criterion.objects.filter(cohort=cohort).delete()
    for row in rows:
        Criterion(cohort=cohort, **{**row, "key": row.get("key") or new_criterion_key()}).save()


def _with_key(row: CriterionFields, key: str | None, taken: set[str]) -> CriterionFields:
    if row.get("key") or key is None or key in taken:
        return row
    taken.add(key)
    return {**row, "key": key}


def _publish_rubric(cohort: Cohort, actor: Actor) -> None:
    rubric = draft_rubric(cohort, Criterion.objects.filter(cohort=cohort), MetricSetting.objects.filter(cohort=cohort))
    if rubric.is_empty and cohort.enabled:
        raise ValidationError({"criteria": NOTHING_TO_JUDGE})
    latest, content = cohort.versions.order_by("number").last(), rubric.model_dump(mode="json")
    for old in latest.rubric.criteria if latest else ():
        if (name := rubric.name_of(old.key, old.name)) != old.name:
            _log(cohort, actor, f"Renamed “{old.name}” to “{name}” in “{cohort}”")
    if latest and _names(latest.rubric) - _names(rubric):
        _note_rereading(cohort, None)
    if latest is None or latest.rubric.without_names() != rubric.without_names():
        number = latest.number + 1 if latest else 1
        latest = RubricVersion.objects.create(cohort=cohort, number=number, content=content, author=str(actor))
        _log(cohort, actor, f"Published rubric {number} of “{cohort}”")
    elif latest.rubric != rubric:
        latest.content = content
        latest.save(update_fields=["content"])
    cohort.rubric_version, cohort.rubric = latest.number, rubric


def _names(rubric: Rubric) -> set[tuple[str, str]]:
    return {(each.key, each.name) for each in rubric.criteria}


def _note_rereading(cohort: Cohort, between: tuple[float, float] | None) -> None:
    cohort.rereadings = with_another(cohort.rereadings, Rereading(at=change_time(cohort.workspace_id), between=between))


def _follow_matching(cohort: Cohort, actor: Actor) -> None:
    cohort.boost_since = (cohort.boost_since or timezone.now()) if cohort.boost_new_versions else None
    matching = Cohort.objects.values_list(*MATCHING_FIELDS).get(pk=cohort.pk)
    digest = hashlib.sha256(repr(matching).encode()).hexdigest()
    if digest != cohort.matching_digest:
        if cohort.matching_digest:
            _log(cohort, actor, f"Changed which calls “{cohort}” scores")
        cohort.matching_digest = digest
        start_backfill(cohort)


def _log(cohort: Cohort, actor: Actor, action: str) -> None:
    Activity.record(workspace=cohort.workspace, actor=actor, action=action)


def start_backfill(cohort: Cohort) -> None:
    """Checks every existing call against the cohort, starting again from the newest."""
    remaining = Call.objects.filter(workspace=cohort.workspace_id).count()
    start = {"reached_time": None, "reached_call": None, "remaining": remaining}
    Backfill.objects.update_or_create(cohort=cohort, defaults=start)
    wake("scoring.pipeline.tasks.advance_backfills")
