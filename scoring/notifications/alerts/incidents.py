"""Opening and resolving incidents. Each step queues its message in the same transaction, under the alert's lock."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from qaproject.workspaces.notices import tell_admins, withdraw_notice
from scoring.notifications.alerts.messages import resolved_message, triggered_message
from scoring.notifications.alerts.models import Alert, Incident
from scoring.notifications.alerts.windows import WindowValue, read
from scoring.notifications.deliveries import outbox

logger = logging.getLogger(__name__)

# A figure that hovers at its threshold is one incident, not one at every sweep.
CLEAR_SWEEPS = 5


def check_all() -> bool:
    """Checks each alert once, and so always returns False."""
    for alert_id in Alert.objects.filter(enabled=True, cohort__deleting=False).values_list("pk", flat=True):
        try:
            check(alert_id)
        except Exception:
            logger.exception("Alert %s could not be checked.", alert_id)
            failure = "The last check failed. The operator's log says where."
            Alert.objects.filter(pk=alert_id).update(reading=failure, undecided=True)
    return False


@transaction.atomic
def check(alert_id: UUID) -> None:
    unlocked = Alert.objects.select_for_update(skip_locked=True, no_key=True, of=["self"])
    alert = unlocked.select_related("cohort", "workspace").filter(pk=alert_id, enabled=True).first()
    if alert is None:
        return
    now = timezone.now()
    readings = read(alert, now)
    standing = {incident.key: incident for incident in alert.incidents.filter(resolved_at=None)}
    for key, incident in standing.items():
        _follow(incident, readings.get(key, readings[""]), now)
    for key, reading in readings.items():
        if reading.breached and key not in standing:
            _open(alert, key, reading, now)
    alert.checked_at, alert.reading = now, " ".join(reading.summary for reading in readings.values())
    alert.undecided = any(reading.breached is None for reading in readings.values())
    alert.save(update_fields=["checked_at", "reading", "undecided"])
    _report_blindness(alert)


def resolve(incident: Incident, reading: WindowValue) -> None:
    incident.resolved_at, incident.resolution = timezone.now(), reading.summary
    incident.save(update_fields=["resolved_at", "resolution"])
    outbox.enqueue(incident.alert.destinations.all(), resolved_message(incident, reading))


def clear_notice(alert: Alert) -> None:
    withdraw_notice(alert.workspace_id, _topic(alert))


def _open(alert: Alert, key: str, reading: WindowValue, now: datetime) -> None:
    incident = alert.incidents.create(
        workspace=alert.workspace,
        key=key,
        summary=reading.summary,
        value=reading.value,
        calls=reading.calls,
        path=reading.path,
        opened_at=now,
    )
    outbox.enqueue(alert.destinations.all(), triggered_message(incident))


def _follow(incident: Incident, reading: WindowValue, now: datetime) -> None:
    clear_since = (incident.clear_since or now) if reading.breached is False else None
    if clear_since and now - clear_since >= timedelta(seconds=CLEAR_SWEEPS * settings.SWEEP_SECONDS):
        resolve(incident, reading)
    elif clear_since != incident.clear_since:
        incident.clear_since = clear_since
        incident.save(update_fields=["clear_since"])


def _report_blindness(alert: Alert) -> None:
    """A rubric edit can take away what an alert watches, and its silence would pass for good news."""
    if alert.undecided and (fault := alert.fault_in_rubric):
        subject = f"The alert “{alert}” cannot fire"
        tell_admins(workspace=alert.workspace, topic=_topic(alert), subject=subject, body=f"{fault} Edit the alert.")
    else:
        clear_notice(alert)


def _topic(alert: Alert) -> str:
    return f"alert-blind:{alert.pk}"
