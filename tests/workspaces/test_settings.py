import re

from django.urls import reverse

from cohorts.models import Backfill
from qaproject.workspaces.models import Activity, ApiKey
from tests.clients import signed_in
from tests.factories import add_cohort, backfill


def page(name):
    return reverse(name, args=["clinic"])


def test_a_key_is_shown_once_and_works_until_revoked(pages, client):
    created = pages.post(page("api-keys"), {"name": "Dashboard", "role": "viewer"})
    token = re.search(r"cqa_[\w-]{40,}", created.text)[0]
    bearer = {"Authorization": f"Bearer {token}"}
    assert "no-store" in created["Cache-Control"]
    assert token not in pages.get(page("api-keys")).text + pages.get(page("activity")).text
    assert client.get("/qa/cohorts", headers=bearer).status_code == 200
    assert client.post("/qa/cohorts", headers=bearer).status_code == 403
    pages.post(reverse("api-key-revoke", args=["clinic", ApiKey.objects.get().pk]))
    assert client.get("/qa/cohorts", headers=bearer).status_code == 401
    assert [line.action.split()[0] for line in Activity.objects.order_by("id")] == ["Created", "Revoked"]


def test_keys_and_activity_are_neither_offered_nor_open_to_reviewers(teammate):
    client = signed_in(teammate)
    general = client.get(page("workspace-settings")).text
    for name in ("api-keys", "activity"):
        assert page(name) not in general
        assert client.get(page(name)).status_code == 403


def test_a_new_zone_checks_again_only_the_cohorts_that_follow_it(pages, workspace):
    following = {add_cohort(workspace, "Dated", end_date="2026-03-01"), add_cohort(workspace, "Capped", weekly_max=5)}
    add_cohort(workspace, "Plain")
    backfill()
    pages.post(page("workspace-settings"), {"name": "Surgery", "time_zone": "UTC", "mask_phones": "on"})
    assert not Backfill.objects.exists()
    pages.post(page("workspace-settings"), {"name": "Surgery", "time_zone": "Asia/Tokyo", "mask_phones": "on"})
    assert {each.cohort for each in Backfill.objects.all()} == following
    workspace.refresh_from_db()
    assert (workspace.name, workspace.time_zone, workspace.mask_phones) == ("Surgery", "Asia/Tokyo", True)
    assert Activity.objects.filter(actor="owner@example.com").count() == 3


def test_an_unknown_zone_is_a_form_error(pages):
    assert "Select a valid choice" in pages.post(page("workspace-settings"), {"name": "A", "time_zone": "Mars"}).text


def test_the_activity_log_is_paged_newest_first_and_escaped(pages, workspace, other_workspace):
    for number in range(51):
        Activity.record(workspace=workspace, actor="Test", action=f"<b>step {number}.")
    Activity.record(workspace=other_workspace, actor="Test", action="step 99.")
    first, second = (re.findall(r"step (\d+)\.", pages.get(page("activity"), {"page": n}).text) for n in (1, 2))
    assert (first, second) == ([str(number) for number in range(50, 0, -1)], ["0"])
    assert "<b>step" not in pages.get(page("activity")).text
