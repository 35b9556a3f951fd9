"""Paying once, paying less, and every bill having an end."""

from collections import Counter
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from billing.ledger import set_spend_limit
from billing.models import Plan
from cohorts.calls.models import Call
from scoring.judge.llm import parts
from scoring.models import Result, Skip
from scoring.pipeline import rescores
from scoring.pipeline.claims import claim
from scoring.pipeline.completion import hand_back
from scoring.pipeline.models import Job, JudgeHealth, Priority
from scoring.pipeline.retries import BAD_TRIES, GIVEN_UP
from scoring.pipeline.run_now import start_run
from scoring.pipeline.shares import Load
from scoring.pipeline.work import ask
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, settle
from tests.fake_llm import Behaviour

POLITE, BRIEF = {"name": "Polite"}, {"name": "Brief"}
LONG_AGO = "2026-03-02T09:00:00Z"
PROSE = Behaviour(content="It went well.")


@pytest.fixture
def cohort(workspace, llm):
    return add_cohort(workspace, criteria=[POLITE])


def retries_fall_due(times=1):
    for _ in range(times):
        Job.objects.exclude(due_at=None).update(due_at=timezone.now())
        rescores.sweep()
        settle()


def tiers(llm):
    return [request.body.get("service_tier") for request in llm.requests]


def test_cohorts_that_ask_the_same_share_one_request(workspace, cohort, llm):
    add_cohort(workspace, "Twin", criteria=[POLITE | {"weight": 3}], pass_threshold=90)
    add_cohort(workspace, "Other", criteria=[BRIEF])
    add_calls(workspace, a_call())
    settle()
    add_cohort(workspace, "Late twin", criteria=[POLITE])
    settle()
    assert (len(llm.requests), Result.objects.scored().count()) == (2, 4)


def test_a_twin_waits_for_another_workers_request(workspace, cohort, llm):
    add_cohort(workspace, "Twin", criteria=[POLITE])
    add_calls(workspace, a_call())
    assert (len(claim(1)), claim(1)) == (1, [])


def test_only_the_part_that_failed_is_bought_again(workspace, cohort, llm, monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 200)
    llm.script.extend([Behaviour(), Behaviour(), Behaviour(status=500)])
    add_calls(workspace, a_call(turns=[{"role": role, "text": "word " * 25} for role in ("agent", "caller", "agent")]))
    settle()
    retries_fall_due()
    assert result_of(cohort).status == "scored"
    assert sorted(Counter(request.texts[-1] for request in llm.requests).values()) == [1, 1, 2]


def test_a_stopping_worker_records_its_requests_and_passes_the_replies_on(workspace, cohort, llm, api):
    add_calls(workspace, a_call())
    batch = claim(1)
    ask(*batch)
    hand_back(batch)
    settle()
    assert (
        result_of(cohort).status == "scored"
        and len(llm.requests) == api.get("/qa/usage").json()["llm"]["requests"] == 1
    )


def test_backfills_use_the_flex_tier_and_live_calls_do_not(workspace, cohort, llm, settings):
    for call in (a_call("old", started_at=LONG_AGO), a_call("live")):
        add_calls(workspace, call)
        settle()
    settings.JUDGE_FLEX = False
    add_calls(workspace, a_call("older", started_at=LONG_AGO))
    settle()
    assert tiers(llm) == ["flex", None, None]


@pytest.mark.parametrize(
    "refusal",
    [
        Behaviour(status=429, message="Resource unavailable", headers={"Retry-After": 30}),
        Behaviour(status=408),
        Behaviour(status=400, message="Invalid service_tier"),
    ],
)
def test_without_flex_the_standard_tier_answers_and_nothing_cools(workspace, cohort, llm, refusal):
    llm.quirk = lambda request: "service_tier" in request and refusal
    for number in range(2):
        add_calls(workspace, a_call(number, started_at=LONG_AGO))
        settle()
    assert (tiers(llm), Result.objects.scored().count()) == (["flex", None, None], 2)
    assert JudgeHealth.objects.values_list("failures", "cooling_until").get() == (0, None)


def test_a_live_call_takes_the_slot_of_a_lingering_flex_request(workspace, cohort):
    add_calls(workspace, a_call("old", started_at=LONG_AGO), a_call("live"))
    two = Counter({workspace.pk: 2})
    assert claim(0, Load(held=two, asking=two)) is None
    assert [work.job.priority for work in claim(0, Load(held=two, asking=two, lingering=two))] == [Priority.LIVE]


