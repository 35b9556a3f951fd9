"""Regression tests of stored calls, in a platform's form. The API and the page take the same query parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django import forms
from django.db.models import Func, JSONField
from pydantic import BaseModel, Field

from cohorts.calls.models import Call
from cohorts.calls.store import masked
from cohorts.models import Cohort
from cohorts.rubric import ToolRule
from scoring.insights.nearby import nearby_results
from scoring.insights.regression.cases import Case, Place, make_case, usual_place
from scoring.insights.regression.faults import Fault, fault_of, faults_of
from scoring.insights.regression.targets import TARGETS
from scoring.insights.regression.targets.target import Json, Target, as_plain_text
from scoring.insights.themes.examples import EXAMPLES, examples_of
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.themes.models import Theme

CALLS_READ_FOR_TOOLS, GOOD_CALLS_READ, MOST_TOOLS = 300, 5, 200
TOOL_NAMES = "jsonb_path_query_array(%(expressions)s, '$[*].tool_calls[*].name')"
MOST_TESTS = 20
UNREAD = ("result__call__words", "result__call__search", "variant__vector_sum")
NOT_IN_TEXT = "A test is text, so it cannot bring back a fault of timing or audio, or of the caller's making."


class RegressionTests(BaseModel):
    tests: list[Json] = Field(description="Each in the platform's own form.")
    how_to_run: str
    mocked_tools: list[str] = Field(description="Those of the agent's latest calls, the rubric's rules and `tools`.")
    may_run_real_tools: bool = Field(
        description="The platform runs any tool that has no mock, and the agent's calls do not list all of its tools. "
        "Check `mocked_tools` before you run the tests, and name any others in `tools`."
    )
    left_out: list[str] = Field(description="Why a call has no test.")


@dataclass(frozen=True)
class FailedCall:
    result: Result
    fault: Fault


@dataclass(frozen=True)
class Export:
    target: Target
    cases: list[Case]
    document: RegressionTests


class ExportQuery(forms.Form):
    target = forms.ChoiceField(choices=[(name, target.label) for name, target in TARGETS.items()])
    engine = forms.RegexField(
        r"^[\w-]+$", max_length=200, required=False, strip=True, help_text="For Retell: the LLM's or the flow's id."
    )
    tools = forms.CharField(max_length=5000, required=False, help_text="More tools to mock, with commas between.")

    def export(self, cohort: Cohort, failures: Sequence[FailedCall]) -> Export:
        """Call once the form is valid."""
        given, target = self.cleaned_data, TARGETS[self.cleaned_data["target"]]
        left_out = [NOT_IN_TEXT] if any(not each.fault.shows_in_text for each in failures) else []
        failures = [each for each in failures if each.fault.shows_in_text]
        named = set(re.findall(r"[^,\s]+", given["tools"]))
        known = {agent: _tools_of(cohort, agent) for agent in {each.result.call.agent for each in failures}}
        cases, tests, is_risky = [], [], False
        for each in failures:
            call = each.result.call
            # Masking may have been turned on since the call was stored.
            transcript = masked(cohort.workspace, call.transcript)
            tools, are_all = known[call.agent]
            case = make_case(transcript, each.fault, tools=named | tools, place=_place(each))
            if test := target.test(as_plain_text(case) if target.renders_templates else case, given["engine"]):
                cases.append(case)
                tests.append(test)
                is_risky = is_risky or (target.runs_unmocked(case) and not are_all)
            else:
                left_out.append(f"{call.external_id}: {target.left_out}")
        mocked = sorted({name for case in cases for name in (*case.other_tools, *(tool.name for tool in case.tools))})
        document = RegressionTests(
            tests=tests,
            how_to_run=target.how_to_run,
            mocked_tools=mocked,
            may_run_real_tools=is_risky,
            left_out=left_out,
        )
        return Export(target, cases, document)


class CallExportQuery(ExportQuery):
    check = forms.CharField(
        max_length=500,
        required=False,
        help_text="The failed criterion (name or key), metric or tag to test. The gravest by default.",
    )

    def failures(self, result: Result) -> list[FailedCall]:
        """Call once the form is valid. Empty if the call did not fail on that."""
        found = [
            fault for fault in result_faults(result) if self.cleaned_data["check"] in ("", fault.check, fault.name)
        ]
        return [FailedCall(result, fault) for fault in found[:1]]


class ThemeExportQuery(ExportQuery):
    limit = forms.IntegerField(
        min_value=1, max_value=MOST_TESTS, required=False, help_text=f"How many calls; {EXAMPLES} by default."
    )

    def failures(self, theme: Theme) -> list[FailedCall]:
        """Call once the form is valid."""
        return theme_failures(theme, limit=self.cleaned_data["limit"] or EXAMPLES)


def result_faults(result: Result) -> list[Fault]:
    """With people's corrections, so a finding that was overruled makes no test. The first is the one to test."""
    faults = faults_of(judgement, result.cohort.rubric) if (judgement := result.judgement) else []
    return sorted(faults, key=lambda fault: not fault.shows_in_text)


def theme_failures(theme: Theme, *, limit: int) -> list[FailedCall]:
    """The theme's examples, each named for the theme."""
    examples = examples_of(theme, limit=limit)
    rows = theme.occurrences.filter(result__in=[each.result_id for each in examples])
    found = {each.result_id: each for each in rows.select_related("variant", "result__call").defer(*UNREAD)}
    rubric = theme.cohort.rubric
    return [
        FailedCall(
            each.result, replace(fault_of(each.variant.source, rubric, each.reason, each.turns), name=theme.title)
        )
        for each in (found[example.result_id] for example in examples if example.result_id in found)
    ]


def _tools_of(cohort: Cohort, agent: str) -> tuple[set[str], bool]:
    """Those that the agent's latest calls used or list, and whether its newest call lists all that it has."""
    calls = Call.objects.filter(workspace=cohort.workspace_id, agent=agent).order_by("-started_at")
    used = calls.annotate(names=Func("turns", template=TOOL_NAMES, output_field=JSONField()))
    rows = list(used.values_list("names", "metadata__agent_tools")[:CALLS_READ_FOR_TOOLS])
    lists = [each for row in rows for each in row if isinstance(each, list)]
    seen = {name for names in lists for name in names if isinstance(name, str)}
    ruled = {each.rule.tool for each in cohort.rubric.criteria if isinstance(each.rule, ToolRule)}
    is_listed = bool(rows) and isinstance(rows[0][1], list)
    return ruled | set(sorted(seen)[:MOST_TOOLS]), is_listed and len(seen) <= MOST_TOOLS


def _place(failure: FailedCall) -> Place | None:
    fault = failure.fault
    if fault.turns or fault.kind != "criterion":
        return None
    met, near = Facet.CRITERION.key(fault.check, "pass"), nearby_results(failure.result)
    ids = [pk for pk, facets in near.values_list("pk", "facets") if met in facets][:GOOD_CALLS_READ]
    good = Result.objects.filter(pk__in=ids).select_related("call", "cohort", "evaluation")
    return usual_place(
        (each.call.transcript, verdict.turns)
        for each in good
        for verdict in (each.judgement.criteria if each.judgement else ())
        if verdict.key == fault.check
    )
