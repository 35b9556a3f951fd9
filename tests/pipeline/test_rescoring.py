from datetime import timedelta

from django.utils import timezone

from billing.models import UsageEntry
from scoring.pipeline import rescores
from scoring.pipeline.models import Job, Priority
from scoring.results.periods import ALL_HISTORY
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle

BOOKED = {"name": "Booked", "rule": {"type": "extracted", "field": "booked", "operator": "eq", "value": True}}


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def test_the_sweep_rescores_outdated_results_within_the_window(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("recent", started_at=days_ago(6)), a_call("old", started_at=days_ago(8)))
    settle()
    change_cohort(cohort, criteria=[says("goodbye")])
    for _ in range(2):
        rescores.sweep()
    assert Job.objects.get().priority == Priority.RESCORE
    settle()
    recent, old = result_of(cohort, "recent"), result_of(cohort, "old")
    assert (recent.rubric_version, recent.passed, recent.evaluations.count()) == (2, False, 2)
    assert (old.rubric_version, old.passed) == (1, True)
    rescores.sweep()
    assert not Job.objects.exists()


def test_rescoring_counts_first_keeps_reviewers_work_and_is_free(workspace, api):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call(started_at=days_ago(90)))
    settle()
    sheet = f"/qa/results/{result_of(cohort).pk}"
    api.patch(sheet, {"override": "pass"})
    api.put(f"{sheet}/wer-corrections", {"corrections": [{"turn": 1, "text": "When do you close?"}]})
    settle()
    change_cohort(cohort, criteria=[says("goodbye")], metrics=[{"name": "word_error_rate"}])
    assert api.post(f"/qa/cohorts/{cohort.pk}/rescore", {}).json() == {"results": 1, "applied": False}
    assert not Job.objects.exists()
    api.post(f"/qa/cohorts/{cohort.pk}/rescore", {"apply": True})
    settle()
    after = api.get(sheet).json()
    assert (after["rubric_version"], after["ai_passed"], after["passed"]) == (2, False, True)
    assert after["metrics"][0]["value"] == 0.25 and UsageEntry.objects.count() == 1


def test_a_long_period_is_queued_in_chunks_and_none_is_missed(workspace, monkeypatch):
    monkeypatch.setattr("scoring.pipeline.queue.CHUNK", 3)
    cohort, times = add_cohort(workspace), [days_ago(days) for days in range(1, 7)]
    add_calls(workspace, *(a_call(index, started_at=times[index // 2]) for index in range(12)))
    settle()
    assert rescores.rescore(cohort=cohort, period=ALL_HISTORY, actor="Test") == 12
    assert Job.objects.count() == 4
    while rescores.queue_some():
        pass
    assert Job.objects.count() == 12


def test_only_a_change_to_the_rubric_publishes_a_version(workspace):
    cohort = add_cohort(workspace)
    assert change_cohort(cohort, criteria=[says("hello")], pass_threshold=90, sample_rate=50).rubric_version == 1
    assert change_cohort(cohort, criteria=[says("hello", weight=2)]).rubric_version == 2
    assert change_cohort(cohort, step_prompt="Tag every upsell.").rubric_version == 3


def test_a_late_fact_updates_verdict_and_matching_with_no_request(workspace, api, llm):
    everyone = add_cohort(workspace, criteria=[BOOKED, {"name": "Polite"}])
    bookers = add_cohort(workspace, "Bookers", extraction_filters=[{"field": "booked", "operator": "exists"}])
    (call,) = add_calls(workspace, a_call())
    settle()
    reply = api.patch(f"/qa/calls/{call.pk}", {"extracted": {"booked": True}}).json()
    assert reply["annotations"][str(bookers.pk)] == {"pending": True}
    result = result_of(everyone)
    assert (result.judgement.criteria[0].verdict, result.judge, len(llm.requests)) == ("pass", "llm", 1)


def test_rescoring_an_unchanged_request_reuses_the_reply(workspace, api, llm):
    cohort = add_cohort(workspace, criteria=[{"name": "Polite"}])
    add_calls(workspace, a_call())
    settle()
    change_cohort(cohort, criteria=[{"name": "Polite", "weight": 3}])
    rescores.sweep()
    settle()
    assert (result_of(cohort).rubric_version, result_of(cohort).judge, len(llm.requests)) == (2, "llm", 1)


def test_offline_results_can_be_judged_again_once_there_is_a_key(workspace, api, request):
    cohort = add_cohort(workspace, criteria=[{"name": "Polite"}])
    add_calls(workspace, a_call())
    settle()
    request.getfixturevalue("llm")
    api.post(f"/qa/cohorts/{cohort.pk}/rescore", {"apply": True})
    settle()
    assert result_of(cohort).judge == "llm" and UsageEntry.objects.count() == 1
