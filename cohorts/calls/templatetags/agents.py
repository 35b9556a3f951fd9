from collections.abc import Iterable

from django import template

from cohorts.calls.agents import agent_name
from qaproject.workspaces.models import Workspace

register = template.Library()
register.filter(agent_name)


@register.filter
def agent_names(agents: Iterable[str], workspace: Workspace) -> list[str]:
    return [agent_name(agent, workspace) for agent in agents]
