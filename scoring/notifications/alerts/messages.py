"""An alert's messages."""

from uuid import UUID

from django.conf import settings
from pydantic import BaseModel

from scoring.notifications.alerts.models import Alert, Incident
from scoring.notifications.alerts.windows import WindowValue
from scoring.notifications.deliveries.messages import Message, page_url


class AlertEvent(BaseModel):
    alert_id: UUID
    incident_id: UUID | None
    name: str
    cohort: UUID
    cohort_name: str
    metric: str
    comparator: str | None
    threshold: float | None
    window_minutes: int
    value: float | None
    calls: int | None
    summary: str
    url: str


def triggered_message(incident: Incident) -> Message:
    reading = WindowValue(True, incident.summary, incident.path, incident.value, incident.calls)
    return _message(incident.alert, "alert.triggered", "Alert", reading, incident)


def resolved_message(incident: Incident, reading: WindowValue) -> Message:
    word = "All clear" if reading.breached is False else "Closed"
    return _message(incident.alert, "alert.resolved", word, reading, incident)


def trial_message(alert: Alert) -> Message:
    return _message(alert, "alert.test", "Test", WindowValue(None, "This is a test of where the alert's messages go."))


def _message(alert: Alert, event: str, word: str, reading: WindowValue, incident: Incident | None = None) -> Message:
    url = settings.PUBLIC_URL + incident.path if incident else page_url("alert", alert.workspace, alert.pk)
    data = AlertEvent(
        alert_id=alert.pk,
        incident_id=incident.pk if incident else None,
        name=alert.name,
        cohort=alert.cohort_id,
        cohort_name=alert.cohort.name,
        metric=alert.metric,
        comparator=alert.comparator or None,
        threshold=alert.threshold,
        window_minutes=alert.window_minutes,
        value=reading.value,
        calls=reading.calls,
        summary=reading.summary,
        url=url,
    )
    text = f"{reading.summary}\nCohort: {alert.cohort}\nRule: {alert.rule}"
    return Message(event, data, f"[{alert.workspace}] {word}: {alert}", text, url)
