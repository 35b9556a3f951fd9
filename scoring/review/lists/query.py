"""A list of a cohort's calls as its URL states it: the filters and the order."""

from typing import Any

from django import forms
from django.db.models import Prefetch, prefetch_related_objects

from cohorts.calls.models import Call
from cohorts.models import Cohort
from qaproject.common.keyset import Order
from scoring.models import Evaluation, Result, Status
from scoring.results.documents import HEAVY_CALL_FIELDS
from scoring.results.facets import SEPARATOR, Facet
from scoring.results.filters import ResultFilter
from scoring.results.rollups import totals
from scoring.results.themes.lookup import theme_facet
from scoring.review.period_picker import DAYS, viewer_zone

ORDERS = {
    "": Order("Reading queue", Result, "reading_rank"),
    "newest": Order("Newest first", Result, "call_time", descending=True),
    "oldest": Order("Oldest first", Result, "call_time"),
    "lowest": Order("Lowest score", Result, "weighted_score"),
    "highest": Order("Highest score", Result, "weighted_score", descending=True),
}
FACET_FILTERS = {"criterion", "criterion_verdict", "metric", "metric_verdict", "tag", "node", "field", "value"}
FACET_FILTERS |= {"agent", "agent_version", "judge", "critical"}
QUALIFIERS = {"criterion_verdict", "metric_verdict", "value", "status"}


class ResultQuery(ResultFilter):
    sort = forms.ChoiceField(choices=[(name, order.label) for name, order in ORDERS.items()], required=False)

    @property
    def order(self) -> Order:
        return ORDERS[self.cleaned_data["sort"]]

    @property
    def chosen(self) -> dict[str, Any]:
        """The parameters that were given, as they were given."""
        return {name: self.data[name] for name in self.fields if self.data.get(name)}

    @property
    def combines_filters(self) -> bool:
        """Filters that are each common may be rare together."""
        return len(self.chosen.keys() & ResultFilter.base_fields.keys() - QUALIFIERS) > 1

    def most_matches(self, cohort: Cohort) -> int | None:
        """How many calls have its rarest label. PostgreSQL can only guess that, and the rollups know."""
        keys = [*self.facets(cohort)]
        if group := self.cleaned_data["question"]:
            keys.append(Facet.QUESTION.key(str(group)))
        if theme := self.cleaned_data["theme"]:
            keys.append(theme_facet(cohort, theme))
        labels = [(Facet(kind), parts) for kind, *parts in (key.split(SEPARATOR) for key in keys)]
        if not labels:
            return None
        found = totals(cohort, {kind for kind, _ in labels}, self.period(viewer_zone()))
        return min(found.get(kind, *parts).calls for kind, parts in labels)

    def known_count(self, cohort: Cohort) -> int | None:
        """The length of the list where the rollups hold it. Counting the rows would take as long as there are rows."""
        status, names = self.cleaned_data["status"], self.chosen.keys() - {*DAYS, "sort", "status"}
        verdict, facet = self.cleaned_data["verdict"], self._only_facet(cohort, names)
        by_verdict = names == {"verdict"} and verdict in ("pass", "fail")
        if names and not facet and not by_verdict:
            return None
        kind, *parts = facet.split(SEPARATOR) if facet else [Facet.STANDING]
        found = totals(cohort, {Facet.SCORED, Facet.STATUS, Facet(kind)}, self.period(viewer_zone()))
        unscored = {name: total.calls for (name,), total in found.of(Facet.STATUS).items()}
        if not names:
            by_status = {**unscored, Status.SCORED: found.get(Facet.SCORED).calls}
            return by_status.get(status, 0) if status else sum(by_status.values())
        # The rollups know only the status of a result that is not scored.
        may_match = unscored if kind in (Facet.AGENT, Facet.VERSION) else unscored.get(Status.PROVISIONAL)
        if status != Status.SCORED and (status or may_match):
            return None
        if by_verdict:
            return found.verdicts(cohort.pass_threshold)[verdict == "fail"].calls
        return found.get(Facet(kind), *parts).calls

    def _only_facet(self, cohort: Cohort, names: set[str]) -> str | None:
        if names == {"question"}:
            return Facet.QUESTION.key(str(self.cleaned_data["question"]))
        if names == {"theme"}:
            return theme_facet(cohort, self.cleaned_data["theme"])
        if names == {"queue"}:
            return next(self.facets(cohort), None)
        facets, labelling = (
            list(self.facets(cohort)),
            names <= FACET_FILTERS and self.cleaned_data["critical"] != "false",
        )
        return facets[0] if len(facets) == 1 and labelling else None


def load_details(results: list[Result], cohort: Cohort) -> None:
    """Loaded apart from the search for the rows, which then sorts no joined ones."""
    calls, evaluations = Call.objects.defer(*HEAVY_CALL_FIELDS), Evaluation.objects.defer("replies")
    prefetch_related_objects(results, Prefetch("call", calls), Prefetch("evaluation", evaluations))
    for result in results:
        result.cohort = cohort
