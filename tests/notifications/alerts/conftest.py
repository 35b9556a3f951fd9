import pytest

from tests.factories import add_cohort, says
from tests.notifications.deliveries.conftest import receiver  # noqa: F401


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace, criteria=[says("hello", critical=True), says("help")])


@pytest.fixture
def add_alert(api, cohort, receiver):  # noqa: F811
    """By default it fires on two failures in an hour, to the receiver."""

    def add(**fields):
        rule = {"metric": "qa_failure_count", "comparator": "ge", "threshold": 2}
        given = {"name": "Watch", "cohort": str(cohort.pk), "webhook_url": receiver.url, **rule, **fields}
        reply = api.post("/qa/alerts", given)
        assert reply.status_code == 201, reply.text
        return reply.json()

    return add
