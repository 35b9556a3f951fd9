"""What people decide about themes. Each choice also steers the calls that come later."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor
from scoring.insights.themes.assignment import hold_themes, move_some
from scoring.insights.themes.review import review
from scoring.results.periods import ALL_HISTORY
from scoring.results.themes.models import Shift, Theme, Variant


@transaction.atomic
def rename(*, theme: Theme, name: str, actor: Actor) -> None:
    """An empty name gives the theme its own title back."""
    _hold(theme)
    if name not in (theme.name, theme.title):
        _save(theme, actor, f"Renamed the theme “{theme.label}”", name=name)


@transaction.atomic
def ignore(*, theme: Theme, ignored: bool, actor: Actor) -> None:
    _hold(theme)
    if ignored != theme.ignored:
        action = "Ignored" if ignored else "Stopped ignoring"
        _save(theme, actor, f"{action} the theme “{theme.plain_title}”", ignored=ignored)


@transaction.atomic
def mark_fix(*, theme: Theme, at: datetime | None, actor: Actor) -> None:
    """It closes nothing. It tells the test where to compare from, and None withdraws that."""
    if at and not ALL_HISTORY.start < at <= timezone.now():
        raise ValidationError({"fix_marked_at": "Give the time at which the fix went live, which is in the past."})
    _hold(theme)
    if at != theme.fix_marked_at:
        # A verdict that rests on a mistaken mark goes with it. One from before a regression is history.
        last = theme.shifts.last()
        if last and last.fell and last.agent is None:
            last.delete()
        action = "Recorded a fix of" if at else "Withdrew the recorded fix of"
        _save(theme, actor, f"{action} the theme “{theme.plain_title}”", fix_marked_at=at)
        _after_a_change(theme)


@transaction.atomic
def merge(*, theme: Theme, into: Theme, actor: Actor) -> None:
    _hold(theme)
    into.refresh_from_db()
    if into.cohort_id != theme.cohort_id or theme.pk in (into.pk, into.merged_into_id):
        raise ValidationError({"into": "Choose another theme of the same cohort."})
    into = into.merged_into or into
    _move(Variant.objects.filter(Q(theme=theme) | Q(theme__merged_into=theme)), theme, into)
    theme.merged.update(merged_into=into)
    _save(theme, actor, f"Merged the theme “{theme.plain_title}” into “{into.plain_title}”", merged_into=into)
    Theme.objects.filter(pk=into.pk).update(edited_at=timezone.now())
    _after_a_change(theme, into)


@transaction.atomic
def unmerge(*, theme: Theme, part_id: UUID, actor: Actor) -> Theme:
    _hold(theme)
    if (part := theme.merged.filter(pk=part_id).first()) is None:
        raise ValidationError({"merged": "That theme is not part of this one."})
    _move(part.variants.all(), theme, part)
    _save(part, actor, f"Took the theme “{part.plain_title}” out of “{theme.plain_title}”", merged_into=None)
    _after_a_change(theme, part)
    return part


@transaction.atomic
def split(*, theme: Theme, variant_ids: Collection[UUID], name: str, actor: Actor) -> Theme:
    """Returns the new theme, which has those variants."""
    _hold(theme)
    own = Variant.objects.filter(Q(theme=theme) | Q(theme__merged_into=theme))
    chosen = own.filter(pk__in=variant_ids)
    if (first := chosen.select_related("theme").first()) is None or chosen.count() < len(set(variant_ids)):
        raise ValidationError({"variants": "Choose among this theme's variants."})
    if not theme.occurrences.exclude(variant__in=variant_ids).exists():
        raise ValidationError({"variants": "Leave at least one variant in this theme."})
    new = Theme.objects.create(
        workspace_id=theme.workspace_id,
        cohort_id=theme.cohort_id,
        source=first.source,
        label=first.theme.label,
        name=name,
        severity=first.theme.severity,
        edited_at=timezone.now(),
        shown_at=theme.shown_at,
    )
    _move(chosen, theme, new)
    Variant.objects.filter(pk__in=variant_ids).update(theme=new)
    _save(theme, actor, f"Split the theme “{theme.plain_title}”", typical=None)
    _after_a_change(theme, new)
    return new


def _hold(theme: Theme) -> None:
    hold_themes(theme.cohort)
    theme.refresh_from_db()
    if theme.merged_into_id:
        raise ValidationError("This theme has just been merged into another, so nothing was changed.")


def _move(variants: QuerySet[Variant], *changed: Theme) -> None:
    """The themes' rates will be other ones, so their verdicts are found afresh."""
    variants.update(moving=True)
    Shift.objects.filter(theme__in=changed).delete()


def _save(theme: Theme, actor: Actor, action: str, **changes: object) -> None:
    for name, value in changes.items():
        setattr(theme, name, value)
    theme.edited_at = timezone.now()
    theme.save(update_fields=[*changes, "edited_at"])
    Activity.record(workspace=theme.workspace, actor=actor, action=f"{action} in “{theme.cohort}”")


def _after_a_change(theme: Theme, *others: Theme) -> None:
    """Most themes are small enough to be done with at once. A worker goes on with a large one."""
    move_some(theme.cohort)
    review(theme.cohort, only=[each.pk for each in (theme, *others)])
    wake("scoring.insights.tasks.group_failures")
