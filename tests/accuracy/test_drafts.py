from decimal import Decimal

import pytest
from django.urls import reverse

from billing.ledger import seconds_this_month
from billing.models import Plan, UsageEntry
from cohorts.models import Cohort
from scoring.accuracy.drafts import preview as draft_preview
from scoring.accuracy.drafts import trials
from scoring.models import Evaluation, Result
from scoring.results.deletion import delete_calls
from tests.clients import signed_in
from tests.cohorts.admin.forms import add_url, change_url, filled
from tests.factories import a_call, add_calls, add_cohort, settle


def panel(pages, name, workspace, cohort=None, /, **changes):
    form = filled(pages, change_url(cohort) if cohort else add_url(workspace), **changes)
    return pages.post(reverse(name, args=[workspace.slug, cohort.pk] if cohort else [workspace.slug]), form)


def test_the_preview_accounts_for_every_call_and_prices_the_new_ones(pages, workspace):
    Plan.objects.create(workspace=workspace, free_minutes=1, price_per_minute=Decimal("0.125"))
    others = a_call("short", duration_seconds=5), a_call("other", agent="sales")
    add_calls(workspace, *(a_call(n, duration_seconds=90) for n in range(6)), *others)
    response = panel(pages, "draft-preview", workspace, agents=["desk"])
    preview = response.context["preview"]
    assert (preview.total, preview.matching, preview.new, preview.minutes, preview.cost) == (8, 6, 6, 9, 1)
    assert dict(preview.skipped) == {"Too short": 1, "Another agent": 1}
    assert "$0.125 a minute" in response.text and "$1.00" in response.text


def test_the_preview_foretells_the_results_and_the_bill(pages, workspace):
    days = [f"2026-03-{2 + n % 14:02}T12:00:00Z" for n in range(60)]
    add_calls(workspace, *(a_call(n, duration_seconds=20 + n, started_at=day) for n, day in enumerate(days)))
    add_calls(workspace, a_call("untimed", duration_seconds=None, started_at="2026-01-05T12:00:00Z"))
    form = filled(pages, add_url(workspace), name="Sampled", sample_rate=70, weekly_max=9)
    preview = pages.post(reverse("draft-preview", args=[workspace.slug]), form).context["preview"]
    pages.post(add_url(workspace), form)
    settle()
    assert preview.new == Result.objects.count() == preview.matching - preview.over_weekly_max
    assert preview.minutes == seconds_this_month(workspace) / 60

    cohort = Cohort.objects.get()
    raised = panel(pages, "draft-preview", workspace, cohort, sample_rate=100, weekly_max=12).context["preview"]
    pages.post(change_url(cohort), filled(pages, change_url(cohort), sample_rate=100, weekly_max=12))
    settle()
    assert (raised.already_scored, raised.new) == (preview.new, Result.objects.count() - preview.new)


def test_the_preview_leaves_a_deleted_call_its_place_in_the_weekly_maximum(pages, workspace):
    cohort = add_cohort(workspace, weekly_max=2)
    add_calls(workspace, *(a_call(n, started_at="2026-03-02T12:00:00Z") for n in range(6)))
    settle()
    delete_calls(workspace=workspace, call_ids=[Result.objects.first().call_id])
    preview = panel(pages, "draft-preview", workspace, cohort, weekly_max=3).context["preview"]
    pages.post(change_url(cohort), filled(pages, change_url(cohort), weekly_max=3))
    settle()
    assert preview.new == Result.objects.count() - 1 == 1


def test_a_large_workspace_is_estimated_from_a_sample_and_says_so(pages, workspace, monkeypatch):
    monkeypatch.setattr(draft_preview, "EXACT_UP_TO", 150)
    monkeypatch.setattr(draft_preview, "SAMPLE", 150)
    add_calls(workspace, *(a_call(n, agent="desk" if n % 2 else "sales") for n in range(400)))
    response = panel(pages, "draft-preview", workspace, agents=["desk"], weekly_max=50)
    preview = response.context["preview"]
    assert (preview.matching, preview.new, preview.minutes) == (pytest.approx(200, abs=40), 50, 50)
    assert f"Estimated from a sample of {preview.checked} calls" in response.text


