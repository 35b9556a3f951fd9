from datetime import timedelta
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from billing.ledger import set_spend_limit
from cohorts.calls.models import Call
from scoring.models import Evaluation, Result
from scoring.notifications.alerts.models import Alert
from scoring.pipeline.models import Job
from scoring.pipeline.run_now import start_run
from tests.factories import change_cohort, says, settle
from tests.fake_llm import Behaviour
from tests.notifications.alerts.steps import BAD, GOOD, WEAK, arrive, score, sweep, sweep_for_a_while

SILENCE = [
    {"role": "caller", "text": "Hi", "start": 0, "end": 1},
    {"role": "agent", "text": GOOD, "start": 40, "end": 41},
]
RULES = [
    ({"metric": "qa_score_average"}, 62.5, 4),
    ({"metric": "qa_failure_count"}, 2, 2),
    ({"metric": "qa_failure_rate"}, 50, 2),
    ({"metric": "criterion_failure_count", "criterion": "hello"}, 1, 1),
    ({"metric": "criterion_failure_rate", "criterion": "help"}, 50, 2),
    ({"metric": "tag_count", "tag": "DEAD_AIR"}, 1, 1),
    ({"metric": "tag_rate", "tag": "DEAD_AIR"}, 25, 1),
    ({"metric": "critical_failure"}, 1, 1),
]


def hours_ago(hours):
    return timezone.now() - timedelta(hours=hours)


def test_each_metric_measures_its_window_and_links_to_its_calls(api, pages, workspace, cohort, receiver, add_alert):
    for rule, _, _ in RULES:
        add_alert(threshold=1, **rule)
    score(workspace, GOOD, WEAK, BAD)
    score(workspace, GOOD, turns=SILENCE)
    score(workspace, BAD, minutes_ago=61)
    score(workspace, BAD, minutes_ago=-30)
    sweep()
    sent = {hook.body["data"]["metric"]: hook.body["data"] for hook in receiver.hooks}
    for rule, value, linked in RULES:
        data = sent[rule["metric"]]
        link = urlsplit(data["url"])
        assert (data["value"], data["calls"], link.path) == (value, 4, f"/w/clinic/cohorts/{cohort.pk}/calls/")
        assert len(api.get(f"/qa/cohorts/{cohort.pk}/results?{link.query}").json()["results"]) == linked
    assert pages.get(f"{link.path}?{link.query}").status_code == 200


def test_each_comparator_treats_the_threshold_itself_as_its_name_says(workspace, receiver, add_alert):
    for comparator in ("gt", "ge", "lt", "le"):
        add_alert(metric="qa_score_average", comparator=comparator, threshold=50)
    score(workspace, WEAK)
    sweep()
    assert sorted(hook.body["data"]["comparator"] for hook in receiver.hooks) == ["ge", "le"]


def test_rates_are_weighted_as_on_the_overview(api, workspace, cohort, receiver, add_alert):
    add_alert(metric="qa_failure_rate")
    score(workspace, GOOD, BAD)
    Result.objects.filter(weighted_score=100).update(chance=0.25)
    sweep()
    pass_rate = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()["pass_rate"]
    assert receiver.hooks[0].body["data"]["value"] == 100 - pass_rate == 20


@pytest.mark.parametrize("metric", ["qa_failure_count", "qa_failure_rate"])
def test_too_few_calls_fire_nothing(workspace, receiver, add_alert, metric):
    add_alert(metric=metric, min_calls=3)
    score(workspace, BAD, BAD)
    sweep()
    assert receiver.hooks == []
    score(workspace, GOOD)
    sweep()
    assert receiver.events == ["alert.triggered"]


def test_no_calls_is_not_a_score_of_zero(receiver, add_alert):
    add_alert(metric="qa_score_average", comparator="lt", threshold=70, min_calls=0)
    sweep()
    assert receiver.hooks == []


def test_an_override_wins(workspace, receiver, add_alert):
    add_alert(), add_alert(metric="critical_failure")
    score(workspace, BAD, BAD)
    Result.objects.update(override="pass")
    sweep()
    assert receiver.hooks == []


