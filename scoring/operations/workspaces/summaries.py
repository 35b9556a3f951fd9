"""How each of a user's workspaces is doing, in as many queries for a hundred as for one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Count
from django.utils import timezone

from billing.models import MonthlyUsage, Plan
from billing.months import month_of
from cohorts.models import Cohort
from qaproject.workspaces.models import Membership
from scoring.notifications.alerts.models import Incident
from scoring.results.facets import Facet
from scoring.results.periods import Period
from scoring.results.rollups import Totals, added, pass_rate, totals_by_cohort
from scoring.results.themes.models import Theme


@dataclass(frozen=True)
class WorkspaceSummary:
    membership: Membership
    cohorts: int
    calls: int
    pass_rate: float | None
    open_themes: int
    firing_alerts: int
    spend: Decimal
    spend_limit: Decimal | None


def summaries(memberships: Sequence[Membership], period: Period) -> list[WorkspaceSummary]:
    """Calls and pass rates are of the period, over all cohorts. The rest is as it stands now."""
    ids = [membership.workspace_id for membership in memberships]
    figures = _figures(ids, period)
    open_incidents = Incident.objects.filter(workspace__in=ids, resolved_at=None, alert__cohort__deleting=False)
    firing = Counter(dict(open_incidents.values_list("workspace").annotate(Count("alert", distinct=True))))
    themes = Counter(
        dict(Theme.objects.to_fix().filter(workspace__in=ids).values_list("workspace").annotate(Count("pk")))
    )
    plans = Plan.objects.in_bulk(ids)
    this_month = MonthlyUsage.objects.filter(workspace__in=ids, month=month_of(timezone.now()))
    seconds = dict(this_month.values_list("workspace", "seconds"))

    def summary(membership: Membership) -> WorkspaceSummary:
        key, plan = membership.workspace_id, plans.get(membership.workspace_id, Plan())
        verdicts = [found.verdicts(cohort.pass_threshold) for cohort, found in figures[key]]
        return WorkspaceSummary(
            membership=membership,
            cohorts=len(figures[key]),
            calls=sum(found.get(Facet.SCORED).calls for _, found in figures[key]),
            pass_rate=pass_rate(added(passed for passed, _ in verdicts), added(failed for _, failed in verdicts)),
            open_themes=themes[key],
            firing_alerts=firing[key],
            spend=plan.price.cost(seconds.get(key, Decimal(0))),
            spend_limit=plan.spend_limit,
        )

    return [summary(membership) for membership in memberships]


def _figures(workspaces: list[UUID], period: Period) -> dict[UUID, list[tuple[Cohort, Totals]]]:
    cohorts = list(Cohort.objects.filter(workspace__in=workspaces).only("workspace", "pass_threshold"))
    found = totals_by_cohort(cohorts, [Facet.SCORED, Facet.STANDING], period)
    figures = defaultdict(list)
    for cohort in cohorts:
        figures[cohort.workspace_id].append((cohort, found[cohort.pk]))
    return figures