def test_usage_counts_every_request_whatever_its_fate(workspace, cohort, llm, api, pages):
    cached = Behaviour(usage={"prompt_tokens_details": {"cached_tokens": 300}})
    llm.script.extend([Behaviour(status=500), Behaviour(status=400, message="flagged"), PROSE, cached])
    add_calls(workspace, a_call())
    settle()
    retries_fall_due(2)
    paid = sum(request.tokens for request in llm.requests[2:])
    expected = {"requests": 4, "prompt_tokens": paid, "cached_tokens": 300, "completion_tokens": 100}
    assert api.get("/qa/usage").json()["llm"] == expected
    lines = api.get(f"/qa/usage/months/{timezone.now():%Y-%m}").json()["llm"]
    assert {line["fate"] for line in lines} == {"unanswered", "refused", "unusable", "answered"}
    assert "Unusable reply" in pages.get(reverse("usage", args=[workspace.slug])).text


@pytest.mark.parametrize("revival", [start_run, lambda cohort: change_cohort(cohort, criteria=[BRIEF])])
def test_retries_end_with_a_visible_error_until_someone_acts(workspace, cohort, llm, revival):
    llm.usual = Behaviour(refusal="No.")
    add_calls(workspace, a_call())
    retries_fall_due(BAD_TRIES + 3)
    assert len(llm.requests) == BAD_TRIES and result_of(cohort).error.endswith(GIVEN_UP)
    llm.usual = Behaviour()
    revival(cohort)
    retries_fall_due()
    assert (result_of(cohort).status, result_of(cohort).error) == ("scored", "")


def test_an_outage_is_retried_for_a_week(workspace, cohort, llm):
    llm.usual = Behaviour(status=500)
    add_calls(workspace, a_call())
    retries_fall_due(BAD_TRIES + 1)
    assert Job.objects.get().due_at
    Job.objects.update(failing_since=timezone.now() - timedelta(days=7))
    retries_fall_due()
    assert Job.objects.get().due_at is None


def test_calls_in_flight_count_against_the_spend_limit(workspace, cohort, llm):
    Plan.objects.create(workspace=workspace, free_minutes=3)
    set_spend_limit(workspace=workspace, limit=0, actor="Test")
    add_calls(workspace, *map(a_call, range(8)))
    assert [len(claim(2)) for _ in range(4)] == [2, 1, 0, 0]
    assert Skip.objects.filter(reason="spend_limit").count() == 5


def test_free_rescoring_on_the_operators_key_has_a_monthly_bound(workspace, cohort, llm, api, settings):
    settings.FREE_REQUESTS = 1
    add_calls(workspace, a_call("one"), a_call("two"))
    settle()
    for name in "ABCD":
        change_cohort(cohort, criteria=[{"name": name}])
        retries_fall_due()
    assert len(llm.requests) == 2 + 5
    assert api.get("/qa/usage").json()["free_requests"] == {"limit": 5, "remaining": 0}
    assert result_of(cohort, "one").status == "scored" and "are used up" in result_of(cohort, "one").error
    add_calls(workspace, a_call("new"))
    settle()
    assert result_of(cohort, "new").status == "scored"


def test_deleting_scored_calls_does_not_reopen_the_weekly_maximum(workspace, api):
    capped = add_cohort(workspace, weekly_max=2)
    add_calls(workspace, *(a_call(number, started_at=LONG_AGO) for number in range(4)))
    settle()
    for result in Result.objects.all():
        api.delete(f"/qa/calls/{result.call_id}")
    add_calls(workspace, a_call("late", started_at=LONG_AGO), a_call("this week"))
    start_run(capped)
    settle()
    assert [result.call.external_id for result in Result.objects.all()] == ["this week"]


def test_an_update_with_no_status_does_not_end_a_live_call(workspace, api):
    add_cohort(workspace)
    statuses = []
    for update in ({"status": "ongoing", "duration_seconds": 20}, {}, {"status": "ended"}, {"agent_version": "2"}):
        api.post("/qa/calls", [a_call(**update)], format="json")
        settle()
        statuses.append((Call.objects.get().status, api.get("/qa/usage").json()["minutes_this_month"]))
    assert statuses == [("ongoing", 0), ("ongoing", 0), ("ended", 1), ("ended", 1)]
    assert Call.objects.get().agent_version == "2"
