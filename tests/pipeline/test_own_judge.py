import pytest
from django.db import connection
from django.urls import reverse

from qaproject.workspaces.models import Activity, Notice
from scoring.pipeline.claims import claim
from scoring.pipeline.models import Job, JudgeHealth, WorkspaceJudge
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, settle
from tests.fake_llm import Behaviour, FakeLLM


@pytest.fixture
def own(settings, llm):
    """A second loopback server beside the operator's."""
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with FakeLLM() as server:
        yield server


@pytest.fixture
def send(pages, workspace, own):
    def post(route="judge-settings", **fields):
        given = {"provider": "compatible", "base_url": own.url, "model": "own-model", "api_key": "own-key"}
        return pages.post(reverse(route, args=[workspace.slug]), given | fields)

    return post


def judge_a_call(workspace, **fields):
    workspace.refresh_from_db()
    cohort = add_cohort(workspace, **fields)
    add_calls(workspace, a_call())
    settle()
    return result_of(cohort)


def test_the_own_judge_scores_with_its_key_and_the_cohorts_model(send, workspace, own, llm):
    send()
    result = judge_a_call(workspace, judge_model="larger-model")
    assert (result.status, result.judge, result.model) == ("scored", "llm", "larger-model")
    assert [request.headers["authorization"] for request in own.requests] == ["Bearer own-key"]
    assert llm.requests == []


def test_nothing_of_the_operators_reaches_a_judge_that_has_no_key(send, workspace, own, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "operator-secret")
    send("judge-test", api_key="")
    send(api_key="")
    judge_a_call(workspace)
    assert len(own.requests) == 2
    assert "operator" not in repr([request.headers for request in own.requests])


@pytest.mark.parametrize("status", [401, 500, 307])
def test_a_failing_judge_never_falls_back_to_another_host(send, workspace, own, llm, status):
    own.usual = Behaviour(status=status, headers={"Location": f"{llm.url}/chat/completions"})
    send()
    result = judge_a_call(workspace)
    assert (result.status, result.judge) == ("provisional", "offline")
    assert own.requests and llm.requests == []


@pytest.mark.parametrize("route", ["judge-settings", "judge-test"])
def test_a_stored_key_is_not_sent_to_a_changed_address(send, own, route):
    send()
    with FakeLLM() as elsewhere:
        assert "Enter the key again" in send(route, base_url=elsewhere.url, api_key="").text
    assert elsewhere.requests == []
    assert WorkspaceJudge.objects.get().base_url == own.url


def test_the_key_is_kept_encrypted_and_never_shown(send, pages, workspace):
    send()
    send(model="next-model", api_key="")
    assert WorkspaceJudge.objects.values_list("model", "api_key").get() == ("next-model", "own-key")
    with connection.cursor() as cursor:
        cursor.execute("SELECT api_key FROM scoring_workspacejudge")
        stored = cursor.fetchone()[0]
    shown = pages.get(reverse("judge-settings", args=[workspace.slug])).text + send(model="").text
    assert "own-key" not in stored + shown + repr(list(Activity.objects.values_list("action")))


def test_the_test_button_saves_nothing_and_names_the_fault(send, own):
    assert "own-model judged a sample call" in send("judge-test").text
    own.usual = Behaviour(content="Looks fine to me.")
    assert "does not follow the requested format" in send("judge-test").text
    assert not WorkspaceJudge.objects.exists()


def test_a_paused_judge_shows_its_cause_and_resumes_after_a_good_test(send, pages, workspace, own):
    send()
    own.script.append(Behaviour(status=401))
    judge_a_call(workspace)
    page = pages.get(reverse("judge-settings", args=[workspace.slug])).text
    assert "Paused" in page and "rejected the API key" in page
    send("judge-test", api_key="")
    assert not JudgeHealth.objects.get().paused
    send(api_key="new-key")
    assert not Notice.objects.exists()


def test_the_test_is_of_real_size_and_says_what_was_adapted(send, own):
    own.quirk = lambda request: "store" in request and Behaviour(status=400, message='Unknown name "store"')
    assert "it does not take store=false" in send("judge-test").text
    own.usual = Behaviour(usage={"prompt_tokens": 2048})
    assert "read only 2,048 tokens" in send("judge-test").text


def test_saving_a_judge_wakes_provisional_results(send, workspace, own, llm):
    llm.usual = Behaviour(status=401)
    result = judge_a_call(workspace)
    Job.objects.update(due_at=None)
    send()
    settle()
    result.refresh_from_db()
    assert (result.status, result.model) == ("scored", "own-model")


def test_the_workspace_sets_the_effort_and_how_many_requests_all_workers_make(send, workspace, own):
    send(reasoning_effort="low", concurrency=2, timeout_seconds=600)
    judge_a_call(workspace)
    assert own.requests[0].body["reasoning_effort"] == "low"
    add_calls(workspace, *map(a_call, range(5)))
    assert [work.llm.server.timeout for work in claim(10)] == [600, 600]
    assert claim(10) is None


def test_removing_the_judge_returns_to_the_operators(send, workspace, own, llm):
    send()
    send("judge-remove")
    assert judge_a_call(workspace).judge == "llm"
    assert (len(own.requests), len(llm.requests)) == (0, 1)


@pytest.mark.parametrize(
    ("provider", "given", "stored"),
    [
        ("openai", "https://left-over.example", "https://api.openai.com/v1"),
        ("azure", "https://openai.example/", "https://openai.example/openai/v1"),
        ("azure", "https://a.example/openai/deployments/d/chat?api-version=1", "https://a.example/openai/v1"),
        ("compatible", "https://llm.example/v1/chat/completions", "https://llm.example/v1"),
    ],
)
def test_a_pasted_address_becomes_the_apis(send, provider, given, stored):
    send(provider=provider, base_url=given)
    assert WorkspaceJudge.objects.get().base_url == stored


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"base_url": "https://10.0.0.5/v1"}, "private address"),
        ({"base_url": "https://me:password@llm.example/v1"}, "Leave out any user name"),
        ({"base_url": ""}, "required"),
        ({"api_key": "k\u00e9y"}, "Copy it again"),
        ({"provider": "openai", "api_key": ""}, "API key."),
    ],
)
def test_bad_settings_are_refused_with_their_cause(send, fields, cause):
    assert cause in send(**fields).text
    assert not WorkspaceJudge.objects.exists()


def test_only_an_admin_sees_the_judge(teammate, workspace):
    assert signed_in(teammate).get(reverse("judge-settings", args=[workspace.slug])).status_code == 403