def test_the_preview_names_a_bad_filter_and_minds_no_other_fault(pages, workspace):
    assert "Sample rate (%): Ensure" in panel(pages, "draft-preview", workspace, sample_rate=500).text
    assert "no calls yet" in panel(pages, "draft-preview", workspace, name="", pass_threshold="").text


def test_the_metric_picker_states_the_allowance_and_price(pages, workspace):
    terms = pages.get(reverse("draft-terms", args=[workspace.slug])).text
    assert "first 100 minutes" in terms and "$0.15" in terms


def test_calls_on_offer_ignore_the_sample_rate_and_the_shortest_call(pages, workspace):
    add_calls(workspace, a_call("short", duration_seconds=2), a_call("other", agent="sales"))
    offered = panel(pages, "draft-calls", workspace, sample_rate=0, agents=["desk"]).context["calls"]
    assert [call.external_id for call in offered] == ["short"]


def test_try_it_shows_the_draft_beside_the_current_verdict_and_stores_nothing(pages, workspace):
    [call], cohort = add_calls(workspace, a_call()), add_cohort(workspace)
    settle()
    response = panel(pages, "draft-try", workspace, cohort, try_call=call.pk, criteria__0__phrases="goodbye")
    [compared] = response.context["comparisons"]
    assert (compared.result.ai_passed, compared.passed) == (True, False)
    assert [(line.name, line.current, line.draft) for line in compared.lines] == [("hello", "pass", "fail")]
    assert (Evaluation.objects.count(), UsageEntry.objects.count(), cohort.versions.count()) == (1, 1, 1)
    assert cohort.criteria.get().rule["phrases"] == ["hello"]


def test_try_it_asks_the_llm_for_a_cohort_that_is_not_saved(pages, workspace, llm):
    [call] = add_calls(workspace, a_call())
    response = panel(pages, "draft-try", workspace, try_call=call.pk, criteria__0__name="Greets", metrics__10__use="on")
    assert [line.name for line in response.context["comparisons"][0].lines] == ["Greets", "Latency"]
    assert "LLM judge" in response.text
    assert not Cohort.objects.exists() and not UsageEntry.objects.exists()


def test_try_it_takes_one_to_five_of_the_workspaces_own_calls(pages, workspace, other_workspace):
    mine, theirs = add_calls(workspace, *map(a_call, range(6))), add_calls(other_workspace, a_call())
    for ids in ([], ["nonsense"], [call.pk for call in mine], [theirs[0].pk]):
        assert "Tick between 1 and 5 calls" in panel(pages, "draft-try", workspace, try_call=ids).text


def test_try_it_names_a_fault_in_the_rubric(pages, workspace):
    [call], cohort = add_calls(workspace, a_call()), add_cohort(workspace)
    response = panel(pages, "draft-try", workspace, cohort, try_call=call.pk, criteria__0__phrases="")
    assert "Phrases: This rule needs a phrase." in response.text


def test_try_it_is_rate_limited(pages, workspace, monkeypatch):
    monkeypatch.setattr(trials, "TRIED_PER_HOUR", 1)
    [call] = add_calls(workspace, a_call())
    first, second = (panel(pages, "draft-try", workspace, try_call=call.pk).text for _ in range(2))
    assert "Whole call" in first and "Whole call" not in second and "Wait 60 min" in second


@pytest.mark.parametrize("name", ["draft-preview", "draft-calls", "draft-try"])
def test_panels_are_for_the_admins_of_the_cohorts_workspace(pages, workspace, teammate, other_workspace, name):
    assert signed_in(teammate).post(reverse(name, args=[workspace.slug])).status_code == 403
    assert pages.post(reverse(name, args=[workspace.slug, add_cohort(other_workspace).pk])).status_code == 404
