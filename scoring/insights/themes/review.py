"""Testing each theme's rate once calls have joined or left, and deciding from that whether it is fixed."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common.faults import contained
from scoring.insights.latest_call import latest_call_time
from scoring.insights.themes.assignment import hold_themes
from scoring.insights.themes.history import History
from scoring.insights.themes.rates import Rates
from scoring.results.facets import Facet
from scoring.results.rollups import totals
from scoring.results.themes.models import SHOWN_FROM, DueReview, State, Theme, Variant

MOST_THEMES = 300
TITLES_READ = 100
# A theme is as grave as the gravest of its latest failures: it follows the rubric, and no one call lowers it.
SEVERITIES = """
    SELECT wanted, max(severity) FROM unnest(%s::uuid[]) wanted, LATERAL (
        SELECT severity FROM themes_occurrence WHERE theme_id = wanted ORDER BY call_time DESC LIMIT 50
    ) latest GROUP BY wanted
"""


def review_all() -> bool:
    """Reviews each cohort that is due once, and so always returns False."""
    for cohort in Cohort.objects.filter(pk__in=DueReview.objects.values("cohort")):
        with contained("Reviewing themes", cohort):
            review(cohort)
    return False


@transaction.atomic
def review(cohort: Cohort, only: Collection[UUID] | None = None) -> None:
    """With `only`, the other themes stay due."""
    hold_themes(cohort)
    if Variant.objects.filter(cohort=cohort, moving=True).exists():
        return
    if only is None:
        DueReview.objects.filter(cohort=cohort).delete()
    found = totals(cohort, [Facet.THEME]).of(Facet.THEME)
    calls = {UUID(pk): total.calls for (pk,), total in found.items()}
    largest = [pk for pk, count in calls.items() if count >= SHOWN_FROM][:MOST_THEMES]
    counted = cohort.themes.filter(Q(pk__in=largest) | Q(calls__gt=0), Q() if only is None else Q(pk__in=only))
    themes = list(counted.prefetch_related("shifts"))
    if not themes:
        return
    rates, latest = Rates(cohort, themes), latest_call_time(cohort)
    with connection.cursor() as cursor:
        cursor.execute(SEVERITIES, [[theme.pk for theme in themes]])
        severities = dict(cursor.fetchall())
    for theme in themes:
        theme.severity = severities.get(theme.pk) or theme.severity
        count = calls.get(theme.pk, 0)
        if count.bit_length() != theme.calls.bit_length() or (theme.typical_id is None and count != theme.calls):
            _choose_title(theme)
        theme.calls, theme.shown_at = count, theme.shown_at or timezone.now()
        if count >= SHOWN_FROM and (status := _status(theme, rates, latest)) != theme.status:
            theme.status, theme.status_changed_at = status, timezone.now()
    Theme.objects.bulk_update(themes, ["calls", "severity", "shown_at", "typical", "status", "status_changed_at"])


def _status(theme: Theme, rates: Rates, latest: datetime) -> State:
    stored = list(theme.shifts.all())
    history = History(stored, partial(rates.by_version, theme), latest, theme.fix_marked_at)
    status = history.decide()
    for shift in history.shifts:
        if shift not in stored:
            shift.workspace_id, shift.theme = theme.workspace_id, theme
            shift.save()
    for shift in stored:
        if shift not in history.shifts:
            shift.delete()
    return status


def _choose_title(theme: Theme) -> None:
    """The commonest wording of its commonest variant, and among equals the shortest."""
    latest = theme.occurrences.order_by("-call_time").values_list("variant", "variant__theme", "title", "pk")
    by_variant = defaultdict(list)
    for variant, home, title, pk in latest[:TITLES_READ]:
        if title and home == theme.pk:
            by_variant[variant].append((title, pk))
    if rows := max(by_variant.values(), key=len, default=None):
        times = Counter(title for title, _ in rows)
        theme.typical_id = min(rows, key=lambda row: (-times[row[0]], len(row[0])))[1]
