import pytest

from cohorts.models import Cohort
from qaproject.common.edit_forms import CONFLICT
from qaproject.workspaces.models import Membership, Role, User
from scoring.notifications.alerts.models import Alert
from tests.clients import signed_in
from tests.cohorts.admin.forms import change_url, filled
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle
from tests.html import hidden_fields, url_of, words
from tests.parallel import in_parallel

JUDGE = {"provider": "compatible", "base_url": "https://llm.invalid/v1"}


def assert_the_older_form_is_refused(client, url, theirs, mine, action=None):
    first, second = (hidden_fields(client.get(url)) for _ in range(2))
    assert client.post(action or url, first | theirs).status_code == 302
    stamp = hidden_fields(client.get(url))["opened_on"]
    refused = client.post(action or url, second | mine, follow=True)
    assert CONFLICT in words(refused)
    assert hidden_fields(client.get(url))["opened_on"] == stamp != second["opened_on"]
    assert client.post(action or url, hidden_fields(client.get(url)) | mine).status_code == 302
    assert hidden_fields(client.get(url))["opened_on"] != stamp
    return refused


@pytest.mark.parametrize(
    ("url", "theirs", "mine"),
    [
        ("/w/clinic/usage/", {"limit": "10"}, {"limit": "20"}),
        ("/w/clinic/settings/retention/", {"days": "30"}, {"days": "90"}),
        ("/w/clinic/settings/", {"name": "Theirs", "time_zone": "UTC"}, {"name": "Mine", "time_zone": "UTC"}),
        ("/w/clinic/settings/judge/", JUDGE | {"model": "theirs"}, JUDGE | {"model": "mine"}),
    ],
)
def test_settings_are_not_undone(pages, url, theirs, mine):
    refused = assert_the_older_form_is_refused(pages, url, theirs, mine)
    assert all(f'value="{typed}"' in refused.text for typed in mine.values())
    assert CONFLICT in words(pages.post(url, hidden_fields(refused) | theirs | {"limit": "1", "days": "1"}))


def test_an_alert_is_not_undone(pages, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    rule = {"cohort": cohort.pk, "metric": "qa_score_average", "comparator": "lt", "threshold": 70}
    rule |= {"name": "Low", "window_minutes": 60, "min_calls": 1}
    pages.post("/w/clinic/alerts/new/", hidden_fields(pages.get("/w/clinic/alerts/new/")) | rule)
    url = url_of("alert-edit", Alert.objects.get())
    assert_the_older_form_is_refused(pages, url, rule | {"threshold": 60}, rule | {"emails": "owner@example.com"})


def test_an_endpoint_is_not_undone(pages, workspace):
    endpoint = {"url": "https://hooks.invalid/", "events": "call.scored"}
    pages.post("/w/clinic/settings/webhooks/", endpoint)
    url = url_of("webhook", workspace.destination_set.get())
    assert_the_older_form_is_refused(pages, url, endpoint, endpoint | {"enabled": "on"})


def test_a_role_is_not_undone(pages, teammate):
    membership = teammate.memberships.get()
    User.objects.filter(pk=teammate.pk).update(email="zed@example.com")
    action = url_of("member-role", membership)
    assert_the_older_form_is_refused(
        pages, "/w/clinic/settings/members/", {"role": "admin"}, {"role": "viewer"}, action
    )


def test_the_operator_site_is_covered_with_its_inline_rows(workspace):
    operator = signed_in(User.objects.create_superuser("operator@example.com"))
    url, plan = f"/operator/workspaces/workspace/{workspace.pk}/change/", {"name": "Clinic", "plan-0-free_minutes": 5}
    assert_the_older_form_is_refused(operator, url, plan, plan | {"name": "Surgery"})


def test_a_colleagues_verdict_is_not_undone(pages, teammate, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    add_calls(workspace, a_call())
    settle()
    sheet, mark = url_of("sheet", result_of(cohort)), url_of("sheet-override", result_of(cohort))
    opened = hidden_fields(pages.get(sheet))
    signed_in(teammate).post(mark, {"verdict": "fail", "note": "Wrong date"})
    assert "nothing was saved" in pages.post(mark, opened | {"verdict": "pass"}, headers={"HX-Request": "true"}).text
    assert (result_of(cohort).override, result_of(cohort).override_note) == ("fail", "Wrong date")


@pytest.mark.parametrize(
    "theirs",
    [
        {"pass_threshold": 55},
        {"sample_rate": 10},
        {"step_prompt": "Be strict."},
        {"extraction_filters": [{"field": "plan", "operator": "equals", "value": "gold"}]},
        {"criteria": [says("goodbye")]},
    ],
)
def test_a_cohort_is_not_undone(pages, workspace, theirs):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    mine = filled(pages, change_url(cohort), name="Renamed")
    change_cohort(cohort, **theirs)
    stored = list(Cohort.objects.values())
    assert CONFLICT in words(pages.post(change_url(cohort), mine)) and list(Cohort.objects.values()) == stored


def test_scoring_in_the_meantime_is_no_conflict(pages, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    mine = filled(pages, change_url(cohort), name="Renamed")
    add_calls(workspace, a_call())
    settle()
    assert pages.post(change_url(cohort), mine).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_of_saves_at_the_same_moment_one_is_taken(owner, teammate):
    Membership.objects.update(role=Role.ADMIN)
    clients = [signed_in(user) for user in (owner, teammate) * 2]
    forms = [hidden_fields(client.get("/w/clinic/usage/")) | {"limit": n} for n, client in enumerate(clients)]
    saves = [
        lambda c=client, f=form: c.post("/w/clinic/usage/", f) for client, form in zip(clients, forms, strict=True)
    ]
    assert sorted(answer.status_code for answer in in_parallel(*saves)) == [200, 200, 200, 302]
