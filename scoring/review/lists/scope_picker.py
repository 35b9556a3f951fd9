"""The menus that narrow a page's figures to one agent or version."""

from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict

from cohorts.calls.agents import agent_name
from cohorts.models import Cohort
from cohorts.releases import versions_of
from scoring.results.filters import ScopeFilter
from scoring.review.lists.filter_bar import MAX_OPTIONS, Menu


def scope_context(cohort: Cohort, form: ScopeFilter) -> dict[str, Any]:
    """`scope` holds the chosen agent and version, and `view_query` those with the days, for links to carry on."""
    agent, version = form.cleaned_data["agent"], form.cleaned_data["agent_version"]
    seen = versions_of(cohort)
    agents = seen.exclude(agent="").order_by("agent").values_list("agent", flat=True).distinct()[:MAX_OPTIONS]
    versions = (seen.filter(agent=agent) if agent else seen).exclude(version="").reverse()[:MAX_OPTIONS]
    menus = [
        Menu("agent", "Agent", [(each, agent_name(each, cohort.workspace)) for each in _with(agents, agent)], agent),
        Menu(
            "agent_version",
            "Version",
            [(each, each) for each in _with((row.version for row in versions), version)],
            version,
        ),
    ]
    chosen = {name: value for name, value in form.cleaned_data.items() if value and name in ScopeFilter.base_fields}
    return {
        "scope_menus": [menu for menu in menus if menu.chosen or len(menu.options) > 1],
        "scope": {menu.name: menu.chosen for menu in menus if menu.chosen},
        "view_query": QueryDict(urlencode(chosen)),
    }


def _with(names: Any, chosen: str) -> list[str]:
    return [name for name in dict.fromkeys([*names, chosen]) if name]
