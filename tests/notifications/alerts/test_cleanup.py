import pytest
from standardwebhooks import Webhook

from cohorts.models import Cohort
from qaproject.workspaces.models import Departure, User
from scoring.notifications.deliveries.models import Destination
from scoring.results.tasks import purge_cohorts
from tests.clients import signed_in
from tests.html import url_of
from tests.notifications.alerts.steps import BAD, score, sweep
from tests.notifications.deliveries.receiver import send_later


@pytest.mark.parametrize("deleted", ["alert", "cohort"])
def test_deleting_what_fires_sends_the_all_clear(
    api, pages, workspace, cohort, receiver, add_alert, mailoutbox, deleted
):
    alert = add_alert(emails=["oncall@example.com"])
    score(workspace, BAD, BAD)
    sweep()
    api.delete(f"/qa/alerts/{alert['id']}" if deleted == "alert" else f"/qa/cohorts/{cohort.pk}")
    purge_cohorts()
    receiver.script.append(503)
    sweep()
    waiting = api.get("/qa/deliveries?state=pending").json()["results"]
    assert [(each["webhook"], each["alert"]) for each in waiting] == [(None, None)]
    assert pages.get(f"/w/clinic/settings/webhooks/deliveries/{waiting[0]['id']}/").status_code == 200
    assert api.get("/qa/webhooks").json()["results"] == []

    send_later()
    first, *_, last = (Webhook(alert["secret"]).verify(hook.raw, hook.headers) for hook in receiver.hooks)
    assert (last["type"], last["data"]["incident_id"]) == ("alert.resolved", first["data"]["incident_id"])
    assert last["data"]["summary"].startswith(f"The {deleted} was deleted")
    assert [mail.subject for mail in mailoutbox] == ["[Clinic] Alert: Watch", "[Clinic] Closed: Watch"]
    sweep()
    purge_cohorts()
    assert not Destination.objects.exists() and Cohort.with_deleting.exists() == (deleted == "alert")


def test_the_all_clear_of_a_deleted_alert_waits_behind_its_message(api, workspace, receiver, add_alert):
    alert = add_alert()
    score(workspace, BAD, BAD)
    receiver.script.append(503)
    sweep()
    api.delete(f"/qa/alerts/{alert['id']}")
    sweep()
    send_later()
    assert receiver.events == ["alert.triggered", "alert.triggered", "alert.resolved"]


@pytest.mark.parametrize("how", ["removed", "deactivated"])
def test_someone_who_lost_access_gets_no_more_alert_mail(pages, workspace, teammate, add_alert, mailoutbox, how):
    add_alert(emails=["Teammate@example.com", "oncall@example.com"])
    if how == "removed":
        pages.post(url_of("member-remove", teammate.memberships.get()))
    else:
        operator = signed_in(User.objects.create_superuser("operator@example.com"))
        operator.post(f"/operator/workspaces/user/{teammate.pk}/change/", {"email": teammate.email})
    score(workspace, BAD, BAD)
    sweep()
    assert [mail.to for mail in mailoutbox] == [["oncall@example.com"]] and not Departure.objects.exists()
    assert workspace.activity_set.filter(action="Took teammate@example.com off the alert “Watch”").exists()


def test_an_address_entered_after_its_owner_left_stays(pages, workspace, teammate, add_alert, mailoutbox):
    pages.post(url_of("member-remove", teammate.memberships.get()))
    add_alert(emails=[teammate.email])
    score(workspace, BAD, BAD)
    sweep()
    assert [mail.to for mail in mailoutbox] == [[teammate.email]]
