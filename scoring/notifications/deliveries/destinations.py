"""Adding, changing and removing destinations."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator
from django.db import transaction
from pydantic import BaseModel

from qaproject.celery import wake
from qaproject.common.outbound import validate_url
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.notifications.deliveries import outbox
from scoring.notifications.deliveries.after_call import endpoints_of, hold_endpoints
from scoring.notifications.deliveries.messages import Message, page_url
from scoring.notifications.deliveries.models import CallEvent, Channel, Delivery, Destination, State, new_secret
from scoring.notifications.deliveries.test_messages import send_test

MAX_ENDPOINTS = 10
MAX_URL_LENGTH = 2000
SLACK_HOST = "hooks.slack.com"


class Ping(BaseModel):
    workspace: str


def validate_address(url: str) -> None:
    MaxLengthValidator(MAX_URL_LENGTH)(url)
    validate_url(url)
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ValidationError("This is not a valid URL.") from None
    if "@" in parts.netloc:
        raise ValidationError("Leave the user name and password out of the URL.")
    if any(character.isspace() for character in url):
        raise ValidationError("A URL holds no spaces.")


def validate_webhook_url(url: str) -> None:
    validate_address(url)
    if urlsplit(url).hostname == SLACK_HOST:
        raise ValidationError("Slack cannot read signed webhooks. Give this as an alert's Slack URL instead.")


@transaction.atomic
def add_endpoint(
    *,
    workspace: Workspace,
    url: str,
    events: Sequence[str] = (CallEvent.SCORED.value,),
    enabled: bool = True,
    actor: Actor,
) -> Destination:
    """Show its `secret` now; nothing shows it later."""
    hold_endpoints(workspace.pk, changing=True)
    if endpoints_of(workspace.pk).count() >= MAX_ENDPOINTS:
        raise ValidationError({"url": f"A workspace may have {MAX_ENDPOINTS} endpoints."})
    _refuse_duplicate(workspace, url)
    endpoint = Destination.objects.create(
        workspace=workspace,
        channel=Channel.WEBHOOK,
        address=url,
        secret=new_secret(),
        events=sorted(set(events)),
        enabled=enabled,
    )
    Activity.record(workspace=workspace, actor=actor, action=f"Added a webhook to {endpoint}")
    return endpoint


@transaction.atomic
def change_endpoint(
    *,
    endpoint: Destination,
    url: str | None = None,
    events: Sequence[str] | None = None,
    enabled: bool | None = None,
    actor: Actor,
) -> None:
    """What is left out stays as it is. Messages that are waiting go to the new URL."""
    hold_endpoints(endpoint.workspace_id, changing=True)
    endpoint.refresh_from_db()
    if url and url != endpoint.address:
        _refuse_duplicate(endpoint.workspace, url)
        move(endpoint, url)
    endpoint.events = sorted(set(events or endpoint.events))
    endpoint.enabled = endpoint.enabled if enabled is None else enabled
    endpoint.save(update_fields=["events", "enabled"])
    action = f"{'Changed' if endpoint.enabled else 'Turned off'} the webhook to {endpoint}"
    Activity.record(workspace=endpoint.workspace, actor=actor, action=action)
    wake(outbox.SEND_TASK)


@transaction.atomic
def remove_endpoint(*, endpoint: Destination, actor: Actor) -> None:
    hold_endpoints(endpoint.workspace_id, changing=True)
    Activity.record(workspace=endpoint.workspace, actor=actor, action=f"Removed the webhook to {endpoint}")
    remove(endpoint)


def ping(endpoint: Destination) -> Delivery:
    workspace = endpoint.workspace
    message = Message("webhook.test", Ping(workspace=workspace.slug), "Test", "", page_url("webhooks", workspace))
    return send_test([endpoint], message)[0]


@transaction.atomic
def renew_secret(*, destination: Destination, actor: Actor) -> str:
    destination.secret = new_secret()
    destination.save(update_fields=["secret"])
    action = f"Replaced the signing secret of the webhook to {destination}"
    Activity.record(workspace=destination.workspace, actor=actor, action=action)
    return destination.secret


def move(destination: Destination, address: str) -> None:
    destination.address = address
    destination.save(update_fields=["address"])
    outbox.revive(destination)
    destination.refresh_from_db()


def remove(destination: Destination) -> None:
    outbox.clear_notice(destination)
    for locked in Destination.objects.filter(pk=destination.pk).select_for_update():
        locked.delete()


def retire(destination: Destination) -> None:
    """Removes it once its waiting messages are sent, or given up."""
    if destination.deliveries.filter(state=State.PENDING).exists():
        outbox.clear_notice(destination)
        Destination.objects.filter(pk=destination.pk).update(alert=None, retired=True)
    else:
        remove(destination)


def _refuse_duplicate(workspace: Workspace, url: str) -> None:
    if url in endpoints_of(workspace.pk).values_list("address", flat=True):
        raise ValidationError({"url": "Another endpoint has this URL."})
