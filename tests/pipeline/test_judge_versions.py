from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from scoring.judge.llm import prompt
from scoring.pipeline import judges
from scoring.pipeline.servers import LlmServer
from tests.factories import a_call, add_calls, add_cohort, settle


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace)


def score_release(workspace, version, days_ago, agent_says):
    when = (timezone.now() - timedelta(days=days_ago)).isoformat()
    add_calls(
        workspace, *(a_call(f"{version}-{n}", agent_says, agent_version=version, started_at=when) for n in range(60))
    )
    settle()


def test_a_version_follows_the_model_and_the_prompt_but_not_the_key(monkeypatch):
    def version(model="m", key="k"):
        return judges.LlmJudge(LlmServer("https://llm.example", key, model)).version

    before = version()
    assert version(key="other") == before != version(model="other")
    monkeypatch.setattr(prompt, "GUIDANCE", "Be strict.")
    assert version() != before


def test_a_new_judge_does_not_look_like_a_change_in_the_agent(api, pages, workspace, cohort, monkeypatch):
    url = f"/qa/cohorts/{cohort.pk}"
    score_release(workspace, "1", 3, "Hello")
    api.put(f"/qa/audits/{api.post(f'{url}/audits').data['id']}", {"passed": True})
    monkeypatch.setattr(judges, "REVISION", judges.REVISION + 1)
    score_release(workspace, "2", 1, "Yes?")

    compared = api.get(f"{url}/compare", {"baseline": "1", "candidate": "2"}).data
    assert (compared["verdict"], compared["left_out"]) == ("not_enough_data", 60)
    accuracy = api.get(f"{url}/accuracy").data
    assert (accuracy["overall"]["labels"], accuracy["labels_on_earlier_verdicts"]) == (0, 1)
    marks = pages.get(reverse("cohort", args=[workspace.slug, cohort.pk])).context["marks"]
    assert [mark.day for mark in marks if mark.label == "New judge"] == [timezone.localdate() - timedelta(days=1)]
