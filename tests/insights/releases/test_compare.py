from datetime import timedelta

import pytest
from django.urls import reverse

from scoring.models import Result
from scoring.pipeline import rescores
from scoring.results.periods import ALL_HISTORY
from scoring.results.rollups import fold_some
from tests.clients import api_client
from tests.factories import add_calls, add_cohort, change_cohort, says, settle
from tests.insights.releases.releases import MARCH, release


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, step_review_enabled=False)
    add_calls(workspace, *release("1", 30, 1), *release("2", 30, 8, day=1))
    settle()
    return cohort


def compare(api, cohort, **query):
    return api.get(f"/qa/cohorts/{cohort.pk}/compare", query or {"baseline": 1, "candidate": 2}).json()


def test_a_regression_comes_with_its_interval_criterion_and_calls(api, cohort):
    found = compare(api, cohort, agent="desk", baseline=1, candidate=2)
    assert (found["verdict"], found["difference"]["estimate"], found["calls_needed"]) == ("worse", -70, 0)
    assert found["difference"]["low"] < -70 < found["difference"]["high"] < 0
    [criterion] = found["criteria"]
    assert (criterion["baseline"], criterion["candidate"], criterion["verdict"]) == (90, 20, "worse")
    examples = Result.objects.filter(pk__in=[each["result_id"] for each in criterion["examples"]])
    assert [(each.call.agent_version, each.passed) for each in examples] == [("2", False)] * 3
    assert compare(api, cohort, baseline=2, candidate=1)["verdict"] == "better"


def test_an_open_verdict_says_how_many_calls_are_needed(api, workspace, cohort):
    add_calls(workspace, *release("3", 30, 1, day=2), *release("4", 4, 9, day=3))
    add_calls(workspace, *release("4", 26, 9, day=3, agent="sales"))
    settle()
    same, short, unknown = (compare(api, cohort, agent="desk", baseline=1, candidate=each) for each in (3, 4, 5))
    assert same["verdict"] == "no_clear_difference" and same["candidate"]["calls_needed"] > 500
    assert (short["verdict"], short["calls_needed"], short["baseline"]["calls_needed"]) == ("not_enough_data", 26, 0)
    assert (unknown["verdict"], unknown["calls_needed"], unknown["difference"]) == ("not_enough_data", 30, None)


def test_a_rubric_change_is_not_taken_for_a_regression(api, workspace):
    cohort = add_cohort(workspace, step_review_enabled=False)
    add_calls(workspace, *release("1", 30, 0))
    settle()
    change_cohort(cohort, criteria=[says("goodbye")])
    add_calls(workspace, *release("2", 30, 0, day=1))
    settle()
    found = compare(api, cohort)
    assert (found["verdict"], found["left_out"], found["rubric_version"]) == ("not_enough_data", 30, 2)
    rescores.rescore(cohort=cohort, period=ALL_HISTORY, actor="Test")
    settle()
    assert (compare(api, cohort)["verdict"], compare(api, cohort)["left_out"]) == ("no_clear_difference", 0)


def test_results_of_another_judge_and_provisional_ones_are_left_out(api, workspace, request):
    cohort = add_cohort(workspace)
    add_calls(workspace, *release("1", 3, 0), *release("2", 3, 0, day=1))
    settle()
    Result.objects.filter(call__external_id="desk-1-0-0").update(status="provisional")
    request.getfixturevalue("llm")
    add_calls(workspace, *release("2", 1, 0, day=2))
    settle()
    found = compare(api, cohort)
    assert (found["judge"], found["baseline"]["calls"], found["candidate"]["calls"], found["left_out"]) == (
        "offline",
        2,
        3,
        1,
    )


