"""Adding, changing, pausing and removing connections."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor, Notice
from scoring.intake.connections import inbox, polls
from scoring.intake.connections.models import Connection, Poll
from scoring.intake.deleted_calls import kept_since
from scoring.intake.ingest import finish_history

# The others send whichever token they are given.
BRING_THEIR_OWN_SECRET = {"retell", "elevenlabs"}


def issues_secret(connection: Connection) -> bool:
    return not connection.pulls and connection.source not in BRING_THEIR_OWN_SECRET


@transaction.atomic
def add_connection(*, connection: Connection, history_days: int, actor: Actor) -> None:
    if issues_secret(connection):
        connection.webhook_secret = secrets.token_urlsafe(32)
    connection.save()
    if connection.pulls:
        now, place = timezone.now(), {"workspace": connection.workspace, "connection": connection}
        Poll.objects.create(since=now - polls.OVERLAP, **place)
        if history_days:
            since = now - timedelta(days=history_days)
            Poll.objects.create(since=max(since, kept_since(connection.workspace) or since), is_history=True, **place)
        wake(polls.TASK)
    _record(connection, actor, "Added")


@transaction.atomic
def change_connection(*, connection: Connection, actor: Actor) -> None:
    """What failed under the old settings is tried again at once."""
    if connection.hold():
        account = Connection.objects.values_list("base_url", "api_key").get(pk=connection.pk)
        if account != (connection.base_url, connection.api_key):
            connection.polls.update(cursor=None)
        connection.save(update_fields=["name", "base_url", "api_key", "webhook_secret"])
        retry_now(connection)
        _record(connection, actor, "Changed")


@transaction.atomic
def replace_secret(*, connection: Connection, actor: Actor) -> None:
    connection.webhook_secret = secrets.token_urlsafe(32)
    connection.save(update_fields=["webhook_secret"])
    _record(connection, actor, "Replaced the secret of")


@transaction.atomic
def set_paused(*, connection: Connection, paused: bool, actor: Actor) -> None:
    connection.hold()
    Connection.objects.filter(pk=connection.pk).update(paused=paused)
    retry_now(connection)
    _record(connection, actor, "Paused" if paused else "Resumed")


@transaction.atomic
def retry_now(connection: Connection) -> None:
    connection.hold()
    # Taking the lease away discards a page that is being fetched.
    connection.polls.update(lease=None, tries=0, due_at=timezone.now())
    Notice.objects.filter(workspace=connection.workspace, topic=polls.notice_topic(connection)).delete()
    inbox.replay(connection)
    wake(polls.TASK)


@transaction.atomic
def skip_call(*, connection: Connection, external_id: str, actor: Actor) -> None:
    """Gives up on a call that the platform lists but fails to return, so that the calls behind it arrive."""
    connection.hold()
    polls = list(Poll.objects.filter(connection=connection))
    if external_id and any(poll.failures and poll.stuck_on == external_id for poll in polls):
        for poll in polls:
            poll.skipped.append(external_id)
            poll.save(update_fields=["skipped"])
        retry_now(connection)
        _record(connection, actor, f"Skipped the call {external_id} on")


@transaction.atomic
def discard_failed(*, connection: Connection, actor: Actor) -> None:
    connection.hold()
    connection.arrivals.exclude(error="").delete()
    _record(connection, actor, "Discarded the unread deliveries of")


@transaction.atomic
def remove_connection(*, connection: Connection, actor: Actor) -> None:
    """Its calls stay."""
    connection.hold()
    if connection.polls.filter(is_history=True).exists():
        finish_history(workspace=connection.workspace)
    Notice.objects.filter(workspace=connection.workspace, topic=polls.notice_topic(connection)).delete()
    _record(connection, actor, "Removed")
    connection.delete()


def _record(connection: Connection, actor: Actor, verb: str) -> None:
    Activity.record(workspace=connection.workspace, actor=actor, action=f"{verb} the connection “{connection}”")
