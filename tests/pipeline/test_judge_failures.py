import pytest
from django.utils import timezone

from billing.models import UsageEntry
from qaproject.workspaces.models import Notice
from scoring.pipeline.claims import claim
from scoring.pipeline.models import Job, JudgeHealth
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, settle
from tests.fake_llm import Behaviour

POLITE = {"name": "Polite", "description": "The agent is polite."}
FAILURES = {
    "HTTP 500": Behaviour(status=500),
    "rate limiting": Behaviour(status=429),
    "refused": Behaviour(refusal="I cannot help with that."),
    "cut off": Behaviour(content='{"criteria": {', finish_reason="length"),
    "requested format": Behaviour(content="The call went well."),
    "does not follow": Behaviour(content="{}"),
    "not a chat completion": Behaviour(body=b"<html>Gateway</html>"),
    "in time": Behaviour(delay=0.5),
    "too long for the model": Behaviour(status=400, error_code="context_length_exceeded"),
    "read only 100 tokens": Behaviour(usage={"prompt_tokens": 100}),
    "content filter": Behaviour(body=b'{"error": {"code": 403, "message": "Your input was flagged"}}'),
    "in any form": Behaviour(status=400),
}


@pytest.fixture
def cohort(workspace, llm):
    return add_cohort(workspace, criteria=[POLITE])


def time_passes():
    Job.objects.update(due_at=timezone.now())
    JudgeHealth.objects.update(cooling_until=None, paused_until=None)


def test_one_request_judges_a_call_and_its_reply_is_kept(workspace, cohort, llm, api):
    (call,) = add_calls(workspace, a_call())
    settle()
    (request,) = llm.requests
    assert request.body["store"] is False and "temperature" not in request.body
    sheet = api.get(f"/qa/results/{result_of(cohort).pk}").json()
    assert (sheet["status"], sheet["judge"]) == ("scored", "llm") and "Sample text" in sheet["raw_response"]
    assert api.get(f"/qa/calls/{call.pk}").json()["usage"]["QAAnalysis"]["prompt_tokens"] == request.tokens


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_is_provisional_and_free_until_the_judge_is_back(workspace, cohort, llm, api, settings, cause):
    settings.JUDGE_TIMEOUT_SECONDS = 0.2 if cause == "in time" else 30
    llm.usual = FAILURES[cause]
    add_calls(workspace, a_call())
    settle()
    result = result_of(cohort)
    assert (result.status, result.judge) == ("provisional", "offline") and cause in result.error
    overview = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()
    assert (overview["calls_analyzed"], overview["average_score"], overview["counts"]["provisional"]) == (0, None, 1)
    assert not UsageEntry.objects.exists()

    settings.JUDGE_TIMEOUT_SECONDS, llm.usual = 30, Behaviour()
    time_passes()
    settle()
    result = result_of(cohort)
    assert (result.status, result.judge, result.error, UsageEntry.objects.count()) == ("scored", "llm", "", 1)


def test_within_its_patience_a_failure_leaves_the_result_pending(workspace, cohort, llm, settings):
    settings.JUDGE_PATIENCE_SECONDS = 120
    llm.script.append(Behaviour(status=503))
    add_calls(workspace, a_call())
    settle()
    assert result_of(cohort).status == "pending" and Job.objects.get().due_at > timezone.now()


def test_retry_after_holds_back_every_call_for_that_judge(workspace, cohort, llm, settings):
    settings.JUDGE_PATIENCE_SECONDS = 120
    llm.script.append(Behaviour(status=429, headers={"Retry-After": 40}))
    add_calls(workspace, a_call())
    settle()
    assert (Job.objects.get().due_at - timezone.now()).total_seconds() > 30
    add_calls(workspace, a_call("later"))
    assert claim(10) is None and len(llm.requests) == 1


@pytest.mark.parametrize(
    "rejection",
    [
        Behaviour(status=401),
        Behaviour(status=429, error_code="insufficient_quota"),
        Behaviour(status=429, error_code="project_spend_limit_exceeded"),
    ],
)
def test_a_rejected_key_pauses_the_judge_and_tells_the_admins_once(workspace, cohort, llm, rejection):
    llm.usual = rejection
    for external_id in ("first", "second"):
        add_calls(workspace, a_call(external_id))
        settle()
    assert len(llm.requests) == 1 and result_of(cohort, "second").status == "provisional"
    assert "is paused" in Notice.objects.get().subject

    llm.usual = Behaviour()
    time_passes()
    settle()
    assert result_of(cohort, "second").status == "scored" and not Notice.objects.exists()


@pytest.mark.parametrize(
    "refusal",
    [
        Behaviour(status=403, message="Input flagged by moderation"),
        Behaviour(status=403, body=b"<html>Blocked by the firewall</html>"),
        Behaviour(status=402, message="This request needs more credits"),
        Behaviour(status=429, message="Request too large for the limit on tokens per minute"),
    ],
)
def test_one_calls_refusal_is_not_blamed_on_the_judge(workspace, cohort, llm, refusal):
    llm.quirk = lambda request: "forbidden" in str(request) and refusal
    add_calls(workspace, a_call("bad", "forbidden"))
    settle()
    add_calls(workspace, a_call("good"))
    settle()
    assert (result_of(cohort, "bad").status, result_of(cohort, "good").status) == ("provisional", "scored")
    assert not Notice.objects.exists()


@pytest.mark.parametrize("status", [402, 403, 404])
def test_a_refusal_that_a_harmless_request_meets_too_pauses_the_judge(workspace, cohort, llm, status):
    llm.usual = Behaviour(status=status)
    add_calls(workspace, a_call())
    settle()
    assert JudgeHealth.objects.get().paused and [len(request.texts[-1]) < 20 for request in llm.requests] == [
        False,
        True,
    ]


def test_a_failed_rescore_keeps_the_last_good_evaluation(workspace, cohort, llm, api):
    add_calls(workspace, a_call())
    settle()
    llm.usual = Behaviour(status=500)
    change_cohort(cohort, criteria=[POLITE, {"name": "Brief"}])
    api.post(f"/qa/cohorts/{cohort.pk}/rescore", {"apply": True})
    settle()
    result = result_of(cohort)
    assert (result.status, result.judge, result.rubric_version) == ("scored", "llm", 1) and "500" in result.error


def test_the_shared_rate_limit_lets_only_a_second_of_requests_through(workspace, cohort, settings):
    settings.JUDGE_REQUESTS_PER_MINUTE = 30
    add_calls(workspace, *map(a_call, range(10)))
    assert len(claim(10)) == 1
    assert not claim(10) and Job.objects.filter(lease=None).count() == 9


def test_a_demo_workspace_never_spends_the_operators_key(workspace, cohort, llm):
    workspace.is_demo = True
    workspace.save()
    add_calls(workspace, a_call())
    settle()
    assert (result_of(cohort).status, result_of(cohort).judge, llm.requests) == ("scored", "offline", [])


def test_a_cohort_of_rules_makes_no_request(workspace, llm):
    cohort = add_cohort(workspace, step_review_enabled=False)
    add_calls(workspace, a_call())
    settle()
    assert result_of(cohort).passed and llm.requests == []
