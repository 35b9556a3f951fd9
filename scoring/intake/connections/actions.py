"""Adding, changing, pausing and removing connections."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor, Notice
from qaproject.workspaces.notices import withdraw_notice
from scoring.intake.connections import arrivals, calls, inbox, polls
from scoring.intake.connections.models import TO_FETCH, Connection, Poll, Waiting
from scoring.intake.deleted_calls import kept_since
from scoring.intake.ingest import finish_history

ACCOUNT = ("base_url", "api_key")
SELECTION = ("only_agents", "only_numbers", "only_variables")


@transaction.atomic
def add_connection(*, connection: Connection, history_days: int, actor: Actor) -> None:
    if connection.issues_secret:
        connection.webhook_secret = secrets.token_urlsafe(32)
    connection.save()
    if connection.pulls:
        Poll.objects.create(workspace=connection.workspace, connection=connection, since=timezone.now() - polls.OVERLAP)
        _fetch_history(connection, history_days)
        wake(polls.TASK)
    _record(connection, actor, "Added")


@transaction.atomic
def change_connection(*, connection: Connection, history_days: int, actor: Actor) -> None:
    """What failed under the old settings is tried again at once."""
    if not connection.hold():
        return
    before = Connection.objects.get(pk=connection.pk)
    if any(getattr(before, name) != getattr(connection, name) for name in ACCOUNT):
        connection.polls.update(cursor=None)
    if before.selection != connection.selection:
        connection.left_out.all().delete()
        Connection.objects.filter(pk=connection.pk).update(calls_left_out=0)
    connection.save(update_fields=["name", "webhook_secret", "swap_sides", *ACCOUNT, *SELECTION])
    _fetch_history(connection, history_days)
    retry_now(connection)
    _record(connection, actor, "Changed")


def _fetch_history(connection: Connection, days: int) -> None:
    if not days:
        return
    unfinished = connection.polls.filter(is_history=True)
    since = min([timezone.now() - timedelta(days=days), *unfinished.values_list("since", flat=True)])
    unfinished.delete()
    since = max(since, kept_since(connection.workspace) or since)
    Poll.objects.create(workspace=connection.workspace, connection=connection, since=since, is_history=True)
    Connection.objects.filter(pk=connection.pk).update(history_note="")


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
    withdraw_notice(connection.workspace_id, polls.notice_topic(connection))
    inbox.replay(connection, Waiting.DELIVERY, *TO_FETCH)
    wake(polls.TASK)


@transaction.atomic
def keep_both(*, connection: Connection, actor: Actor) -> None:
    """From now on, a call whose id a different call has is stored under a second id."""
    connection.hold()
    Connection.objects.filter(pk=connection.pk).update(keeps_both=True)
    inbox.replay(connection, Waiting.CLASH)
    _record(connection, actor, "Kept both calls where ids clash, on")


@transaction.atomic
def discard_failed(*, connection: Connection, kind: Waiting, actor: Actor) -> None:
    connection.hold()
    failed = connection.arrivals.filter(kind=kind).exclude(error="")
    if kind in (Waiting.CALL, Waiting.CLASH, Waiting.UNFINISHED):
        calls.leave_out(connection, list(failed.values_list("external_id", flat=True)))
    count, _ = failed.delete()
    arrivals.clear_notice_if_whole(connection)
    _record(connection, actor, f"Discarded {count:,} waiting ({kind.label}) on")


@transaction.atomic
def remove_connection(*, connection: Connection, actor: Actor) -> None:
    """Its calls stay."""
    connection.hold()
    if connection.polls.filter(is_history=True).exists():
        finish_history(workspace=connection.workspace)
    Notice.objects.filter(workspace=connection.workspace, topic__endswith=f":{connection.pk}").delete()
    _record(connection, actor, "Removed")
    connection.delete()


def _record(connection: Connection, actor: Actor, verb: str) -> None:
    Activity.record(workspace=connection.workspace, actor=actor, action=f"{verb} the connection “{connection}”")
