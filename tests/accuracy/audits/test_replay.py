from django.urls import reverse

from billing.models import UsageEntry
from scoring.accuracy.drafts import pages as drafts
from scoring.accuracy.drafts import replay
from scoring.models import Evaluation, WorkspaceJudge
from tests.clients import signed_in
from tests.cohorts.admin.forms import change_url, filled
from tests.factories import add_cohort
from tests.fake_llm import Behaviour
from tests.html import words


def replayed(pages, cohort, **changes):
    url = reverse("draft-replay", args=[cohort.workspace.slug, cohort.pk])
    return pages.post(url, filled(pages, change_url(cohort), **changes))


def test_a_better_draft_raises_agreement_and_nothing_is_stored(pages, labelled):
    response = replayed(pages, labelled, criteria__0__rule_type="never_says", criteria__0__phrases="bye")
    found = response.context["replay"]
    assert (found.overall.before.share, found.overall.after.share, found.overall.clear) == (0.8, 1, True)
    assert (len(found.fixed), found.broken, found.criteria[0][1].after.kappa) == (6, [], 1)
    assert "Agreement with reviewers rose Of" in words(response)
    assert (Evaluation.objects.count(), UsageEntry.objects.count(), labelled.versions.count()) == (30, 30, 1)


def test_the_drafts_threshold_applies_to_the_draft_alone(pages, labelled):
    found = replayed(pages, labelled, pass_threshold=0).context["replay"].overall
    assert (found.before.false_alarms, found.after.misses, found.fixed, found.broken, found.change) == (6, 6, 6, 6, 0)


def test_another_model_is_asked_and_its_failures_are_no_grades(pages, workspace, labelled, llm, settings, monkeypatch):
    monkeypatch.setattr(replay, "MOST_BY_LLM", 5)
    monkeypatch.setattr(drafts, "REPLAYS_PER_HOUR", 2)
    draft = {"step_review_enabled": "on", "judge_model": "other-model"}
    assert "The model you named was not used" in replayed(pages, labelled, **draft).text

    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    WorkspaceJudge.objects.create(workspace=workspace, provider="compatible", base_url=llm.url, model="m", api_key="k")
    llm.script.append(Behaviour(status=500))
    found = replayed(pages, labelled, **draft).context["replay"]
    assert [request.body["model"] for request in llm.requests[5:]] == ["other-model"] * 5
    assert (len(found.errors), found.overall.before.labels, found.not_replayed) == (1, 4, 25)
    assert "Wait 60 min" in replayed(pages, labelled, **draft).text and len(llm.requests) == 10


def test_a_replay_needs_labels_and_an_admin_of_the_workspace(pages, workspace, teammate, other_workspace):
    cohort = add_cohort(workspace)
    assert "no labelled call" in replayed(pages, cohort).text
    assert signed_in(teammate).post(reverse("draft-replay", args=[workspace.slug, cohort.pk])).status_code == 403
    assert pages.post(reverse("draft-replay", args=[workspace.slug, add_cohort(other_workspace).pk])).status_code == 404
