import pytest

from tests.notifications.deliveries.receiver import Receiver


@pytest.fixture
def receiver(settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with Receiver() as server:
        yield server


@pytest.fixture
def endpoint(api, receiver):
    return api.post("/qa/webhooks", {"url": receiver.url}).json()
