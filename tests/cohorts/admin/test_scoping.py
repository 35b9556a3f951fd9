import pytest
from django.urls import reverse

from cohorts.models import Cohort
from qaproject.workspaces.models import Membership, Role, User
from tests.clients import signed_in
from tests.cohorts.admin.forms import add_url, change_url, filled, submit
from tests.factories import a_call, add_calls, add_cohort, says

LIST = "/admin/cohorts/cohort/"


@pytest.fixture
def theirs(other_workspace):
    call = a_call(agent="secret-agent", disconnection_reason="secret-reason", extracted={"secret-fact": 1})
    add_calls(other_workspace, call)
    return add_cohort(other_workspace, "Secret cohort", criteria=[says("secret phrase")])


def test_no_page_shows_anything_of_another_workspace(pages, workspace, theirs):
    mine = add_cohort(workspace)
    for url in ("/admin/", LIST, f"{LIST}?q=cohort", add_url(workspace), change_url(mine)):
        page = pages.get(url, follow=True)
        assert page.status_code == 200
        assert "secret" not in page.text.lower() and "Airline" not in page.text


@pytest.mark.parametrize("view", ["change", "history", "delete"])
@pytest.mark.parametrize("role", [None, Role.REVIEWER])
def test_a_cohort_is_not_found_by_an_admin_of_another_workspace(pages, owner, theirs, view, role):
    if role:
        Membership.objects.create(workspace=theirs.workspace, user=owner, role=role)
    url = reverse(f"admin:cohorts_cohort_{view}", args=[theirs.pk])
    assert (pages.get(url).status_code, pages.post(url).status_code) == (404, 404)
    assert pages.get(add_url(theirs.workspace)).status_code == 404


def test_lookups_autocomplete_and_shortcuts_are_closed(pages, theirs):
    assert pages.get(f"{LIST}?workspace__memberships__user__password__startswith=m").status_code == 400
    assert pages.get("/admin/autocomplete/").status_code == 404
    assert pages.get(f"/admin/r/1/{theirs.workspace_id}/").status_code == 404


def test_reviewers_and_operators_without_the_role_are_refused(teammate):
    for user in (teammate, User.objects.create_superuser("operator@example.com")):
        assert signed_in(user).get(LIST, follow=True).status_code == 403


def test_an_inline_cannot_name_a_criterion_of_another_workspace(pages, workspace, theirs):
    mine, criterion = add_cohort(workspace), theirs.criteria.get()
    response = submit(pages, change_url(mine), criteria__0__id=criterion.pk, criteria__0__name="Taken")
    assert response.status_code == 200 and "secret" not in response.text.lower()
    assert (theirs.criteria.get().name, mine.criteria.get().name) == ("secret phrase", "hello")


def test_forms_open_in_two_tabs_each_save_to_their_own_workspace(pages, owner, workspace, other_workspace):
    Membership.objects.create(workspace=other_workspace, user=owner, role=Role.ADMIN)
    first = filled(pages, add_url(workspace), name="Same name")
    second = filled(pages, add_url(other_workspace), name="Same name")
    pages.post(add_url(workspace), first)
    assert Cohort.objects.get().workspace == workspace
    pages.post(add_url(other_workspace), second)
    assert Cohort.objects.filter(workspace=other_workspace).count() == 1


def test_the_add_form_pins_the_current_workspace_in_its_address(pages, workspace):
    assert pages.get(reverse("admin:cohorts_cohort_add")).url == add_url(workspace)
    assert pages.post(reverse("admin:cohorts_cohort_add"), {"name": "Unpinned"}).status_code == 404
