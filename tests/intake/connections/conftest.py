import pytest
from django.urls import reverse

from scoring.intake.connections.models import Connection


@pytest.fixture
def connect(pages, workspace, settings):
    """Adds a connection through its form. A `server` is the platform's API; without one, nothing is fetched."""
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]

    def add(source, method="pull", server=None, **fields):
        given = {"name": "Shop", "history_days": 7, "webhook_secret": "test-key"}
        if server:
            given |= {"base_url": server.url, "api_key": server.key}
        address = f"{reverse('connection-add', args=[workspace.slug])}?source={source}&method={method}"
        reply = pages.post(address, given | fields)
        assert "errorlist" not in reply.text
        return Connection.objects.latest("pk")

    return add


@pytest.fixture
def press(pages, workspace):
    def post(button, connection, **fields):
        return pages.post(reverse(f"connection-{button}", args=[workspace.slug, connection.pk]), fields)

    return post
