import socket
from datetime import timedelta

import pytest
from django.db.models import F
from standardwebhooks import Webhook

from scoring.models import Result
from scoring.notifications.alerts import incidents
from scoring.notifications.alerts.models import Incident
from scoring.notifications.deliveries.models import Delivery, Destination
from scoring.results.deletion import purge_some
from tests.factories import change_cohort, says
from tests.notifications.alerts.steps import BAD, GOOD, score, sweep, sweep_for_a_while
from tests.notifications.deliveries.receiver import send_later
from tests.parallel import in_parallel

BOTH = ["alert.triggered", "alert.resolved"]


def let_the_window_pass():
    Result.objects.update(call_time=F("call_time") - timedelta(hours=2))


def test_an_incident_is_one_signed_message_and_one_all_clear(api, workspace, receiver, add_alert):
    alert = add_alert()
    for _ in range(3):
        score(workspace, BAD)
        sweep()
    assert api.get(f"/qa/alerts/{alert['id']}").json()["state"] == "firing"
    let_the_window_pass()
    sweep_for_a_while()
    sweep_for_a_while()

    bodies = [Webhook(alert["secret"]).verify(hook.raw, hook.headers) for hook in receiver.hooks]
    [incident] = api.get(f"/qa/alerts/{alert['id']}/incidents").json()["results"]
    assert [(body["type"], body["data"]["incident_id"]) for body in bodies] == [(each, incident["id"]) for each in BOTH]
    score(workspace, BAD, BAD)
    sweep()
    assert receiver.events == [*BOTH, "alert.triggered"]


def test_a_figure_that_hovers_at_the_threshold_is_one_incident(workspace, receiver, add_alert):
    add_alert(metric="qa_failure_rate", comparator="gt", threshold=50)
    for speech in (BAD, GOOD, BAD, GOOD, BAD):
        score(workspace, speech)
        sweep()
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered"]


def test_a_quiet_night_is_no_all_clear_for_an_average(workspace, receiver, add_alert):
    add_alert(metric="qa_score_average", comparator="lt", threshold=70)
    score(workspace, BAD)
    sweep()
    let_the_window_pass()
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered"]
    score(workspace, GOOD)
    sweep_for_a_while()
    assert receiver.events == BOTH


@pytest.mark.django_db(transaction=True)
def test_parallel_workers_open_and_resolve_an_incident_once(workspace, add_alert, monkeypatch):
    monkeypatch.setattr(incidents, "CLEAR_SWEEPS", 0)
    add_alert()
    score(workspace, BAD, BAD)
    in_parallel(*[incidents.check_all] * 4)
    let_the_window_pass()
    in_parallel(*[incidents.check_all] * 4)
    assert list(Delivery.objects.order_by("pk").values_list("event", flat=True)) == BOTH


def test_an_all_clear_never_overtakes_its_alert(workspace, receiver, add_alert):
    add_alert()
    receiver.script.append(500)
    score(workspace, BAD, BAD)
    sweep()
    let_the_window_pass()
    sweep_for_a_while()
    assert receiver.events == ["alert.triggered"]
    send_later()
    assert receiver.events == ["alert.triggered", *BOTH]


def test_email_and_slack_get_the_finding_and_a_link_with_names_as_text(workspace, receiver, add_alert, mailoutbox):
    add_alert(name="<!channel>\nBcc: x", webhook_url=None, slack_url=receiver.url, emails=["a@example.com"] * 2)
    score(workspace, BAD, BAD)
    sweep()
    [mail], [hook] = mailoutbox, receiver.hooks
    assert (mail.to, mail.subject) == (["a@example.com"], "[Clinic] Alert: <!channel> Bcc: x")
    assert "&lt;!channel&gt;" in hook.body["text"]
    for text in (mail.body, hook.body["text"]):
        assert "The number of failed calls is 2, over 2 calls in the last hour." in text
        assert "/calls/?status=scored" in text


def test_mail_waits_for_its_server_without_holding_up_the_webhook(settings, workspace, receiver, add_alert):
    add_alert(emails=["a@example.com"])
    score(workspace, BAD, BAD)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        sweep()
    mail = Delivery.objects.get(destination__channel="email")
    assert (mail.state, mail.last_attempt.error) == ("pending", "The mail server could not be reached.")
    assert receiver.events == ["alert.triggered"]


def test_without_a_mail_server_mail_is_written_to_the_folder(pages, workspace, settings, tmp_path, add_alert):
    settings.EMAIL_BACKEND, settings.EMAIL_FILE_PATH = "django.core.mail.backends.filebased.EmailBackend", tmp_path
    alert = add_alert(emails=["a@example.com"])
    tried = pages.post(f"/w/clinic/alerts/{alert['id']}/test/", follow=True).text
    assert "the test to a@example.com was written to the mail folder" in tried and Incident.objects.count() == 0
    score(workspace, BAD, BAD)
    sweep()
    assert "Subject: [Clinic] Alert: Watch" in "".join(file.read_text() for file in tmp_path.iterdir())
    assert not workspace.notice_set.exists()


def test_turning_an_alert_off_closes_its_incident_but_a_new_threshold_does_not(api, workspace, receiver, add_alert):
    path = f"/qa/alerts/{add_alert()['id']}"
    score(workspace, BAD, BAD)
    sweep()
    api.patch(path, {"threshold": 1, "name": "Renamed"})
    sweep()
    assert receiver.events == ["alert.triggered"]
    api.patch(path, {"enabled": False})
    sweep()
    assert (receiver.events, receiver.hooks[1].body["data"]["summary"]) == (BOTH, "The alert was turned off.")


def test_admins_are_told_when_a_rubric_edit_blinds_an_alert(api, workspace, cohort, add_alert):
    alert = add_alert(metric="criterion_failure_count", criterion="help")
    change_cohort(cohort, criteria=[says("assist")])
    sweep()
    assert "no criterion named “help”" in workspace.notice_set.get().body
    api.patch(f"/qa/alerts/{alert['id']}", {"criterion": "assist"})
    assert workspace.notice_set.count() == 0


def test_one_broken_alert_does_not_stop_the_rest(workspace, receiver, add_alert, monkeypatch):
    read = incidents.read
    monkeypatch.setattr(incidents, "read", lambda alert, now: 1 / 0 if alert.name == "Broken" else read(alert, now))
    add_alert(name="Broken"), add_alert()
    score(workspace, BAD, BAD)
    sweep()
    assert receiver.events == ["alert.triggered"]


def test_a_deleted_cohort_takes_its_alerts_and_their_secrets(api, workspace, cohort, receiver, add_alert):
    add_alert()
    score(workspace, BAD, BAD)
    api.delete(f"/qa/cohorts/{cohort.pk}")
    sweep()
    assert api.get("/qa/alerts").json()["results"] == receiver.hooks == []
    while purge_some():
        pass
    assert Destination.objects.count() == 0
