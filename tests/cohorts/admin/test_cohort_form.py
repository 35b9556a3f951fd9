from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from cohorts.models import Backfill, Cohort
from cohorts.rubric import MAX_CRITERIA
from cohorts.starters import STARTERS
from qaproject.workspaces.models import Activity
from scoring.pipeline.rescores import outdated
from tests.cohorts.admin.forms import add_url, change_url, filled, submit
from tests.factories import a_call, add_calls, add_cohort, backfill, change_cohort, says, settle

FILTERS = [
    {"field": "booked", "operator": "eq", "value": True},
    {"field": "plan.tier", "operator": "in", "value": ["gold, plus", 2, None]},
    {"field": "note", "operator": "exists"},
    {"field": "note", "operator": "ne", "value": ""},
    {"field": "shape", "operator": "eq", "value": {"a": [1.5]}},
]
CRITERIA = [
    {"name": "Polite", "description": "Line one\nLine two", "weight": 0.125},
    {"name": "Pasted", "description": " Line one\r\nLine two "},
    {"name": "Notice", "critical": True, "rule": {"type": "says", "phrases": ["may be, recorded", "two\nlines"]}},
    {"name": "Books", "description": "Kept too", "rule": {"type": "tool_succeeded", "tool": "book"}},
    {"name": "Paid", "rule": {"type": "extracted", "field": "paid", "operator": "ge", "value": 10}},
]


def test_saving_a_new_cohort_publishes_it_and_opens_its_page(pages, workspace):
    response = submit(pages, add_url(workspace), name="Bookings", criteria__0__name="Greets", metrics__10__use="on")
    cohort = Cohort.objects.get(workspace=workspace)
    assert response.url == reverse("cohort", kwargs={"workspace": workspace.slug, "cohort_id": cohort.pk})
    assert [each.name for each in cohort.rubric.criteria] == ["Greets"]
    assert [(each.name, each.threshold) for each in cohort.rubric.metrics] == [("latency", 70)]
    assert (cohort.rubric_version, cohort.versions.get().author) == (1, "owner@example.com")
    assert Backfill.objects.filter(cohort=cohort).exists()


@pytest.mark.parametrize("key", STARTERS)
def test_a_starter_saved_untouched_gives_its_rubric(pages, workspace, key):
    submit(pages, add_url(workspace, key))
    cohort, starter = Cohort.objects.get(), STARTERS[key]
    assert (cohort.name, cohort.pass_threshold) == (starter.name, starter.pass_threshold)
    assert tuple(each.model_copy(update={"key": each.name}) for each in cohort.rubric.criteria) == starter.criteria
    assert {each.name for each in cohort.rubric.metrics} == set(starter.metrics)


def test_an_unchanged_save_keeps_what_the_api_stored(pages, workspace):
    add_calls(workspace, a_call(agent="desk"))
    cohort = add_cohort(
        workspace,
        agents=["zed, the second", "desk", " padded"],
        disconnection_reasons=["user_hangup", "error"],
        extraction_filters=FILTERS,
        criteria=CRITERIA,
        metrics=[{"name": "latency", "threshold": 33.3}, {"name": "hallucination", "weight": 2}],
        step_prompt="Tag A\nTag B\n",
        sample_rate=12.5,
        min_duration_seconds=None,
    )
    backfill()
    before, logged = Cohort.objects.values().get(), Activity.objects.count()
    assert submit(pages, change_url(cohort)).status_code == 302
    assert Cohort.objects.values().get() == before
    assert (Activity.objects.count(), Backfill.objects.count()) == (logged, 0)


def test_editing_one_row_leaves_the_rest_of_it_and_the_others(pages, workspace):
    cohort = add_cohort(workspace, extraction_filters=FILTERS, criteria=CRITERIA)
    submit(pages, change_url(cohort), criteria__4__weight=3, filters__0__DELETE="on", filters__1__value="a, b\r\nc")
    cohort = Cohort.objects.get()
    assert cohort.extraction_filters == [{"field": "plan.tier", "operator": "in", "value": ["a, b", "c"]}, *FILTERS[2:]]
    assert [each.rule for each in cohort.criteria.all()] == [each.get("rule") for each in CRITERIA]
    assert cohort.rubric_version == 2


@pytest.mark.parametrize(
    ("typed", "rule"),
    [
        ({"rule_type": ""}, None),
        ({"rule_type": "never_says", "phrases": "a, b\r\n\r\n c "}, {"type": "never_says", "phrases": ["a, b", "c"]}),
        ({"rule_type": "tool_called", "tool": "book"}, {"type": "tool_called", "tool": "book"}),
        (
            {"rule_type": "extracted", "field": "n", "operator": "gt", "value": "5"},
            {"type": "extracted", "field": "n", "operator": "gt", "value": "5"},
        ),
    ],
)
def test_a_rule_takes_only_the_fields_of_its_type(pages, workspace, typed, rule):
    cohort = add_cohort(workspace)
    submit(pages, change_url(cohort), **{f"criteria__0__{name}": value for name, value in typed.items()})
    assert cohort.criteria.get().rule == rule


def test_pickers_offer_what_was_seen_and_take_a_new_name(pages, workspace):
    add_calls(workspace, a_call(agent_version="v7", disconnection_reason="sip_486", extracted={"plan": {"tier": 1}}))
    page = pages.get(add_url(workspace)).text
    assert all(f'value="{seen}"' in page for seen in ("desk", "v7", "sip_486", "caller_hangup", "plan.tier"))
    submit(pages, add_url(workspace), name="New", agents=["desk"], agents_new=" night, shift ")
    assert Cohort.objects.get().agents == ["desk", "night, shift"]


