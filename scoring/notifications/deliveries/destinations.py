"""Adding, changing and removing destinations."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import BaseModel

from qaproject.celery import wake
from qaproject.common.outbound import validate_url
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.notifications.deliveries import outbox
from scoring.notifications.deliveries.after_call import endpoints_of, hold_endpoints
from scoring.notifications.deliveries.messages import Message, page_url
from scoring.notifications.deliveries.models import CallEvent, Channel, Delivery, Destination, new_secret
from scoring.notifications.deliveries.test_messages import send_test

MAX_ENDPOINTS = 10
MAX_URL_LENGTH = 2000
SLACK_HOST = "hooks.slack.com"


class Ping(BaseModel):
    workspace: str


def validate_address(url: str) -> None:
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
def add_endpoint(*, workspace: Workspace, url: str, events: list[str] | None = None, actor: Actor) -> Destination:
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
        events=sorted(set(events or [CallEvent.SCORED.value])),
    )
    Activity.record(workspace=workspace, actor=actor, action=f"Added a webhook to {endpoint}")
    return endpoint


@transaction.atomic
def change_endpoint(*, endpoint: Destination, changes: Mapping[str, Any], actor: Actor) -> None:
    """Takes `url`, `events` and `enabled`. Messages that are waiting go to the new URL."""
    hold_endpoints(endpoint.workspace_id, changing=True)
    endpoint.refresh_from_db()
    if changes.get("url", endpoint.address) != endpoint.address:
        _refuse_duplicate(endpoint.workspace, changes["url"])
        move(endpoint, changes["url"])
    endpoint.events = sorted(set(changes.get("events", endpoint.events)))
    endpoint.enabled = changes.get("enabled", endpoint.enabled)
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


def _refuse_duplicate(workspace: Workspace, url: str) -> None:
    if url in endpoints_of(workspace.pk).values_list("address", flat=True):
        raise ValidationError({"url": "Another endpoint has this URL."})
