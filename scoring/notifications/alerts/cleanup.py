"""What alerts do when their cohort or a recipient has gone. Both go in lower layers, which know nothing of alerts."""

from django.db import transaction

from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Departure
from scoring.insights.reports import schedules
from scoring.notifications.alerts.actions import destinations_of, discard
from scoring.notifications.alerts.models import Alert
from scoring.notifications.deliveries import destinations
from scoring.notifications.deliveries.models import Channel


@transaction.atomic
def discard_one_of_a_deleted_cohort() -> bool:
    alert = Alert.objects.filter(cohort__deleting=True).select_for_update(of=["self"]).first()
    if alert:
        discard(alert, why="The cohort was deleted, and the alert with it.")
        wake("scoring.results.tasks.purge_cohorts")
    return bool(alert)


@transaction.atomic
def follow_one_departure() -> bool:
    """An address that an admin entered after its owner had left is meant, and stays."""
    departure = Departure.objects.select_for_update().first()
    if departure is None:
        return False
    workspace = departure.workspace
    for alert in Alert.objects.filter(workspace=workspace).select_for_update(no_key=True).order_by("pk"):
        for recipient in destinations_of(alert, Channel.EMAIL):
            if recipient.address.lower() == departure.email and recipient.created_at <= departure.at:
                destinations.remove(recipient)
                action = f"Took {departure.email} off the alert “{alert}”"
                Activity.objects.create(workspace=workspace, actor=departure.actor, action=action)
    schedules.follow_departure(departure)
    departure.delete()
    return True
