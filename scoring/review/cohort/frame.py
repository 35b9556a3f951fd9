"""What surrounds every tab of a cohort: the selector, the badges and the tabs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.urls import resolve, reverse

from cohorts.calls.agents import agent_name
from cohorts.models import Cohort
from qaproject.workspaces.access import MemberRequest, needed_role
from qaproject.workspaces.frame import Link
from scoring.judge.llm.schema import needs_llm
from scoring.models import JudgeKind, Result, Status
from scoring.results.facets import Facet
from scoring.results.rollups import totals

TABS = {
    "cohort": "Overview",
    "cohort-themes": "Themes",
    "cohort-calls": "Calls",
    "cohort-questions": "Top questions",
    "releases": "Releases",
    "cohort-rubric": "Rubric",
    "audit": "Audit",
    "teach": "Teach",
}
TABS_WITH_A_PERIOD = ("cohort", "cohort-themes", "cohort-calls", "cohort-questions")
NAMES_SHOWN = 2


@dataclass(frozen=True)
class Badge:
    text: str
    detail: str = ""


def find_cohort(request: MemberRequest, cohort_id: UUID) -> Cohort:
    return get_object_or_404(request.workspace.cohort_set, pk=cohort_id)


def cohort_frame(request: MemberRequest, cohort_id: UUID, tab: str) -> dict[str, Any]:
    """The context of `review/cohort_base.html`. `tab` is the current tab's route name."""
    cohort = find_cohort(request, cohort_id)
    found = totals(cohort, [Facet.JUDGE, Facet.STATUS])
    return {
        "cohort": cohort,
        "cohort_choices": request.workspace.cohort_set.order_by("name").only("name", "workspace"),
        "cohort_badges": list(_badges(cohort)),
        "cohort_tabs": list(_tabs(request, cohort, tab)),
        "tab_route": tab,
        "rules_only": not needs_llm(cohort.rubric),
        "tab_label": TABS[tab],
        "last_scored": last_scored_at(cohort),
        "judged_offline": found.get(Facet.JUDGE, JudgeKind.OFFLINE).calls,
        "judged_by_llm": found.get(Facet.JUDGE, JudgeKind.LLM).calls,
        "provisional": found.get(Facet.STATUS, Status.PROVISIONAL).calls,
        "calls_url": reverse("cohort-calls", args=[request.workspace.slug, cohort.pk]),
    }


def _tabs(request: MemberRequest, cohort: Cohort, current: str) -> Iterator[Link]:
    period = urlencode({name: day for name in ("start_date", "end_date") if (day := request.GET.get(name))})
    for route, label in TABS.items():
        url = reverse(route, args=[request.workspace.slug, cohort.pk])
        if request.membership.may(needed_role(resolve(url).func, "GET")):
            yield Link(
                f"{url}?{period}" if period and route in TABS_WITH_A_PERIOD else url, label, "", route == current
            )


def _badges(cohort: Cohort) -> Iterator[Badge]:
    rubric, conditions = cohort.rubric, cohort.conditions
    agents = [agent_name(agent, cohort.workspace) for agent in cohort.agents]
    yield _names("agent", agents) if agents else Badge("All agents")
    if cohort.agent_versions:
        yield _names("version", cohort.agent_versions)
    yield Badge(f"{cohort.sample_rate:g}% sample")
    yield Badge("No weekly maximum" if cohort.weekly_max is None else f"At most {cohort.weekly_max:,} a week")
    yield Badge(f"{len(rubric.criteria)} criteri{pluralize(rubric.criteria, 'on,a')}")
    yield Badge(f"{len(rubric.metrics)} metric{pluralize(rubric.metrics)}")
    if cohort.disconnection_reasons:
        yield _names("end reason", cohort.disconnection_reasons)
    if conditions:
        yield Badge(f"{len(conditions)} fact filter{pluralize(conditions)}", "; ".join(map(str, conditions)))
    yield Badge(f"Threshold {cohort.pass_threshold:g}")


def _names(kind: str, names: list[str]) -> Badge:
    listed = ", ".join(names)
    if len(names) > NAMES_SHOWN:
        return Badge(f"{len(names)} {kind}s", listed)
    return Badge(f"{kind.capitalize()}{pluralize(names)}: {listed}")


def last_scored_at(cohort: Cohort) -> datetime | None:
    latest = Result.objects.filter(cohort=cohort).scored().order_by("-scored_at")
    return latest.values_list("scored_at", flat=True).first()
