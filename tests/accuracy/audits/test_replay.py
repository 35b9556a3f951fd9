from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from billing.models import UsageEntry
from scoring.accuracy.replays import start, work
from scoring.accuracy.replays.models import Replay
from scoring.models import Evaluation
from scoring.pipeline.models import WorkspaceJudge
from tests.clients import signed_in
from tests.cohorts.admin.forms import change_url, filled
from tests.factories import add_cohort
from tests.fake_llm import Behaviour
from tests.html import url_of, words


def started(pages, cohort, **changes):
    return pages.post(url_of("draft-replay", cohort), filled(pages, change_url(cohort), **changes))


def finished(pages):
    while work.replay_some():
        pass
    return pages.get(url_of("replay", Replay.objects.get()))


def test_a_better_draft_raises_agreement_in_the_background_and_changes_nothing(pages, labelled):
    assert "0 of 30" in words(started(pages, labelled, criteria__0__rule_type="never_says", criteria__0__phrases="bye"))
    work.replay_some()
    assert "16 of 30" in words(pages.get(url_of("replay", Replay.objects.get())))

    response = finished(pages)

    found = response.context["report"]
    whole, criterion = found.lines
    assert (whole.before.agreement, whole.after.agreement, found.outcome) == (80, 100, "better")
    assert (len(found.fixed), found.broken, criterion.after.kappa) == (6, [], 1)
    assert "Agreement with reviewers rose Of" in words(response)
    assert (Evaluation.objects.count(), UsageEntry.objects.count(), labelled.versions.count()) == (30, 30, 1)
    Replay.objects.update(created_at=timezone.now() - timedelta(days=2))
    work.forget_old_drafts()
    assert not Replay.objects.exists()


def test_the_drafts_threshold_applies_to_the_draft_alone(pages, labelled):
    started(pages, labelled, pass_threshold=0)
    whole = finished(pages).context["report"].lines[0]
    assert (whole.before.false_alarms, whole.after.misses, whole.fixed, whole.broken) == (6, 6, 6, 6)


def test_another_model_is_asked_and_its_failures_are_no_grades(pages, workspace, labelled, llm, settings, monkeypatch):
    monkeypatch.setattr(start, "MOST_BY_LLM", 5)
    monkeypatch.setattr(start, "LLM_REPLAYS_PER_HOUR", 2)
    draft = {"step_review_enabled": "on", "judge_model": "other-model"}
    assert "The model you named was not used" in started(pages, labelled, **draft).text and not llm.requests

    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    WorkspaceJudge.objects.create(workspace=workspace, provider="compatible", base_url=llm.url, model="m", api_key="k")
    llm.script.extend([Behaviour(status=500), Behaviour(refusal="No.")])
    started(pages, labelled, **draft)
    assert "4 of 5 It will try again" in words(finished(pages))
    Replay.objects.update(due_at=timezone.now())
    found = finished(pages).context["report"]
    assert [request.body["model"] for request in llm.requests] == ["other-model"] * 6
    assert (len(found.unusable), found.lines[0].labels, found.older_calls) == (1, 4, 25)
    assert "Wait 60 min" in started(pages, labelled, **draft).text and Replay.objects.get().due_at is None


def test_a_replay_that_cannot_go_on_shows_no_figures(pages, labelled, llm):
    llm.usual = Behaviour(status=401)
    started(pages, labelled, step_review_enabled="on")
    response = finished(pages)
    assert "stopped after 0 of 30 calls" in words(response) and not response.context["report"].lines


def test_a_replay_needs_labels_and_an_admin_of_the_workspace(pages, workspace, teammate, other_workspace):
    cohort = add_cohort(workspace)
    assert "no labelled call" in started(pages, cohort).text
    assert signed_in(teammate).post(reverse("draft-replay", args=[workspace.slug, cohort.pk])).status_code == 403
    assert pages.post(reverse("draft-replay", args=[workspace.slug, add_cohort(other_workspace).pk])).status_code == 404
