"""Saving, testing and deleting alerts, with their destinations."""

from collections.abc import Sequence
from copy import copy

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor
from scoring.notifications.alerts import incidents
from scoring.notifications.alerts.changes import SETTINGS, AlertChanges
from scoring.notifications.alerts.messages import trial_message
from scoring.notifications.alerts.metrics import RULE_FIELDS
from scoring.notifications.alerts.models import Alert
from scoring.notifications.alerts.windows import WindowValue
from scoring.notifications.deliveries import destinations
from scoring.notifications.deliveries.models import Channel, Delivery, Destination, new_secret
from scoring.notifications.deliveries.test_messages import send_test

MAX_ALERTS, MAX_EMAILS = 200, 20
WATCHED = ("enabled", "cohort_id", "metric", "criterion", "tag")


@transaction.atomic
def save_alert(*, alert: Alert, changes: AlertChanges, actor: Actor) -> str | None:
    """Returns a new webhook's secret, to be shown once."""
    fields, adding = {name: value for name, value in changes.items() if name in SETTINGS}, alert._state.adding
    if not adding:
        alert.refresh_from_db(from_queryset=Alert.objects.select_for_update(no_key=True))
    elif Alert.objects.of(alert.workspace).count() >= MAX_ALERTS:
        raise ValidationError({"name": f"A workspace may have {MAX_ALERTS} alerts."})
    before = copy(alert)
    for name, value in fields.items():
        setattr(alert, name, value)
    if "criterion" in fields:
        alert.criterion = alert.cohort.rubric.key_of(alert.criterion)
    elif before.cohort_id not in (None, alert.cohort_id):
        alert.criterion = alert.cohort.rubric.key_of(before.criterion_name)
    for name in set(RULE_FIELDS) - set(alert.kind.fields):
        setattr(alert, name, Alert._meta.get_field(name).get_default())  # type: ignore[union-attr]
    alert.clean()
    if not adding and any(getattr(before, name) != getattr(alert, name) for name in WATCHED):
        _start_afresh(alert, before)
    alert.save()

    secret = None
    if "emails" in changes:
        _set_emails(alert, changes["emails"])
    if "slack_url" in changes:
        _set_url(alert, Channel.SLACK, changes["slack_url"])
    if "webhook_url" in changes:
        secret = _set_url(alert, Channel.WEBHOOK, changes["webhook_url"])
    verb = "Created" if adding else "Changed" if alert.enabled else "Turned off"
    Activity.record(workspace=alert.workspace, actor=actor, action=f"{verb} the alert “{alert}”: {alert.rule}")
    wake("scoring.notifications.alerts.tasks.evaluate_alerts")
    return secret


@transaction.atomic
def delete_alert(*, alert: Alert, actor: Actor) -> None:
    for locked in Alert.objects.filter(pk=alert.pk).select_for_update():
        Activity.record(workspace=locked.workspace, actor=actor, action=f"Deleted the alert “{locked}”")
        discard(locked, why="The alert was deleted.")


def discard(alert: Alert, *, why: str) -> None:
    """Call with the alert locked."""
    _close_incidents(alert, why)
    for destination in alert.destinations.all():
        destinations.retire(destination)
    alert.delete()


def try_alert(alert: Alert) -> list[Delivery]:
    return send_test(list(alert.destinations.all()), trial_message(alert))


def renew_secret(*, alert: Alert, actor: Actor) -> str:
    if not (webhooks := destinations_of(alert, Channel.WEBHOOK)):
        raise ValidationError({"webhook_url": "This alert has no webhook."})
    return destinations.renew_secret(destination=webhooks[0], actor=actor)


def destinations_of(alert: Alert, channel: Channel) -> list[Destination]:
    return [destination for destination in alert.destinations.all() if destination.channel == channel]


def _start_afresh(alert: Alert, before: Alert) -> None:
    _close_incidents(before, "The alert now watches something else." if alert.enabled else "The alert was turned off.")
    alert.watching_since, alert.checked_at, alert.reading, alert.undecided = timezone.now(), None, "", True


def _close_incidents(alert: Alert, why: str) -> None:
    """Whoever heard of an incident also hears that nothing watches it any more."""
    for incident in alert.incidents.filter(resolved_at=None):
        incidents.resolve(incident, WindowValue(None, why))
    incidents.clear_notice(alert)


def _set_emails(alert: Alert, emails: Sequence[str]) -> None:
    wanted = {email.lower(): email for email in emails}
    for destination in destinations_of(alert, Channel.EMAIL):
        if not wanted.pop(destination.address.lower(), None):
            destinations.remove(destination)
    for email in wanted.values():
        alert.destinations.create(workspace=alert.workspace, channel=Channel.EMAIL, address=email)


def _set_url(alert: Alert, channel: Channel, url: str | None) -> str | None:
    """A changed URL keeps its secret."""
    known = destinations_of(alert, channel)
    if url and not known:
        secret = new_secret() if channel == Channel.WEBHOOK else ""
        alert.destinations.create(workspace=alert.workspace, channel=channel, address=url, secret=secret)
        return secret
    for destination in known:
        if not url:
            destinations.remove(destination)
        elif url != destination.address:
            destinations.move(destination, url)
    return None
