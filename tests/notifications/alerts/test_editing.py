import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from qaproject.workspaces.models import Role
from scoring.notifications.alerts.metrics import Metric
from scoring.notifications.alerts.models import Alert
from scoring.notifications.deliveries.models import Destination
from tests.clients import api_client, signed_in
from tests.factories import add_cohort
from tests.notifications.alerts.steps import BAD, score, sweep
from tests.operations.tables import tables_holding

FAULTS = [
    ({"metric": "mood"}, "metric"),
    ({"comparator": None}, "comparator"),
    ({"threshold": None}, "threshold"),
    ({"threshold": -1}, "threshold"),
    ({"threshold": "nan"}, "threshold"),
    ({"metric": "qa_failure_rate", "threshold": 101}, "threshold"),
    ({"window_minutes": 0}, "window_minutes"),
    ({"min_calls": 10**12}, "min_calls"),
    ({"metric": "criterion_failure_rate"}, "criterion"),
    ({"metric": "criterion_failure_rate", "criterion": "Missing"}, "criterion"),
    ({"metric": "tag_count", "tag": "dead air"}, "tag"),
    ({"emails": ["nobody"]}, "emails"),
    ({"webhook_url": "ftp://example.com"}, "webhook_url"),
    ({"name": "a\0b"}, "name"),
    ({"treshold": 3}, "treshold"),
]


def test_a_bad_setting_is_refused_by_name_and_changes_nothing(api, other_workspace, add_alert):
    path = f"/qa/alerts/{add_alert()['id']}"
    before = api.get(path).json()
    for changes, field in [*FAULTS, ({"cohort": str(add_cohort(other_workspace).pk)}, "cohort")]:
        reply = api.patch(path, changes)
        assert (reply.status_code, list(reply.json())) == (400, [field]), changes
    assert api.get(path).json() == before


def test_secrets_are_shown_once_and_stored_encrypted(api, pages, workspace, receiver, add_alert):
    alert = add_alert(slack_url=receiver.url + "/slacktoken")
    path = f"/alerts/{alert['id']}"
    api.post(f"/qa{path}/test")
    replies = [api.get(f"/qa{path}"), api.get("/qa/deliveries"), api.patch(f"/qa{path}", {"name": "New"})]
    replies += [pages.get(f"/w/clinic{path}/"), pages.get(f"/w/clinic{path}/edit/")]
    for secret in (alert["secret"], "slacktoken"):
        assert not any(secret in reply.text for reply in replies)
        assert tables_holding(secret) == set()
    assert "/hook" not in api_client(workspace, Role.VIEWER).get(f"/qa{path}").text


def test_a_webhook_keeps_its_secret_until_it_is_removed(api, receiver, add_alert):
    alert = add_alert()
    path = f"/qa/alerts/{alert['id']}"
    assert api.patch(path, {"webhook_url": receiver.url + "/2"}).json()["secret"] is None
    assert Destination.objects.values_list("address", "secret").get() == (receiver.url + "/2", alert["secret"])
    api.patch(path, {"webhook_url": None})
    assert api.post(f"{path}/test").status_code == api.post(f"{path}/secret").status_code == 400
    assert api.patch(path, {"webhook_url": receiver.url}).json()["secret"] not in (None, alert["secret"])


def test_members_read_admins_write_and_outsiders_find_nothing(workspace, teammate, other_workspace, add_alert):
    path = f"/alerts/{add_alert()['id']}"
    member = signed_in(teammate)
    assert [member.get(f"/w/clinic{path}/{page}").status_code for page in ("", "edit/")] == [200, 403]
    assert member.post(f"/w/clinic{path}/test/").status_code == 403
    assert api_client(other_workspace).delete(f"/qa{path}").status_code == 404


@pytest.mark.parametrize("metric", [Metric.CRITERION_RATE, Metric.TAG_COUNT, Metric.NO_CALLS])
def test_the_form_creates_edits_and_deletes_an_alert(pages, workspace, cohort, receiver, metric):
    given = {"name": "Watch", "enabled": "on", "cohort": cohort.pk, "metric": metric, "window_minutes": 60}
    given |= {"criterion": "help", "tag": "DEAD_AIR", "comparator": "gt", "threshold": 5, "min_calls": 1}
    addresses = {"emails": "a@example.com; b@example.com", "slack_url": receiver.url, "webhook_url": receiver.url}
    assert "whsec_" in pages.post("/w/clinic/alerts/new/", given | addresses).text
    path = f"/w/clinic/alerts/{Alert.objects.get().pk}/"
    assert "a@example.com, b@example.com" in pages.get(path + "edit/").text
    pages.post(path + "edit/", given | {"emails": "b@example.com"})
    assert sorted(map(str, Destination.objects.all())) == ["Slack", "b@example.com"]
    pages.post(path + "edit/", given | {"remove_slack": "on"})
    assert Destination.objects.count() == 0
    pages.post(path + "delete/")
    actions = workspace.activity_set.filter(action__contains="alert").order_by("pk")
    assert [line.action.split()[0] for line in actions] == ["Created", "Changed", "Changed", "Deleted"]


def test_the_form_opens_with_no_cohort_and_with_unreadable_choices(pages):
    assert "Create a cohort first" in pages.get("/w/clinic/alerts/").text
    assert pages.get("/w/clinic/alerts/new/", {"cohort": "?", "metric": "?"}).status_code == 200
    assert "This field is required" in pages.post("/w/clinic/alerts/new/").text


def test_lists_make_no_query_per_row(pages, workspace, add_alert):
    score(workspace, BAD, BAD)
    pages.get("/w/clinic/alerts/")
    counts = []
    for _ in range(2):
        add_alert(emails=["a@example.com"])
        sweep()
        with CaptureQueriesContext(connection) as queries:
            assert "Firing" in pages.get("/w/clinic/alerts/").text
            assert "alert.triggered" in pages.get("/w/clinic/settings/webhooks/").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
