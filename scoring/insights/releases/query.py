"""What to compare. The API and the Releases tab take the same query parameters."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from django import forms
from django.template.defaultfilters import pluralize

from cohorts.models import Cohort
from scoring.insights.releases.comparison import Comparison, compare
from scoring.insights.releases.sides import Batch, Side, batches_of, period_side, version_side
from scoring.results.filters import exact_name
from scoring.results.periods import FIRST_DAY, LAST_DAY, Period

MAX_DAYS = 3650


class ComparisonQuery(forms.Form):
    agent = exact_name("All of the cohort's agents by default.")
    baseline = exact_name("The version to compare against.")
    candidate = exact_name("The version to give a verdict on.")
    date = forms.DateField(required=False, help_text="Instead of versions: calls from this day on, against earlier.")
    days = forms.IntegerField(
        min_value=1, max_value=MAX_DAYS, required=False, help_text="With `date`, the days on each side; all by default."
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if given["date"]:
            if given["baseline"] or given["candidate"]:
                self.add_error("date", "Give two versions or a date, not both.")
            elif not FIRST_DAY < given["date"] < LAST_DAY:
                self.add_error("date", f"Give a date between {FIRST_DAY.year} and {LAST_DAY.year}.")
        elif missing := [name for name in ("baseline", "candidate") if not given[name]]:
            for name in missing:
                self.add_error(name, "Give two versions, or a date.")
        elif given["baseline"] == given["candidate"]:
            self.add_error("candidate", "Choose two different versions.")

    def compare(self, cohort: Cohort, zone: ZoneInfo) -> Comparison:
        """Call once the form is valid."""
        return compare(cohort, [self.sides(cohort, zone)])[0]

    def sides(self, cohort: Cohort, zone: ZoneInfo, batches: dict[Batch, int] | None = None) -> tuple[Side, Side]:
        """`batches` are the cohort's, if they have been read already."""
        given, agent = self.cleaned_data, self.cleaned_data["agent"] or None
        if not (day := given["date"]):
            batches = batches or batches_of(cohort)
            return version_side(batches, agent, given["baseline"]), version_side(batches, agent, given["candidate"])
        reach, eve = timedelta(days=given["days"] or 0), day - timedelta(days=1)
        before = Period.of_days(day - reach if reach else None, eve, zone)
        after = Period.of_days(day, eve + reach if reach else None, zone)
        span = f"the {given['days']} day{pluralize(given['days'])}" if reach else "the time"
        return (
            period_side(cohort, f"{span} before {day:%b} {day.day}", agent, before),
            period_side(cohort, f"{span} from {day:%b} {day.day}", agent, after),
        )