def test_rates_follow_chances_overrides_and_the_threshold(api, cohort):
    Result.objects.filter(call__external_id="desk-1-0-0").update(chance=0.1)
    Result.objects.filter(call__agent_version="2").update(override="pass")
    found = compare(api, cohort)
    assert (found["baseline"]["pass_rate"], found["candidate"]["pass_rate"]) == (round(2700 / 39, 1), 100)
    assert found["criteria"][0]["baseline"] == found["baseline"]["pass_rate"]
    assert compare(api, change_cohort(cohort, pass_threshold=0))["baseline"]["pass_rate"] == 100


def test_a_date_splits_the_calls_in_the_given_zone(api, workspace, cohort):
    add_calls(workspace, *release("1", 5, 0, day=-3))
    settle()

    def sides(**query):
        found = compare(api, cohort, date="2026-03-03", **query)
        return found["verdict"], found["baseline"]["calls"], found["candidate"]["calls"]

    assert (sides(), sides(days=1)) == (("worse", 35, 30), ("worse", 30, 30))
    assert sides(tz="Pacific/Honolulu") == ("not_enough_data", 65, 0)


def test_steps_and_tags_that_moved_decide_the_verdict_when_the_pass_rate_stays(api, workspace, llm):
    cohort, calls = add_cohort(workspace), release("1", 35, 0) + release("2", 35, 0, day=1)
    for call in calls:
        answered = 30 if call["agent_version"] == "2" else 3
        call["turns"] = [
            {"role": "caller", "text": "Good morning.", "start": 0, "end": 2, "node": "Greet"},
            {"role": "agent", "text": "Hello.", "start": answered, "end": answered + 1, "node": "Greet"},
        ]
    add_calls(workspace, *calls)
    settle()
    found = compare(api, cohort)
    [tag], [step] = found["tags"], found["steps"]
    assert (tag["name"], tag["baseline"], tag["candidate"], tag["verdict"]) == ("DEAD_AIR", 0, 100, "worse")
    assert tag["difference"]["low"] > 0 and len(tag["examples"]) == 3
    assert (step["name"], step["difference"]["estimate"]) == ("Greet", -20)
    assert (found["verdict"], found["pass_rate_verdict"]) == ("worse", "no_clear_difference")


def test_the_longest_names_fit_in_the_rollups(api, workspace):
    cohort, name = add_cohort(workspace), "".join(chr(0x20000 + 97 * n) for n in range(255))
    add_calls(workspace, release(name, 1, 0, agent=name[::-1])[0] | {"external_id": "long"})
    settle()
    fold_some()
    assert compare(api, cohort, baseline="1", candidate=name)["candidate"]["calls"] == 1


def test_a_bad_query_names_its_field(api, workspace, other_workspace):
    cohort = add_cohort(workspace)
    for query, field in [
        ({"baseline": 1}, "candidate"),
        ({"baseline": 1, "candidate": 1}, "candidate"),
        ({"baseline": 1, "date": "2026-03-03"}, "date"),
        ({"date": "0001-01-01"}, "date"),
        ({"date": "2026-03-03", "days": 0}, "days"),
        ({"date": "2026-03-03", "tz": "Mars"}, "tz"),
    ]:
        assert list(compare(api, cohort, **query)) == [field]
    assert api_client(other_workspace).get(f"/qa/cohorts/{cohort.pk}/compare?date=2026-03-03").status_code == 404


def test_the_tab_opens_on_the_newest_release(pages, workspace, cohort):
    url = reverse("releases", args=[workspace.slug, cohort.pk])
    page = pages.get(url).text
    assert "Version 2 against version 1" in page and "Worse" in page and "What moved" in page
    assert (
        "The time from Mar 3 against the time before Mar 3"
        in pages.get(url, {"date": (MARCH + timedelta(1)).date()}).text
    )
    assert "Choose two different versions." in pages.get(url, {"baseline": 1, "candidate": 1}).text
    empty = reverse("releases", args=[workspace.slug, add_cohort(workspace, "Empty").pk])
    assert "Nothing to compare yet" in pages.get(empty).text
