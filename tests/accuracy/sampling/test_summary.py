from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.urls import reverse

from billing.pricing import Price
from cohorts.models import Cohort
from scoring.accuracy.formats import odds
from scoring.accuracy.sampling import spread
from scoring.accuracy.sampling.reach import Reach
from tests.cohorts.admin.forms import add_url, filled
from tests.factories import a_call, add_calls, add_cohort, settle

MONDAY = datetime(2025, 3, 3, tzinfo=UTC)
PRICE = Price(Decimal(100), Decimal("0.15"))


def day_of_calls(day, count, hour=10, ending="user_hangup"):
    started_at = (MONDAY + timedelta(days=day, hours=hour)).isoformat()
    return [a_call(f"{day}-{hour}-{n}", started_at=started_at, disconnection_reason=ending) for n in range(count)]


def summary(pages, cohort):
    return pages.get(reverse("sampling-summary", args=[cohort.workspace.slug, cohort.pk]))


def test_five_percent_of_a_thousand_calls_a_day():
    reach = Reach.of(Cohort(sample_rate=5), calls_a_day=1000, seconds=120, price=PRICE)
    usual = reach.sightings[1]
    assert (usual.one_in, odds(usual.in_a_day), odds(usual.in_a_week)) == (100, "39%", "97%")
    assert (reach.sampled_a_day, reach.monthly_cost, reach.clean_week_one_in) == (50, 450, 116)


def test_the_weekly_maximum_limits_what_a_rate_buys():
    reach = Reach.of(Cohort(sample_rate=100, weekly_max=70), calls_a_day=1000, seconds=60, price=PRICE)
    assert (reach.capped, reach.sampled_a_day, reach.monthly_cost) == (True, 10, 45)
    assert Reach.of(Cohort(sample_rate=0), calls_a_day=1000, seconds=60, price=PRICE).clean_week_one_in is None


def test_the_form_shows_what_the_typed_rate_buys(pages, workspace):
    add_calls(
        workspace, *day_of_calls(-200, 5), *day_of_calls(0, 28), *day_of_calls(20, 28), a_call(duration_seconds=1)
    )
    add_calls(workspace, a_call("misdated", started_at="2150-01-01T00:00:00Z"))
    form = filled(pages, add_url(workspace), sample_rate=50)
    response = pages.post(reverse("draft-preview", args=[workspace.slug]), form)
    reach = response.context["preview"].reach
    assert (reach.calls_a_day, reach.sampled_a_day, reach.monthly_cost) == (2, 1, Decimal("4.50"))
    assert "$4.50 a month" in response.text


def test_a_cohort_that_scores_every_call_has_no_panel(pages, workspace):
    cohort = add_cohort(workspace)
    assert summary(pages, cohort).text.strip() == ""
    add_calls(workspace, a_call())
    assert summary(pages, cohort).text.strip() == ""


@pytest.mark.parametrize("read", [10_000, 60])
def test_a_random_sample_shows_no_skew(pages, workspace, monkeypatch, read):
    monkeypatch.setattr(spread, "CALLS_READ", read)
    cohort = add_cohort(workspace, sample_rate=20, sample_key="fixed", step_review_enabled=False)
    add_calls(workspace, *day_of_calls(0, 75), *day_of_calls(2, 75, hour=22, ending="error"))
    settle()
    found = summary(pages, cohort).context["sampling"]
    assert (found.matching, found.skewed, found.reach.calls_a_day, found.reach.monthly_cost) == (150, [], 60, 54)
    shares = {each.name: each.expected for each in found.spreads[0].slices}
    assert shares == pytest.approx({"09:00 to 12:00": 0.5, "21:00 to 24:00": 0.5}, abs=0 if read > 150 else 0.2)


def test_a_weekly_maximum_that_fills_on_monday_morning_is_flagged(pages, workspace):
    cohort = add_cohort(workspace, weekly_max=20)
    add_calls(workspace, *day_of_calls(0, 20))
    add_calls(workspace, *day_of_calls(4, 20, hour=22, ending="error"))
    page = summary(pages, cohort).text
    assert "Skewed by time of day and weekday and end reason" in page and "left out 20 sampled calls" in page
