"""A dialogue together with the findings that several checks share, each made at most once."""

from collections.abc import Mapping
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any

from cohorts.calls.transcript import Transcript
from scoring.judge.claims import FalseClaim, false_claims
from scoring.judge.corrections import corrected
from scoring.judge.dialogue import Dialogue
from scoring.judge.identifiers import InventedIdentifier, invented_identifiers
from scoring.judge.language import is_foreign
from scoring.judge.mood import Mood, caller_moods
from scoring.judge.outcomes import Event, outcomes
from scoring.judge.phrases import Speech
from scoring.judge.questions import caller_questions
from scoring.judge.repetition import Repeat, agent_repeats
from scoring.judge.tools import as_text
from scoring.judge.verdicts import Question


class Evidence(Dialogue):
    def __init__(
        self, call: Transcript, corrections: Mapping[int, str] | None = None, *, context: str = "", zone: tzinfo = UTC
    ) -> None:
        self.context, self.zone = context, zone
        self.uncorrected, self.corrections = call, corrections or {}
        super().__init__(corrected(call, self.corrections))
        self._speech: dict[str, Speech] = {}

    def speech(self, role: str) -> Speech:
        if role not in self._speech:
            self._speech[role] = Speech(self, role)
        return self._speech[role]

    @cached_property
    def is_foreign(self) -> bool:
        return is_foreign(self)

    @cached_property
    def false_claims(self) -> list[FalseClaim]:
        return false_claims(self, self.briefing) if self.tools_recorded else self.disproved_claims

    @cached_property
    def disproved_claims(self) -> list[FalseClaim]:
        """Those that a tool's recorded failure shows to be false, whichever judge is asked."""
        failed = any(tool.failure for tool in self.tools)
        return [claim for claim in false_claims(self, self.briefing) if claim.failed_tool] if failed else []

    @property
    def tools_recorded(self) -> bool:
        """No record of a tool is not a record of no tool. One that is recorded shows that the source has them."""
        return bool(self.tools) if self.call.tools_recorded is None else self.call.tools_recorded

    @property
    def variables(self) -> Any:
        return self.call.metadata.get("variables") or None

    @cached_property
    def briefing(self) -> tuple[str, ...]:
        """What the agent knew before the call. The parts stay apart, since many calls share the longest."""
        return tuple(filter(None, (self.call.instructions.strip(), self.context, as_text(self.variables))))

    @cached_property
    def invented_identifiers(self) -> list[InventedIdentifier]:
        return list(invented_identifiers(self))

    @cached_property
    def outcomes(self) -> list[Event]:
        return outcomes(self, self.false_claims)

    @cached_property
    def moods(self) -> list[Mood]:
        return caller_moods(self)

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return caller_questions(self)

    @cached_property
    def repeats(self) -> list[Repeat]:
        return agent_repeats(self)
