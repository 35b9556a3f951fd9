"""What a workspace's recent calls hold, for the pickers of the cohort form."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from django.db.models import Max

from cohorts.calls.agents import agent_name
from cohorts.calls.models import AgentVersion, Call
from cohorts.calls.transcript import EndKind
from cohorts.conditions import VARIABLES
from qaproject.workspaces.models import Workspace

RECENT_CALLS = 500
RECENT_TRANSCRIPTS = 50
MOST = 40


class Suggestions:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.calls = Call.objects.filter(workspace=workspace).order_by("-started_at")
        self.seen = AgentVersion.objects.filter(workspace=workspace)

    def agents(self) -> dict[str, str]:
        return {agent: agent_name(agent, self.workspace) for agent in self._newest("agent")}

    def versions(self) -> dict[str, str]:
        return self._newest("version")

    def end_reasons(self) -> dict[str, str]:
        kinds = {kind.value: kind.replace("_", " ").capitalize() for kind in EndKind}
        own = _commonest(self.calls.values_list("disconnection_reason", flat=True)[:RECENT_CALLS])
        return kinds | {reason: reason for reason in own if reason.casefold() not in kinds}

    @cached_property
    def facts(self) -> list[str]:
        recent = self.calls.values_list("extracted", "metadata__variables")[:RECENT_CALLS]
        names = [name for extracted, _ in recent for name in _dotted_names(extracted)]
        names += [VARIABLES + name for _, each in recent if isinstance(each, Mapping) for name in _dotted_names(each)]
        return _commonest(names, 5 * MOST)

    @cached_property
    def tools(self) -> list[str]:
        recent = self.calls.values_list("turns", flat=True)[:RECENT_TRANSCRIPTS]
        return _commonest(tool["name"] for turns in recent for turn in turns for tool in turn.get("tool_calls", ()))

    def _newest(self, column: str) -> dict[str, str]:
        names = self.seen.exclude(**{column: ""}).values_list(column).annotate(latest=Max("first_call_at"))
        return {name: name for name, _ in names.order_by("-latest")[:MOST]}


def _commonest(names: Iterable[str], most: int = MOST) -> list[str]:
    return [name for name, _ in Counter(filter(None, names)).most_common(most)]


def _dotted_names(facts: Mapping[str, Any]) -> Iterator[str]:
    for name, fact in facts.items():
        if isinstance(fact, Mapping):
            yield from (f"{name}.{inner}" for inner in _dotted_names(fact))
        else:
            yield name
