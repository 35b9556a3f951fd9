"""The filters on a cohort's results. The API and the Calls page take the same query parameters."""

from collections.abc import Iterator
from datetime import datetime
from functools import reduce
from operator import and_
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import Q

from cohorts.models import Cohort
from qaproject.common.time_zones import validate_time_zone
from qaproject.workspaces.models import Workspace
from scoring.models import JudgeKind, Result, ResultQuerySet, Status, with_verdict
from scoring.results.facets import Facet, field_text
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.queues import OF_DISPUTES, QUEUES, SETTLED, disputed_results
from scoring.results.scopes import Scope
from scoring.results.search import CallSearch
from scoring.results.themes.lookup import theme_facet

VERDICTS = [("pass", "Passed"), ("fail", "Failed"), ("not_applicable", "Not applicable")]
JUDGES_VERDICTS = [*VERDICTS, ("unsure", "Unsure")]


def choice(choices: Any, help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(choices=[("", "Any"), *choices], required=False, help_text=help_text)


def words(help_text: str = "") -> forms.CharField:
    return forms.CharField(max_length=500, required=False, help_text=help_text)


def yes_or_no(help_text: str = "") -> forms.ChoiceField:
    return choice([("true", "Yes"), ("false", "No")], help_text)


def exact_name(help_text: str = "") -> forms.CharField:
    """A name from a call keeps its spaces, or the link from a figure would miss it."""
    return forms.CharField(max_length=500, required=False, strip=False, help_text=help_text)


def instant(help_text: str) -> forms.DateTimeField:
    return forms.DateTimeField(required=False, validators=[within_history], help_text=help_text)


def within_history(moment: datetime) -> None:
    if not ALL_HISTORY.start.year - 10 <= moment.year <= ALL_HISTORY.end.year:
        raise forms.ValidationError("Enter a time between the years 1970 and 2300.")


class PeriodFilter(forms.Form):
    start_date = forms.DateField(required=False, help_text="The first day of call time, in the time zone.")
    end_date = forms.DateField(required=False, help_text="The last day, included.")

    def clean(self) -> None:
        first, last = self.cleaned_data.get("start_date"), self.cleaned_data.get("end_date")
        if first and last and first > last:
            self.add_error("end_date", "The end date is before the start date.")

    def period(self, zone: ZoneInfo) -> Period:
        return Period.of_days(self.cleaned_data["start_date"], self.cleaned_data["end_date"], zone)


class ScopeFilter(PeriodFilter):
    agent = exact_name("Only this agent's calls.")
    agent_version = exact_name("Only the calls of this version.")

    @property
    def scope(self) -> Scope:
        return Scope(self.cleaned_data["agent"] or None, self.cleaned_data["agent_version"] or None)


class ResultFilter(PeriodFilter):
    q = words('A call\'s id, or words in the transcript. Takes "a phrase", or, and -word.')
    since = instant("The earliest call time, in ISO 8601.")
    until = instant("Calls from this moment on are left out.")
    status = choice(Status.choices)
    verdict = choice(VERDICTS, "The effective verdict, overrides included.")
    critical = yes_or_no("A critical criterion, metric or tag failed the call.")
    resolved = yes_or_no()
    reviewed = yes_or_no("A reviewer has marked or corrected the call.")
    queue = choice(QUEUES.items(), "Calls that wait for a person, or whose dispute is settled.")
    judge = choice(JudgeKind.choices)
    criterion = words("A criterion's name or key.")
    criterion_verdict = choice(JUDGES_VERDICTS, "With `criterion`; fail by default.")
    metric = words("A metric's name.")
    metric_verdict = choice(VERDICTS, "With `metric`; fail by default.")
    tag = exact_name("With `node`, the tag must be on that node.")
    node = exact_name()
    field = exact_name("A custom step field's name.")
    value = words("With `field`, its value.")
    agent = exact_name()
    agent_version = exact_name()
    question = forms.UUIDField(required=False, help_text="A question group's id.")
    theme = forms.UUIDField(required=False, help_text="A theme's id.")

    _search: CallSearch | None = None

    def clean(self) -> None:
        super().clean()
        if bool(self.cleaned_data.get("field")) != bool(self.cleaned_data.get("value")):
            self.add_error("value", "Give both a field and its value.")

    def results(self, cohort: Cohort, zone: ZoneInfo) -> ResultQuerySet:
        """Call once the form is valid."""
        return Result.objects.filter(self.condition(cohort, zone))

    def condition(self, cohort: Cohort, zone: ZoneInfo) -> Q:
        return reduce(and_, self._conditions(cohort, zone), Q(cohort=cohort) & self._review(cohort))

    def search(self, cohort: Cohort) -> CallSearch | None:
        if self._search is None and self.cleaned_data["q"]:
            self._search = CallSearch(cohort.workspace_id, self.cleaned_data["q"])
        return self._search

    def _conditions(self, cohort: Cohort, zone: ZoneInfo) -> Iterator[Q]:
        given = self.cleaned_data
        if given["start_date"] or given["end_date"]:
            yield self.period(zone).contains("call_time")
        for name, lookup in (("since", "call_time__gte"), ("until", "call_time__lt")):
            if given[name]:
                yield Q(**{lookup: given[name]})
        if facets := list(self.facets(cohort)):
            yield Q(facets__contains=facets)
        if search := self.search(cohort):
            yield search.condition(through="call__")
        if given["queue"] in OF_DISPUTES:
            yield Q(pk__in=disputed_results(cohort, settled=given["queue"] == SETTLED))
        if given["status"]:
            yield Q(status=given["status"])
        if given["critical"] == "false":
            yield Q(critical_failure=False)
        if given["resolved"]:
            yield Q(resolved=given["resolved"] == "true")
        if given["question"]:
            yield Q(question_groups__contains=[given["question"]])
        if given["theme"]:
            yield Q(theme_facets__contains=[theme_facet(cohort, given["theme"])])

    def _review(self, cohort: Cohort) -> Q:
        verdict = {
            "": Q(),
            "pass": with_verdict(True, cohort.pass_threshold),
            "fail": with_verdict(False, cohort.pass_threshold),
            "not_applicable": Q(standing=None, weighted_score=None, status=Status.SCORED),
        }[self.cleaned_data["verdict"]]
        reviewed = self.cleaned_data["reviewed"]
        return verdict & Q(reviewed_at__isnull=reviewed == "false") if reviewed else verdict

    def facets(self, cohort: Cohort) -> Iterator[str]:
        given = self.cleaned_data
        if given["criterion"]:
            yield Facet.CRITERION.key(cohort.rubric.key_of(given["criterion"]), given["criterion_verdict"] or "fail")
        if given["metric"]:
            yield Facet.METRIC.key(given["metric"], given["metric_verdict"] or "fail")
        if given["node"] and given["tag"]:
            yield Facet.NODE_TAG.key(given["node"], given["tag"])
        elif given["node"] or given["tag"]:
            yield Facet.NODE.key(given["node"]) if given["node"] else Facet.TAG.key(given["tag"])
        if given["critical"] == "true":
            yield Facet.CRITICAL.key()
        if given["queue"] and given["queue"] not in OF_DISPUTES:
            yield Facet.QUEUE.key(given["queue"])
        if given["field"]:
            yield Facet.FIELD.key(given["field"], field_text(given["value"]))
        for name, facet in (("agent", Facet.AGENT), ("agent_version", Facet.VERSION), ("judge", Facet.JUDGE)):
            if given[name]:
                yield facet.key(given[name])


class ZonedPeriod(PeriodFilter):
    tz = forms.CharField(
        required=False, validators=[validate_time_zone], help_text="An IANA zone; the workspace's by default."
    )

    def zone(self, workspace: Workspace) -> ZoneInfo:
        return ZoneInfo(self.cleaned_data["tz"] or workspace.time_zone)


class ResultsQuery(ResultFilter, ZonedPeriod):
    pass
