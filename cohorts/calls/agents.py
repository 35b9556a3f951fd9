"""Agents' names. An agent is known by its platform's id, which outlives a renaming, and is shown by its name."""

from collections import Counter
from collections.abc import Iterable

from cohorts.calls.models import AgentName, Call
from cohorts.calls.platforms.payload import label
from qaproject.workspaces.models import Workspace


def note_names(workspace: Workspace, calls: Iterable[Call]) -> None:
    """The name on an agent's latest call stands, in whatever order calls arrive."""
    latest = {
        call.agent: AgentName(workspace=workspace, agent=call.agent, name=name, as_of=call.started_at)
        for call in sorted(calls, key=lambda call: call.started_at)
        if call.agent and (name := label(call.metadata, "agent_name").strip()) and name != call.agent
    }
    rows = [latest[agent] for agent in sorted(latest)]
    AgentName.objects.bulk_create(rows, ignore_conflicts=True)
    for row in rows:
        older = AgentName.objects.filter(workspace=workspace, agent=row.agent, as_of__lt=row.as_of)
        older.update(name=row.name, as_of=row.as_of)


def agent_name(agent: str, workspace: Workspace) -> str:
    """The id itself where there is no name. Names are read once for each `workspace` object, so once a request."""
    if "agent_names" not in vars(workspace):
        names = dict(AgentName.objects.filter(workspace=workspace).values_list("agent", "name"))
        uses = Counter(names.values())
        vars(workspace)["agent_names"] = {
            key: name if uses[name] == 1 else f"{name} ({key[-6:]})" for key, name in names.items()
        }
    return vars(workspace)["agent_names"].get(agent, agent)
