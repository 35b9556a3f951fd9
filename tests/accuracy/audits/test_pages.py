from django.urls import reverse

from cohorts.models import Criterion
from scoring.accuracy.audits.actions import save_label
from scoring.accuracy.audits.draw import draw
from scoring.accuracy.audits.models import Audit
from tests.clients import signed_in
from tests.factories import change_cohort


def url(name, cohort):
    return reverse(name, args=[cohort.workspace.slug, cohort.pk])


def test_the_verdict_is_shown_only_after_the_label(pages, cohort):
    page = pages.post(url("audit-next", cohort)).url
    asked = pages.get(page)
    result = Audit.objects.get().result
    reason = result.judgement.criteria[0].reason.split("“")[0].split('"')[0]
    assert reason not in asked.text and str(result.pk) not in asked.text and "result" not in asked.context
    shown = pages.post(page, {"verdict": "pass", "criterion-1": "fail", "rubric_version": 1}, follow=True).text
    assert reason in shown and ("The judge agrees" if result.ai_passed else "The judge disagrees") in shown
    assert Audit.objects.values_list("passed", "criteria").get() == (
        True,
        {Criterion.objects.get(name="hello").key: "fail"},
    )


def test_an_open_call_waits_for_its_own_reviewer(pages, teammate, cohort):
    mine, other = pages.post(url("audit-next", cohort)).url, signed_in(teammate)
    assert pages.post(url("audit-next", cohort)).url == mine != other.post(url("audit-next", cohort)).url
    assert other.get(mine).status_code == 404
    pages.post(mine, {"verdict": "unsure", "rubric_version": 1})
    assert other.get(mine).status_code == 200
    assert other.post(mine, {"verdict": "pass", "rubric_version": 1}).status_code == 404
    assert pages.post(url("audit-next", cohort)).url != mine
    assert other.post(url("audit-keep", cohort)).status_code == 403


def test_a_drawn_calls_sheet_leads_its_reviewer_to_the_label_until_that_is_given(pages, teammate, cohort):
    page = pages.post(url("audit-next", cohort)).url
    result = Audit.objects.get().result
    sheet = reverse("sheet", args=[cohort.workspace.slug, result.pk])
    assert pages.get(sheet).url == page
    only_it = {"q": result.call.external_id}
    assert pages.get(url("sheet-next", cohort), only_it, headers={"HX-Request": "true"})["HX-Redirect"] == page
    assert signed_in(teammate).get(sheet).status_code == 200
    pages.post(page, {"verdict": "pass", "rubric_version": 1})
    assert pages.get(sheet).status_code == 200


def test_a_label_on_a_call_that_its_reviewer_had_read_counts_in_the_rate_and_not_in_kappa(pages, cohort):
    for result in cohort.results.all()[:4]:
        pages.get(reverse("sheet", args=[cohort.workspace.slug, result.pk]))
    while audit := draw(cohort=cohort, reviewer="owner@example.com"):
        save_label(audit=audit, passed=audit.result.ai_passed, criteria={"hello": "pass"})
    tab = pages.get(url("audit", cohort))
    found = tab.context["accuracy"]
    assert (found.labels, found.labels_not_blind, found.overall.labels, found.criteria[0].labels) == (30, 4, 26, 26)
    assert found.labels_on_earlier_verdicts == 0 and "had read the sheet" in tab.text


def test_a_criterion_that_is_answered_only_where_it_failed_gets_no_status(pages, cohort):
    while audit := draw(cohort=cohort, reviewer="Test"):
        save_label(audit=audit, passed=False, criteria={"hello": "fail"})
    [found] = pages.get(url("audit", cohort)).context["accuracy"].criteria
    assert (found.status, found.kappa) == ("too_few_labels", None) and "calls that meet it" in found.reason


def test_a_label_is_refused_when_it_is_malformed_or_the_rubric_has_changed(pages, cohort):
    page = pages.post(url("audit-next", cohort)).url
    assert pages.post(page, {"verdict": "pass", "criterion-1": "maybe", "rubric_version": 1}).status_code == 400
    change_cohort(cohort, criteria=[{"name": "Polite"}])
    assert "The rubric changed" in pages.post(page, {"verdict": "pass", "rubric_version": 1}, follow=True).text
    assert Audit.objects.get().labelled_at is None


def test_the_tab_and_the_tile_invite_a_first_label(pages, cohort):
    assert "The judge passes 60.0% of calls" in pages.get(url("audit", cohort)).text
    assert "label calls to check the judge" in pages.get(url("audit-summary", cohort)).text


def test_the_tab_says_how_the_judge_errs_and_lists_the_disagreements(pages, labelled, django_assert_max_num_queries):
    with django_assert_max_num_queries(25):
        assert "The judge is too strict" in pages.get(url("audit", labelled)).text
    tile = pages.get(url("audit-summary", labelled)).text
    assert "80.0%" in tile and "passed 60.0%" in tile
    listing = url("audit-disagreements", labelled)
    alarms = pages.get(listing, {"criterion": "hello", "kind": "false_alarms"}).context["page"]
    assert sorted(int(each.call.external_id) for each in alarms) == [1, 6, 11, 16, 21, 26]
    assert not pages.get(listing, {"kind": "misses"}).context["page"]
    assert pages.get(listing, {"criterion": "gone"}).status_code == 404
    assert "No call is left to draw" in pages.post(url("audit-next", labelled), follow=True).text
