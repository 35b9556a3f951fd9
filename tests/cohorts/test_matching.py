import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from cohorts.conditions import Condition
from scoring.models import Result, Skip
from scoring.pipeline import admission
from tests.factories import a_call, add_calls, add_cohort, backfill, change_cohort, settle


def reason(cohort):
    skip = Skip.objects.filter(cohort=cohort).first()
    assert Result.objects.filter(cohort=cohort).exists() is (skip is None)
    return skip and skip.reason


def taken(cohort):
    return set(Result.objects.filter(cohort=cohort).values_list("call__external_id", flat=True))


CASES = [
    ({}, {}, None),
    ({"enabled": False}, {}, "disabled"),
    ({}, {"status": "ongoing"}, "not_ended"),
    ({"agents": ["sales"]}, {}, "agent"),
    ({"agent_versions": ["2"]}, {"agent_version": "1"}, "agent_version"),
    ({}, {"duration_seconds": 14.9}, "too_short"),
    ({}, {"duration_seconds": 15}, None),
    ({"max_duration_seconds": 59}, {}, "too_long"),
    ({"max_duration_seconds": 59}, {"duration_seconds": None}, None),
    ({}, {"voicemail": True}, "voicemail"),
    ({"include_voicemail": True}, {"voicemail": True}, None),
    ({"disconnection_reasons": ["agent_hangup"]}, {"disconnection_reason": "user_hangup"}, "disconnection_reason"),
    ({"disconnection_reasons": ["User_Hangup"]}, {"disconnection_reason": "user_hangup"}, None),
    ({"extraction_filters": [{"field": "booked", "operator": "exists"}]}, {}, "extraction_filter"),
    ({}, {"turns": []}, "no_transcript"),
    ({"sample_rate": 0}, {}, "not_sampled"),
    ({"weekly_max": 0}, {}, "weekly_max"),
]


@pytest.mark.parametrize(("settings_of_cohort", "facts", "expected"), CASES)
def test_arrival_and_backfill_give_the_same_reason(workspace, settings_of_cohort, facts, expected):
    before = add_cohort(workspace, "Before", **settings_of_cohort)
    add_calls(workspace, a_call(**facts))
    assert reason(before) == expected
    after = add_cohort(workspace, "After", **settings_of_cohort)
    backfill()
    assert reason(after) == expected


def test_dates_follow_the_workspace_zone_and_include_the_last_day(workspace, api):
    workspace.time_zone = "America/New_York"
    workspace.save()
    api.post("/qa/cohorts", {"name": "March 2", "start_date": "2026-03-02", "end_date": "2026-03-02"})
    times = ["2026-03-02T04:59:00Z", "2026-03-02T05:00:00Z", "2026-03-03T04:59:00Z", "2026-03-03T05:00:00Z"]
    add_calls(workspace, *(a_call(index, started_at=time) for index, time in enumerate(times)))
    assert taken(workspace.cohort_set.get()) == {"1", "2"}


@pytest.mark.parametrize(
    ("operator", "value", "fact", "holds"),
    [
        ("eq", True, True, True),
        ("eq", 3, 3.0, True),
        ("eq", "gold", "silver", False),
        ("ne", "gold", "silver", True),
        ("gt", 9, 10, True),
        ("gt", 9, "10", True),
        ("gt", 9, "many", None),
        ("ge", 9, 9, True),
        ("lt", 9, 9, False),
        ("le", 9, 9, True),
        ("contains", "fund", "a refund", True),
        ("contains", "a", ["a", "b"], True),
        ("not_contains", "fund", "a refund", False),
        ("in", ["a", "b"], "b", True),
        ("in", ["a", "b"], "c", False),
        ("exists", None, False, True),
        ("not_exists", None, False, False),
    ],
)
def test_filter_operators(operator, value, fact, holds):
    assert Condition(field="fact", operator=operator, value=value).holds({"fact": fact}) is holds


@pytest.mark.parametrize("operator", ["eq", "ne", "gt", "le", "contains", "not_contains"])
def test_a_missing_fact_matches_no_comparison(operator):
    assert not Condition(field="fact", operator=operator, value=1).holds({})