def test_unticking_removes_a_metric_and_the_last_agent(pages, workspace):
    cohort = add_cohort(workspace, agents=["desk"], metrics=[{"name": "latency"}])
    submit(pages, change_url(cohort), agents=None, metrics__0__use=None, criteria__0__DELETE="on")
    cohort = Cohort.objects.get()
    assert (cohort.agents, cohort.rubric.metrics, cohort.rubric.criteria) == ([], (), ())


def test_a_new_threshold_is_logged_and_publishes_no_version(pages, workspace):
    cohort = add_cohort(workspace)
    submit(pages, change_url(cohort), pass_threshold=55)
    assert Activity.objects.latest("id").action == "Set the threshold of “Bookings” to 55"
    assert cohort.versions.count() == 1


def test_two_criteria_can_swap_names(pages, workspace):
    cohort = add_cohort(workspace, criteria=[says("a"), says("b")])
    submit(pages, change_url(cohort), criteria__0__name="b", criteria__1__name="a")
    assert [each.name for each in cohort.criteria.all()] == ["b", "a"]


TOO_MANY = {f"criteria__{n}__{name}": n + 2 for n in range(MAX_CRITERIA + 1) for name in ("name", "weight")}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "Bookings"}, "Another cohort has this name."),
        ({"sample_rate": 101}, "less than or equal to 100"),
        ({"min_duration_seconds": "", "max_duration_seconds": -5}, "greater than or equal to 0"),
        ({"start_date": "2026-03-02", "end_date": "2026-03-01"}, "before the start date"),
        ({"agents_new": "x" * 256}, "at most 255 characters"),
        ({"filters__TOTAL_FORMS": 1, "filters__0__field": "n", "filters__0__operator": "gt"}, "Enter a value"),
        ({"criteria__0__name": "A", "criteria__0__rule_type": "says"}, "needs a phrase"),
        ({"criteria__0__name": "A", "criteria__0__rule_type": "says", "criteria__0__phrases": "?!"}, "one word"),
        ({"criteria__0__name": "A", "criteria__0__weight": -1}, "greater than or equal to 0"),
        (
            {"criteria__TOTAL_FORMS": 2, "criteria__0__name": "A", "criteria__1__name": "A", "criteria__1__weight": 1},
            "appears twice",
        ),
        ({"criteria__TOTAL_FORMS": MAX_CRITERIA + 1, **TOO_MANY}, f"may have {MAX_CRITERIA} criteria"),
        ({"metrics__0__use": "on", "metrics__0__name": "charm"}, "Select a valid choice"),
    ],
)
def test_bad_input_is_a_form_error_and_saves_nothing(pages, workspace, changes, message):
    add_cohort(workspace)
    response = submit(pages, add_url(workspace), **{"name": "New", **changes})
    assert message in response.text
    assert Cohort.objects.count() == 1


def test_a_form_opened_before_the_rubric_was_replaced_is_refused(pages, workspace):
    cohort = add_cohort(workspace)
    stale = filled(pages, change_url(cohort), criteria__0__weight=5)
    change_cohort(cohort, criteria=[says("goodbye")])
    assert pages.post(change_url(cohort), stale).text.count("Someone changed this") == 1
    assert [each.name for each in cohort.criteria.all()] == ["goodbye"]


def test_history_lists_the_rubric_versions(pages, workspace):
    cohort = change_cohort(add_cohort(workspace), criteria=CRITERIA)
    page = pages.get(reverse("admin:cohorts_cohort_history", args=[cohort.pk]), follow=True).text
    assert page.index("paid is at least 10") < page.index("Rubric 2") < page.index("Rubric 1")


def test_deleting_is_left_to_the_review_page(pages, workspace):
    cohort = add_cohort(workspace)
    response = pages.post(reverse("admin:cohorts_cohort_delete", args=[cohort.pk]), {"post": "yes"})
    assert response.url == reverse("cohort-delete", kwargs={"workspace": workspace.slug, "cohort_id": cohort.pk})
    pages.post(reverse("admin:cohorts_cohort_changelist"), {"action": "delete_selected", "_selected_action": cohort.pk})
    assert Cohort.objects.exists()


@pytest.mark.parametrize(
    ("changes", "rescored", "told"),
    [
        ({}, 2, "2 results from the last 7 days will be re-scored at no charge, behind any live calls. 1 older result"),
        ({"enabled": None}, 2, "at no charge, once the cohort is on."),
        ({"rescore_window_days": 0}, 0, "No result will be re-scored. 3 results will stay on an earlier rubric"),
        ({"rescore_window_days": 30}, 3, "None stays on an earlier rubric."),
    ],
)
def test_publishing_says_what_is_rescored_and_what_stays(pages, workspace, changes, rescored, told):
    cohort, edge = add_cohort(workspace, "<b>Desk"), timezone.now() - timedelta(days=7)
    add_calls(workspace, *(a_call(n, started_at=(edge + timedelta(minutes=n)).isoformat()) for n in (-1, 10, 600)))
    settle()
    assert "Saved “&lt;b&gt;Desk”." in pages.get(submit(pages, change_url(cohort), pass_threshold=50).url).text
    page = pages.get(submit(pages, change_url(cohort), criteria__0__weight=2, **changes).url).text
    assert "Saved “&lt;b&gt;Desk” as rubric 2." in page and told in page
    assert outdated(Cohort.objects.get()).count() == rescored
