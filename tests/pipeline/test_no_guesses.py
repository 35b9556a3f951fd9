from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from cohorts.models import Cohort
from tests.cohorts.admin.forms import add_url, change_url, filled, submit
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.fake_llm import Behaviour

UNREADABLE = {"name": "Permit", "description": "The agent renews the parking permit"}


def test_unsure_verdicts_are_counted_and_listed_and_are_in_no_rate(api, pages, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello"), UNREADABLE | {"critical": True}])
    add_calls(workspace, a_call(1), a_call(2))
    settle()
    url = f"/qa/cohorts/{cohort.pk}"
    figures = api.get(f"{url}/overview").data
    assert (figures["pass_rate"], figures["without_verdict"]) == (None, 2)
    assert [(each["pass_rate"], each["unsure"]) for each in figures["criteria"]] == [(100, 0), (None, 2)]
    assert len(api.get(f"{url}/results", {"criterion": "Permit", "criterion_verdict": "unsure"}).data["results"]) == 2
    assert "add example sentences" in pages.get(reverse("cohort", args=[workspace.slug, cohort.pk])).text


def test_a_provisional_result_has_no_verdict_anywhere(api, pages, workspace, llm):
    llm.usual = Behaviour(status=503)
    cohort = add_cohort(workspace, criteria=[says("goodbye", critical=True)])
    add_calls(workspace, a_call())
    settle()
    result = result_of(cohort)
    assert (result.status, result.passed) == ("provisional", None)
    for asked in ({"verdict": "fail"}, {"verdict": "not_applicable"}, {"critical": "true"}, {"criterion": "goodbye"}):
        assert api.get(f"/qa/cohorts/{cohort.pk}/results", asked).data["results"] == []
    for route, pk in (("sheet", result.pk), ("cohort-calls", cohort.pk)):
        assert "badge fail" not in pages.get(reverse(route, args=[workspace.slug, pk])).text


def test_without_its_model_the_offline_judge_gives_no_grade(workspace, settings, tmp_path):
    settings.EMBEDDING_MODEL, settings.JUDGE_PATIENCE_SECONDS = str(tmp_path / "missing"), 0
    cohort = add_cohort(workspace, criteria=[{"name": "Says goodbye"}])
    add_calls(workspace, a_call())
    settle()
    result = result_of(cohort)
    assert (result.status, result.judgement.criteria[0].verdict) == ("provisional", "unsure")
    assert "does not exist" in result.error


def test_a_cohort_with_nothing_to_judge_is_refused(api, pages, workspace):
    assert "nothing to judge" in str(api.post("/qa/cohorts", {"name": "A", "step_review": {"enabled": False}}).data)
    assert "nothing to judge" in submit(pages, add_url(workspace), name="A", step_review_enabled=None).text
    assert not Cohort.objects.exists()


def test_each_step_of_an_annotation_has_what_the_llm_said_of_it(api, workspace, llm):
    cohort = add_cohort(workspace)
    (call,) = add_calls(workspace, a_call())
    settle()
    (step,) = api.get(f"/qa/calls/{call.pk}").json()["annotations"][str(cohort.pk)]["node_results"]
    assert '"summary":"Sample text"' in step["raw_response"]


def test_the_form_stores_examples_and_says_how_each_criterion_is_read(pages, workspace):
    cohort = add_cohort(workspace, criteria=[UNREADABLE, {"name": "Says goodbye"}, {"name": 'Never says "um"'}])
    said = pages.post(reverse("draft-methods", args=[workspace.slug]), filled(pages, change_url(cohort))).text
    assert "Add examples" in said and "Closes the call politely" in said and "never says “um”" in said
    submit(pages, change_url(cohort), criteria__0__met="It is renewed.\r\n\r\nValid for a year.", context="Open daily")
    rubric = Cohort.objects.get().rubric
    assert rubric.criteria[0].examples.met == ("It is renewed.", "Valid for a year.")
    assert (rubric.context, rubric.critical_tags) == ("Open daily", ("SAID_NOT_DONE",))


def test_the_audited_rate_does_not_vouch_for_later_calls(api, workspace):
    cohort, now = add_cohort(workspace), timezone.now()
    add_calls(workspace, *(a_call(n, started_at=(now - timedelta(days=2)).isoformat()) for n in range(6)))
    settle()
    url = f"/qa/cohorts/{cohort.pk}"
    for _ in range(3):
        api.put(f"/qa/audits/{api.post(f'{url}/audits').data['id']}", {"passed": True})
    before = api.get(f"{url}/accuracy").json()
    add_calls(
        workspace, *(a_call(f"new{n}", "Yes?", started_at=(now + timedelta(hours=2)).isoformat()) for n in range(9))
    )
    settle()
    after = api.get(f"{url}/accuracy").json()
    assert after["audited_pass_rate"] == before["audited_pass_rate"] is not None
    assert (after["covers_until"], after["later_calls"]) == (str((now - timedelta(days=2)).date()), 9)
