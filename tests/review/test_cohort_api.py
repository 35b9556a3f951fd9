import pytest

from billing.models import UsageEntry
from scoring.models import Result
from scoring.results import deletion
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle


def test_only_a_name_is_needed(api):
    reply = api.post("/qa/cohorts", {"name": "Bookings"})
    defaults = {"min_duration_seconds": 15, "sample_rate": 100, "pass_threshold": 70, "weekly_max": None, "agents": []}
    assert reply.status_code == 201 and defaults.items() <= reply.json().items()
    assert reply.json()["step_review"] == {"enabled": True, "prompt": None}


def test_what_was_read_can_be_sent_back_and_a_patch_replaces_a_list(api, workspace):
    url = f"/qa/cohorts/{add_cohort(workspace, metrics=[{'name': 'latency'}]).pk}"
    assert api.patch(url, api.get(url).json()).json()["rubric_version"] == 1
    changed = api.patch(url, {"criteria": [says("goodbye")]}).json()
    assert [each["name"] for each in changed["criteria"] + changed["metrics"]] == ["goodbye", "latency"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "Bookings"),
        ("name", ""),
        ("sample_rate", 101),
        ("sample_rate", "NaN"),
        ("pass_threshold", -1),
        ("weekly_max", -1),
        ("weekly_max", 10**12),
        ("agents", "desk"),
        ("sample_rat", 50),
        ("criteria", [{"name": "A", "weight": -1}]),
        ("criteria", [{"name": "A"}, {"name": "A"}]),
        ("criteria", [{"name": "A", "rule": {"type": "says", "phrases": []}}]),
        ("criteria", [{"name": "A", "rule": {"type": "guess"}}]),
        ("metrics", [{"name": "charm"}]),
        ("metrics", [{"name": "latency", "threshold": 101}]),
        ("extraction_filters", [{"field": "a", "operator": "like", "value": 1}]),
        ("extraction_filters", {"field": "a"}),
    ],
)
def test_a_bad_value_is_a_400_under_its_field(api, workspace, field, value):
    add_cohort(workspace)
    reply = api.post("/qa/cohorts", {"name": "New", field: value})
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert workspace.cohort_set.count() == 1


def test_weights_the_threshold_and_critical_criteria_decide(api, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello", weight=3), says("goodbye")])
    strict = add_cohort(workspace, "Strict", criteria=[says("hello", weight=3), says("goodbye", critical=True)])
    empty = add_cohort(workspace, "Empty", criteria=[])
    add_calls(workspace, a_call())
    settle()

    def grade(of):
        sheet = api.get(f"/qa/results/{result_of(of).pk}").json()
        return sheet["score"], sheet["weighted_score"], sheet["passed"]

    assert [grade(each) for each in (cohort, strict, empty)] == [(50, 75, True), (50, 75, False), (None, None, None)]
    for threshold, passed in ((75, True), (75.1, False)):
        api.patch(f"/qa/cohorts/{cohort.pk}", {"pass_threshold": threshold})
        assert grade(cohort)[2] is passed


def test_the_overview_accounts_for_every_call_by_its_own_day(api, workspace):
    cohort = add_cohort(workspace)
    late_evening = {"started_at": "2026-03-02T23:30:00Z"}
    add_calls(workspace, a_call(1, **late_evening), a_call(2, "Yes?", **late_evening), a_call(3, duration_seconds=1))
    settle()
    add_calls(workspace, a_call(4))
    url = f"/qa/cohorts/{cohort.pk}/overview"
    overview = api.get(f"{url}?tz=Asia/Tokyo").json()
    assert overview["counts"] == {"scored": 2, "provisional": 0, "pending": 1, "error": 0, "skipped": {"too_short": 1}}
    assert (overview["pass_rate"], [day["date"] for day in overview["trend"]]) == (50, ["2026-03-03"])
    assert api.get(f"{url}?tz=Mars/Base").status_code == 400


def test_run_now_reports_what_is_still_waiting(api, workspace, monkeypatch):
    monkeypatch.setattr("scoring.pipeline.run_now.WAIT_SECONDS", 0)
    add_calls(workspace, a_call(1), a_call(2), a_call(3, voicemail=True))
    url = f"/qa/cohorts/{add_cohort(workspace).pk}/run"
    assert api.post(url).json() == {"scored": 0, "queued": 2, "over_spend_limit": 0}
    settle()
    assert api.post(url).json() == {"scored": 0, "queued": 0, "over_spend_limit": 0}


def test_deleting_a_cohort_frees_its_name_and_erases_no_charge(api, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    sheet = f"/qa/results/{result_of(cohort).pk}"
    assert api.delete(f"/qa/cohorts/{cohort.pk}").status_code == 204
    assert api.get(sheet).status_code == 404
    assert api.post("/qa/cohorts", {"name": cohort.name, "enabled": False}).status_code == 201
    while deletion.purge_some():
        pass
    assert not Result.objects.exists() and UsageEntry.objects.count() == 1


def test_a_period_to_rescore_cannot_end_before_it_starts(api, workspace):
    days = {"start_date": "2026-03-09", "end_date": "2026-03-02", "apply": True}
    reply = api.post(f"/qa/cohorts/{add_cohort(workspace).pk}/rescore", days, format="json")
    assert (reply.status_code, list(reply.json())) == (400, ["end_date"])