def test_provisional_results_fire_only_the_alert_on_scoring(workspace, cohort, receiver, add_alert, llm):
    change_cohort(cohort, criteria=[says("hello", critical=True), {"name": "Kind", "description": "Is kind"}])
    add_alert(), add_alert(metric="critical_failure"), add_alert(metric="not_scoring")
    llm.usual = Behaviour(status=500)
    score(workspace, BAD, BAD)
    assert list(Result.objects.values_list("status", flat=True)) == ["provisional"] * 2
    Job.objects.update(queued_at=hours_ago(2))
    sweep()
    assert [hook.body["data"]["metric"] for hook in receiver.hooks] == ["not_scoring"]


def test_silence_counts_the_cohorts_agents_by_call_time(workspace, cohort, receiver, add_alert):
    change_cohort(cohort, agents=["desk"])
    add_alert(metric="no_calls")
    sweep()
    assert receiver.hooks == []
    Alert.objects.update(watching_since=hours_ago(2))
    arrive(workspace, GOOD, agent="sales")
    arrive(workspace, GOOD, minutes_ago=600)
    sweep()
    assert receiver.events == ["alert.triggered"]
    arrive(workspace, GOOD, duration_seconds=2)
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered", "alert.resolved"]


def test_a_fresh_call_or_an_old_backfill_is_no_stall(workspace, receiver, add_alert):
    add_alert(metric="not_scoring")
    arrive(workspace, GOOD, minutes_ago=10_000)
    Job.objects.update(queued_at=hours_ago(2))
    arrive(workspace, GOOD)
    sweep()
    assert receiver.hooks == []


def test_the_spend_limit_is_a_stall_until_scoring_resumes(settings, workspace, cohort, receiver, add_alert):
    settings.FREE_MINUTES = Decimal(0)
    set_spend_limit(workspace=workspace, limit=Decimal(0), actor="Test")
    add_alert(metric="not_scoring")
    score(workspace, GOOD)
    Call.objects.update(received_at=hours_ago(2))
    sweep_for_a_while()
    assert "spend limit" in receiver.hooks[0].body["data"]["summary"]
    set_spend_limit(workspace=workspace, limit=None, actor="Test")
    start_run(cohort)
    settle()
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered", "alert.resolved"]


def test_a_worse_release_is_one_incident_until_a_good_one_replaces_it(workspace, cohort, receiver, add_alert):
    add_alert(metric="worse_release"), add_alert(metric="worse_release", window_minutes=10)
    score(workspace, *[GOOD] * 40, agent_version="1", minutes_ago=50)
    score(workspace, *[BAD] * 40, agent_version="2", minutes_ago=30)
    sweep_for_a_while()
    [hook] = receiver.hooks
    assert "desk got worse" in hook.body["data"]["summary"]
    assert hook.body["data"]["url"].endswith(f"{cohort.pk}/releases/")
    score(workspace, *[GOOD] * 40, agent_version="3")
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered", "alert.resolved"]


def test_a_critical_metric_or_tag_can_be_watched(api, workspace, cohort, receiver, add_alert):
    change_cohort(cohort, criteria=[says("hello")], critical_tags=[])
    refused = api.post("/qa/alerts", {"name": "Watch", "cohort": str(cohort.pk), "metric": "critical_failure"})
    assert "no critical criterion, metric or tag" in refused.text
    change_cohort(cohort, critical_tags=["SAID_NOT_DONE"], step_review_enabled=False)
    add_alert(metric="critical_failure"), add_alert(metric="tag_count", tag="SAID_NOT_DONE")
    change_cohort(cohort, critical_tags=[], metrics=[{"name": "transfer_success", "critical": True}])
    score(workspace, GOOD, transfers=[{"succeeded": False}])
    sweep()
    assert [hook.body["data"]["summary"] for hook in receiver.hooks] == [
        "1 call had a critical failure in the last hour."
    ]


def test_a_critical_failure_that_is_scored_late_fires_once_and_an_older_import_does_not(workspace, receiver, add_alert):
    add_alert(metric="critical_failure")
    Alert.objects.update(watching_since=hours_ago(5))
    score(workspace, BAD, minutes_ago=6 * 60)
    sweep()
    assert receiver.hooks == []
    score(workspace, BAD, minutes_ago=3 * 60)
    sweep()
    assert receiver.hooks[0].body["data"]["value"] == 1
    # What is left is as after a re-score: judged long ago, and again just now.
    Evaluation.objects.update(created_at=hours_ago(2))
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered", "alert.resolved"]
