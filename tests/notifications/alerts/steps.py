from datetime import timedelta
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from scoring.notifications.alerts.models import Incident
from scoring.notifications.alerts.tasks import evaluate_alerts
from scoring.notifications.deliveries.tasks import send_deliveries
from tests.factories import a_call, add_calls, settle

# They score 100, 50 and 0. The last also fails the critical criterion.
GOOD, WEAK, BAD = "Hello, can I help?", "Hello.", "What?"


def arrive(workspace, *speeches, minutes_ago=5, **fields):
    started = (timezone.now() - timedelta(minutes=minutes_ago)).isoformat()
    add_calls(workspace, *(a_call(uuid4(), speech, started_at=started, **fields) for speech in speeches))


def score(workspace, *speeches, **fields):
    arrive(workspace, *speeches, **fields)
    settle()


def sweep():
    evaluate_alerts()
    send_deliveries()


def sweep_for_a_while():
    sweep()
    Incident.objects.update(clear_since=F("clear_since") - timedelta(minutes=10))
    sweep()
