import re

import pytest
from standardwebhooks import Webhook

from qaproject.workspaces.models import Role
from scoring.notifications.deliveries.models import Delivery, Destination
from scoring.notifications.deliveries.tasks import send_deliveries
from tests.clients import api_client, signed_in
from tests.operations.tables import tables_holding


def test_the_secret_is_shown_once_and_stored_encrypted(api, pages, receiver, endpoint):
    path = f"/webhooks/{endpoint['id']}"
    for reply in (api.get("/qa/webhooks"), api.get(f"/qa{path}"), pages.get(f"/w/clinic/settings{path}/")):
        assert receiver.url in reply.text
        assert endpoint["secret"] not in reply.text
    assert tables_holding(endpoint["secret"]) == tables_holding(receiver.url) == set()


def test_a_new_secret_signs_from_then_on(api, receiver, endpoint):
    secret = api.post(f"/qa/webhooks/{endpoint['id']}/secret").json()["secret"]
    assert api.post(f"/qa/webhooks/{endpoint['id']}/test").json()["state"] == "delivered"
    assert secret != endpoint["secret"]
    assert Webhook(secret).verify(receiver.hooks[0].raw, receiver.hooks[0].headers)["type"] == "webhook.test"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("example.com", "full URL"),
        ("http://example.com/", "https://"),
        ("https://user:word@example.com/", "password"),
        ("https://example.com:99999/", "port"),
        ("https://example.com/a b", "spaces"),
        ("https://hooks.slack.com/services/T/B/x", "Slack"),
    ],
)
def test_an_unusable_url_is_refused_with_the_cause(api, url, cause):
    assert cause in api.post("/qa/webhooks", {"url": url}).json()["url"][0]


def test_private_and_repeated_urls_are_refused(api, settings, receiver, endpoint):
    assert "Another endpoint" in api.post("/qa/webhooks", {"url": receiver.url}).json()["url"][0]
    settings.OUTBOUND_ALLOW = []
    assert "private" in api.post("/qa/webhooks", {"url": receiver.url + "/2"}).json()["url"][0]


def test_tests_are_rate_limited(api, receiver, endpoint):
    statuses = [api.post(f"/qa/webhooks/{endpoint['id']}/test").status_code for _ in range(11)]
    assert (statuses, len(receiver.hooks)) == ([200] * 10 + [400], 10)


def test_only_the_workspaces_admins_see_endpoints_and_deliveries(api, workspace, teammate, other_workspace, endpoint):
    sent = api.post(f"/qa/webhooks/{endpoint['id']}/test").json()
    reviewer, stranger = api_client(workspace, Role.REVIEWER), api_client(other_workspace)
    for path in (f"/qa/webhooks/{endpoint['id']}", f"/qa/deliveries/{sent['id']}"):
        assert [client.get(path).status_code for client in (api, reviewer, stranger)] == [200, 403, 404]
    assert stranger.get("/qa/deliveries", {"webhook": endpoint["id"]}).json()["results"] == []
    assert signed_in(teammate).get("/w/clinic/settings/webhooks/").status_code == 403


def test_an_admin_adds_tests_resends_and_removes_an_endpoint_on_the_pages(pages, workspace, receiver):
    added = pages.post("/w/clinic/settings/webhooks/", {"url": receiver.url, "events": ["call.scored"]})
    endpoint = Destination.objects.get()
    assert endpoint.secret in added.text
    path = f"/w/clinic/settings/webhooks/{endpoint.pk}/"
    receiver.script.append(404)
    assert "Answered 404 Not Found." in pages.post(path + "test/", follow=True).text

    [link] = re.findall(r'href="([^"]+/deliveries/[^"]+)"', pages.get(path, {"state": "failed", "before": "?"}).text)
    assert "webhook.test" in pages.post(link, follow=True).text
    send_deliveries()
    assert Delivery.objects.get().state == "delivered"

    pages.post(path, {"url": receiver.url, "events": ["call.updated"]})
    assert Destination.objects.values_list("enabled", "events").get() == (False, ["call.updated"])
    pages.post(path + "remove/")
    assert Delivery.objects.count() == Destination.objects.count() == 0
    assert workspace.activity_set.filter(action__contains="webhook to 127.0.0.1").count() == 3
