from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone

from billing.models import Plan
from cohorts.calls.transcript import read_call
from cohorts.releases import boost_periods
from scoring.intake.ingest import finish_history, receive_calls
from scoring.models import Result, Skip
from tests.factories import a_call, add_calls, add_cohort, change_cohort, settle

NOW = timezone.now()


def calls(version, day, count=1, says="Hello", agent="desk"):
    started_at = (NOW + timedelta(days=day)).isoformat()
    return [
        a_call(f"{agent}/{version}/{day}/{n}", says, agent=agent, agent_version=version, started_at=started_at)
        for n in range(count)
    ]


def boosted(workspace, **fields):
    settings = {"sample_rate": 0, "boost_new_versions": True, "step_review_enabled": False, "sample_key": "fixed"}
    return add_cohort(workspace, **settings | fields)


def taken():
    return sorted(Result.objects.values_list("call__external_id", flat=True))


def test_a_new_version_is_sampled_in_full_for_a_week(workspace):
    boosted(workspace)
    for version, day in (("1", -1), ("2", 0), ("2", 6.99), ("2", 7)):
        add_calls(workspace, *calls(version, day))
    assert taken() == ["desk/2/0/0", "desk/2/6.99/0"]
    assert set(Result.objects.values_list("chance", flat=True)) == {1}


def test_a_first_version_and_another_cohorts_agent_are_no_release(workspace):
    boosted(workspace, agents=["desk"])
    add_calls(workspace, *calls("1", -2, agent="sales"), *calls("2", -1, agent="sales"), *calls("1", 0))
    assert taken() == []


def test_opting_in_takes_a_release_of_the_last_week_but_no_older_one(workspace):
    cohort = boosted(workspace, boost_new_versions=False)
    add_calls(workspace, *calls("1", -30), *calls("2", -20), *calls("3", -2))
    settle()
    assert taken() == []
    change_cohort(cohort, boost_new_versions=True)
    settle()
    change_cohort(cohort, boost_new_versions=False)
    add_calls(workspace, *calls("3", -1))
    settle()
    assert taken() == ["desk/3/-2/0"]


def test_overlapping_weeks_become_one_period(workspace):
    cohort = boosted(workspace)
    add_calls(workspace, *calls("1", -1), *calls("2", 0), *calls("3", 3), *calls("4", 20))
    assert [((start - NOW).days, (end - NOW).days) for start, end in boost_periods(cohort)] == [(0, 10), (20, 27)]


def test_a_file_that_lists_the_newest_calls_first_still_gets_its_week(workspace):
    boosted(workspace)
    settle()
    for batch in (calls("2", -1), calls("1", -9)):
        receive_calls(workspace=workspace, transcripts=list(map(read_call, batch)), history=True)
    finish_history(workspace=workspace)
    settle()
    assert taken() == ["desk/2/-1/0"]


def test_the_weekly_maximum_and_the_spend_limit_still_hold(workspace):
    Plan.objects.create(workspace=workspace, free_minutes=0, price_per_minute=1, spend_limit=Decimal(2))
    boosted(workspace, weekly_max=5)
    add_calls(workspace, *calls("1", -20), *calls("2", -1, count=8))
    assert (Result.objects.count(), Skip.objects.filter(reason="weekly_max").count()) == (5, 3)
    settle()
    assert Result.objects.scored().count() == 2


def test_a_fully_sampled_week_does_not_outweigh_the_others(api, pages, workspace):
    cohort = boosted(workspace, sample_rate=25)
    add_calls(workspace, *calls("1", -10, count=60), *calls("2", -1, count=20, says="Bye"))
    settle()
    sampled = Result.objects.filter(chance=0.25).count()
    overview = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()
    weighted = pytest.approx(100 * 4 * sampled / (4 * sampled + 20), abs=0.05)
    assert overview["calls_analyzed"] == sampled + 20 and 5 < sampled < 25
    assert overview["pass_rate"] == overview["average_score"] == overview["criteria"][0]["pass_rate"] == weighted
    response = pages.get(reverse("sampling-summary", args=[workspace.slug, cohort.pk]))
    assert "every call is sampled until" in response.text and not response.context["sampling"].skewed