@given(st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists))
def test_any_fact_is_on_at_most_one_side_of_a_number(fact):
    above, below = (Condition(field="fact", operator=name, value=5).holds({"fact": fact}) for name in ("gt", "le"))
    assert not (above and below)


def test_raising_the_sample_rate_only_adds_calls(workspace):
    add_calls(workspace, *map(a_call, range(400)))
    cohort = add_cohort(workspace, sample_rate=20, sample_key="seeded")
    backfill()
    first = taken(cohort)
    change_cohort(cohort, sample_rate=50)
    backfill()
    assert first < taken(cohort)
    assert len(first) == pytest.approx(80, abs=25) and len(taken(cohort)) == pytest.approx(200, abs=30)
    assert set(Result.objects.values_list("chance", flat=True)) == {0.5}


def test_a_backfill_fills_each_week_by_lowest_draw(workspace, monkeypatch):
    monkeypatch.setattr("scoring.pipeline.backfills.CHUNK", 7)
    days = ["2026-03-02", "2026-03-08", "2026-03-09"]
    add_calls(workspace, *(a_call(index, started_at=f"{days[index % 3]}T12:{index:02}:00Z") for index in range(45)))
    add_cohort(workspace, weekly_max=5)
    backfill()
    for week in ({"call_time__lt": "2026-03-09T00:00Z"}, {"call_time__gte": "2026-03-09T00:00Z"}):
        draws = list(Result.objects.filter(**week).values_list("draw", flat=True))
        assert len(draws) == 5 and max(draws) < Skip.objects.filter(**week).earliest("draw").draw


def test_narrowing_a_cohort_keeps_what_was_judged(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("judged"))
    settle()
    add_calls(workspace, a_call("waiting"))
    change_cohort(cohort, agents=["sales"])
    settle()
    assert taken(cohort) == {"judged"} and Skip.objects.get().reason == "agent"


@pytest.mark.parametrize("name", ["site", "shop.site", "a.b"])
def test_a_filter_reaches_a_calls_variables(workspace, name):
    filters = [{"field": f"metadata.variables.{name}", "operator": "eq", "value": "north"}]
    before = add_cohort(workspace, "Before", extraction_filters=filters)
    sites = [a_call(x, metadata={"variables": {"site": x, "shop": {"site": x}, "a.b": x}}) for x in ("north", "south")]
    add_calls(workspace, *sites, a_call("none"), a_call("text", metadata={"variables": "north"}))
    after = add_cohort(workspace, "After", extraction_filters=filters)
    backfill()
    assert taken(before) == taken(after) == {"north"}


def test_a_rule_reaches_a_calls_variables(workspace):
    rule = {"type": "extracted", "field": "metadata.variables.site", "operator": "eq", "value": "north"}
    cohort = add_cohort(workspace, criteria=[{"name": "Site", "rule": rule}])
    add_calls(workspace, a_call(metadata={"variables": {"site": "south"}}))
    settle()
    assert Result.objects.get(cohort=cohort).passed is False


def test_a_call_takes_as_many_queries_in_many_cohorts_as_in_few(workspace, other_workspace, monkeypatch):
    def queries(each, cohorts):
        for number in range(cohorts):
            add_cohort(each, f"Client {number}", agents=[f"agent-{number}"], weekly_max=5, boost_new_versions=True)
        with CaptureQueriesContext(connection) as made:
            add_calls(each, a_call(agent="agent-0"))
            add_calls(each, a_call(agent="agent-1"))
        return len(made)

    assert queries(workspace, 12) == queries(other_workspace, 2)
    monkeypatch.setattr(admission, "PAIRS_AT_ONCE", 10)
    add_calls(workspace, a_call("c2", agent="agent-11"), a_call("c3", agent="agent-6"))
    results = Result.objects.filter(workspace=workspace).values_list("call__external_id", "cohort__name")
    assert sorted(results) == [("c1", "Client 1"), ("c2", "Client 11"), ("c3", "Client 6")]
    assert Skip.objects.filter(workspace=workspace, reason="agent").count() == 33
