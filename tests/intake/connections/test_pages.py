import pytest
from django.urls import reverse
from django.utils import timezone

from scoring.intake.connections.models import Connection
from scoring.intake.connections.tasks import poll_connections
from tests.clients import signed_in
from tests.cohorts.platforms.payloads import CALLS
from tests.cohorts.platforms.servers import APIS, serve
from tests.database_dump import everything_stored
from tests.intake.connections.senders import deliver, stored_ids


@pytest.mark.parametrize("source", APIS)
def test_the_test_button_tries_the_key_and_stores_no_call(connect, press, source):
    with serve(source, [CALLS[source](1, timezone.now())]) as server:
        connection = connect(source, server=server)
        assert "lists 1 finished call in" in press("test", connection).text
        server.key = "changed"
        assert "refused the API key" in press("test", connection).text
    assert stored_ids() == []


def test_a_webhooks_test_says_whether_its_address_can_be_reached(connect, press, settings):
    connection = connect("messages")
    with serve("vapi", []) as something_else:
        settings.PUBLIC_URL = something_else.url
        assert "does not lead back here" in press("test", connection).text
        settings.OUTBOUND_ALLOW = []
        assert "not a public https address" in press("test", connection).text


def test_a_webhooks_test_passes_when_its_address_leads_here(live_server, transactional_db, connect, press, settings):
    settings.PUBLIC_URL = live_server.url.replace("localhost", "127.0.0.1")
    assert "The webhook URL leads here" in press("test", connect("messages")).text


def test_a_secret_is_shown_once_and_the_replaced_one_stops_working(connect, press, pages):
    connection = connect("vapi", "webhook")
    old, reply = connection.webhook_secret, press("secret", connection)
    connection.refresh_from_db()
    page = pages.get(connection.get_absolute_url()).text
    assert connection.webhook_secret in reply.text and connection.webhook_secret not in page
    assert connection.webhook_url in page
    assert [deliver(connection, {}, secret=each).status_code for each in (old, None)] == [401, 200]


def test_a_stored_key_is_hidden_kept_and_not_sent_to_a_new_address(connect, pages):
    with serve("vapi", []) as server, serve("vapi", []) as elsewhere:
        address = connect("vapi", server=server).get_absolute_url()
        refusal = pages.post(address, {"name": "Shop", "base_url": elsewhere.url}).text
        pages.post(address, {"name": "Renamed", "base_url": server.url})
        poll_connections()
    assert "Enter the key again" in refusal and server.requests and not elsewhere.requests
    assert Connection.objects.values_list("name", "api_key").get() == ("Renamed", server.key)
    assert server.key not in refusal + pages.get(address).text + everything_stored()


def test_the_list_shows_the_last_error_and_a_mended_key_is_tried_at_once(connect, pages, workspace):
    with serve("vapi", [CALLS["vapi"]("1", timezone.now())]) as server:
        connection = connect("vapi", server=server, api_key="wrong")
        poll_connections()
        assert "refused the API key" in pages.get(reverse("connections", args=[workspace.slug])).text
        pages.post(connection.get_absolute_url(), {"name": "Shop", "base_url": server.url, "api_key": server.key})
        poll_connections()
    assert stored_ids() == ["1"]


def test_removing_a_connection_keeps_its_calls(connect, press):
    with serve("vapi", [CALLS["vapi"]("1", timezone.now())]) as server:
        connection = connect("vapi", server=server)
        poll_connections()
    press("remove", connection)
    assert (stored_ids(), Connection.objects.count()) == (["1"], 0)


def test_a_teammate_sees_the_status_alone_and_an_outsider_nothing(connect, teammate, outsider, other_workspace):
    connection = connect("livekit")
    page = signed_in(teammate).get(connection.get_absolute_url()).text
    assert "Waiting for a call" in page and connection.webhook_url not in page
    address = reverse("connection", args=[other_workspace.slug, connection.pk])
    assert signed_in(outsider).get(address).status_code == 404
