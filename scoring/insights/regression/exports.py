"""Regression tests of stored calls, in a platform's form. The API and the page take the same query parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django import forms
from django.db.models import Func, JSONField
from pydantic import BaseModel, Field

from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.rubric import ToolRule
from scoring.insights.nearby import nearby_results
from scoring.insights.regression.cases import Case, Place, make_case, usual_place
from scoring.insights.regression.failed_calls import FailedCall, result_faults, theme_failures
from scoring.insights.regression.targets import TARGETS
from scoring.insights.regression.targets.target import Json, Target, as_plain_text
from scoring.insights.themes.examples import EXAMPLES
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.themes.models import Theme

CALLS_READ_FOR_TOOLS, GOOD_CALLS_READ, MOST_TOOLS = 300, 5, 200
TOOL_NAMES = "jsonb_path_query_array(%(expressions)s, '$[*].tool_calls[*].name')"
MOST_TESTS = 20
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
        known = {agent: _tools_of(cohort, agent) for agent in {each.call.agent for each in failures}}
        cases, tests, is_risky = [], [], False
        for each in failures:
            tools, are_all = known[each.call.agent]
            case = make_case(each.call, each.fault, tools=named | tools, place=_place(each), zone=cohort.workspace.zone)
            if test := target.test(as_plain_text(case) if target.renders_templates else case, given["engine"]):
                cases.append(case)
                tests.append(test)
                is_risky = is_risky or (target.runs_unmocked(case) and not are_all)
            else:
                left_out.append(f"{each.call.external_id}: {target.left_out}")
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
        return [FailedCall.of(result.cohort.workspace, result, fault) for fault in found[:1]]


class ThemeExportQuery(ExportQuery):
    limit = forms.IntegerField(
        min_value=1, max_value=MOST_TESTS, required=False, help_text=f"How many calls; {EXAMPLES} by default."
    )

    def failures(self, theme: Theme) -> list[FailedCall]:
        """Call once the form is valid."""
        return theme_failures(theme, limit=self.cleaned_data["limit"] or EXAMPLES)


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
