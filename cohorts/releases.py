"""When a cohort's agents got a new version, and the weeks of full sampling that follow."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort

BOOST = timedelta(days=7)


def versions_of(cohort: Cohort) -> QuerySet[AgentVersion]:
    versions = AgentVersion.objects.filter(workspace=cohort.workspace_id).order_by("first_call_at")
    if cohort.agents:
        versions = versions.filter(agent__in=cohort.agents)
    return versions.filter(version__in=cohort.agent_versions) if cohort.agent_versions else versions


def releases_of(cohort: Cohort) -> QuerySet[AgentVersion]:
    """An agent's first version is no release."""
    earlier = AgentVersion.objects.filter(
        workspace=cohort.workspace_id, agent=OuterRef("agent"), first_call_at__lt=OuterRef("first_call_at")
    )
    return versions_of(cohort).exclude(version="").filter(Exists(earlier))


def boost_periods(cohort: Cohort) -> list[tuple[datetime, datetime]]:
    """By call time, so asking again gives the same answer. A release in the week before opting in counts too."""
    if not cohort.boost_since:
        return []
    releases = releases_of(cohort).filter(first_call_at__gt=cohort.boost_since - BOOST)
    periods: list[tuple[datetime, datetime]] = []
    for start in releases.values_list("first_call_at", flat=True):
        # Overlapping weeks become one period, so that a team that releases hourly does not slow down matching.
        first = periods.pop()[0] if periods and start <= periods[-1][1] else start
        periods.append((first, start + BOOST))
    return periods
