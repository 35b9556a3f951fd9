"""The part of a cohort's calls that figures cover: all of them, or those of an agent, a version or a way of judging."""

import hashlib
from dataclasses import dataclass
from typing import Any

from cohorts.calls.models import AgentVersion
from cohorts.models import Cohort
from scoring.results.facets import SEPARATOR, JudgedBy, release_facet

# The keys of the tallies that count every call of a cohort.
WHOLE_KEY = 0


@dataclass(frozen=True)
class Scope:
    """None is any. An empty agent or version is that of the calls that name none."""

    agent: str | None = None
    version: str | None = None
    judging: JudgedBy | None = None

    def keys(self, cohort: Cohort) -> dict[str, Any]:
        if self == WHOLE:
            return WHOLE_KEYS
        judging = self.judging and release_facet("", "", self.judging).split(SEPARATOR, 3)[3]
        return {
            "agents": agent_keys(cohort, self.version) if self.agent is None else [_name_key(self.agent)],
            "version": None if self.version is None else _name_key(self.version),
            "judging": _key(judging) if judging else None,
        }


WHOLE = Scope()
WHOLE_KEYS: dict[str, Any] = {"agents": [WHOLE_KEY], "version": None, "judging": None}


def agent_keys(cohort: Cohort, version: str | None = None) -> list[int]:
    """The tallies' index begins with the agent, so a read across agents names each of them."""
    seen = AgentVersion.objects.filter(workspace=cohort.workspace_id, **{} if version is None else {"version": version})
    return list({_name_key(agent) for agent in seen.values_list("agent", flat=True).distinct()})


def _name_key(name: str) -> int:
    return _key(name.replace(SEPARATOR, " "))


def _key(text: str) -> int:
    """As `key_of` in scoring/triggers.py. Names would not fit in an index entry beside a facet."""
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest()[:8], signed=True)
