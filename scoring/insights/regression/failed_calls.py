"""A stored call with one of its faults, in the form that may leave CallQA in a test or a brief."""

from dataclasses import dataclass, replace
from typing import Self

from cohorts.calls.store import masked, masked_text
from cohorts.calls.transcript import Transcript
from qaproject.workspaces.models import Workspace
from scoring.insights.regression.faults import Fault, fault_of, faults_of
from scoring.insights.themes.examples import examples_of
from scoring.models import Result
from scoring.results.themes.models import Theme

UNREAD = ("result__call__words", "result__call__search", "variant__vector_sum")


@dataclass(frozen=True)
class FailedCall:
    result: Result
    call: Transcript
    fault: Fault

    @classmethod
    def of(cls, workspace: Workspace, result: Result, fault: Fault) -> Self:
        """Masking may have been turned on since the call was stored. A reason and a theme's title quote the call."""
        name, reason = (masked_text(workspace, text) for text in (fault.name, fault.reason))
        return cls(result, masked(workspace, result.call.transcript), replace(fault, name=name, reason=reason))


def result_faults(result: Result) -> list[Fault]:
    """With people's corrections, so a finding that was overruled makes no test. The first is the one to test."""
    faults = faults_of(judgement, result.cohort.rubric) if (judgement := result.judgement) else []
    return sorted(faults, key=lambda fault: not fault.shows_in_text)


def theme_failures(theme: Theme, *, limit: int) -> list[FailedCall]:
    """The theme's examples, each named for the theme."""
    examples = examples_of(theme, limit=limit)
    rows = theme.occurrences.filter(result__in=[each.result_id for each in examples])
    found = {each.result_id: each for each in rows.select_related("variant", "result__call").defer(*UNREAD)}
    failures = []
    for each in (found[example.result_id] for example in examples if example.result_id in found):
        fault = fault_of(each.variant.source, theme.cohort.rubric, each.reason, each.turns)
        failures.append(FailedCall.of(theme.workspace, each.result, replace(fault, name=theme.title)))
    return failures
