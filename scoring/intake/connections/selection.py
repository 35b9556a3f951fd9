"""Which of an account's calls a connection takes, so that one account can feed a workspace per client."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cohorts.calls.platforms.history import CallRef
from cohorts.calls.platforms.payload import section, text
from cohorts.calls.transcript import Transcript

NUMBER_FIELDS = ("from_number", "to_number", "agent_number", "customer_number")
# With fewer, a number typed without its country code could be the end of someone else's.
FEWEST_DIGITS = 7
LONGEST_COUNTRY_CODE = 3


def digits_of(number: str) -> str:
    """Without the zeros that are dialled before a national or an international number."""
    return re.sub(r"\D", "", number.replace("(0)", "").partition("@")[0]).lstrip("0")


@dataclass(frozen=True)
class CallSelection:
    """A call must match one entry of each list that has any. Variables are written `name=value`."""

    agents: Sequence[str]
    numbers: Sequence[str]
    variables: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.agents or self.numbers or self.variables)

    def rules_out(self, listed: CallRef) -> bool:
        """Whether the platform's list already shows that a call need not be fetched."""
        return bool(listed.agent and listed.agent_name) and not self._has_agent(listed.agent, listed.agent_name)

    def never_takes(self, call: Transcript) -> bool:
        """Whether it is left out whatever its details say. They can add only an agent's name and variables."""
        listed = CallRef(call.external_id, call.agent, text(call.metadata, "agent_name"))
        return self.rules_out(listed) or not self._has_number(call)

    def takes(self, call: Transcript) -> bool:
        has_agent = self._has_agent(call.agent, text(call.metadata, "agent_name"))
        return has_agent and self._has_number(call) and self._has_variables(call)

    def _has_agent(self, *names: str) -> bool:
        return not self.agents or not {*map(_plain, names)}.isdisjoint(map(_plain, self.agents))

    def _has_number(self, call: Transcript) -> bool:
        dialled = [digits_of(text(call.metadata, name)) for name in NUMBER_FIELDS]
        return not self.numbers or any(
            each.endswith(wanted) and len(each) - len(wanted) <= LONGEST_COUNTRY_CODE
            for wanted in map(digits_of, self.numbers)
            for each in dialled
        )

    def _has_variables(self, call: Transcript) -> bool:
        allowed = defaultdict(set)
        for name, _, value in (entry.partition("=") for entry in self.variables):
            allowed[name.strip()].add(_plain(value))
        known = call.metadata | section(call.metadata, "variables")
        return all(name in known and _plain(known[name]) in values for name, values in allowed.items())


def _plain(value: object) -> str:
    return (value if isinstance(value, str) else json.dumps(value)).strip().casefold()
