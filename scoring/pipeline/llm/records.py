"""What the database holds around LLM requests: what each server takes, the free allowance, and all that was asked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from billing import llm_usage
from billing.models import Purpose
from qaproject.common.turns import release_database
from qaproject.workspaces.models import Workspace
from scoring.pipeline.llm.client import LlmClient
from scoring.pipeline.models import ServerTrait
from scoring.pipeline.servers import LlmServer

# Servers are upgraded, and a passing fault can look like a refusal.
TRAITS_LAST = timedelta(days=7)
# Outside the queue a request holds a thread that pages or other tasks need.
LONGEST_WAIT_SECONDS = 300


@contextmanager
def llm_client(server: LlmServer, *, workspace: Workspace | None, purpose: Purpose) -> Iterator[LlmClient]:
    """Holds no connection while it is open. Call it outside a transaction, which would take the record if it failed.

    With no workspace, the requests are the operator's own.
    """
    if purpose != Purpose.EVALUATION:
        server = replace(server, timeout=min(server.timeout, LONGEST_WAIT_SECONDS))
    client = LlmClient(server, workspace.pk if workspace else None, purpose, traits_of([server])[server.key])
    client.permits = permits_for(server, workspace, purpose)
    release_database()
    try:
        yield client
    finally:
        save_records([client])


def traits_of(servers: Iterable[LlmServer]) -> dict[str, dict[str, bool]]:
    """By the server's key."""
    rows = ServerTrait.objects.filter(
        server__in={server.key for server in servers}, learnt_at__gt=timezone.now() - TRAITS_LAST
    )
    traits: dict[str, dict[str, bool]] = defaultdict(dict)
    for key, name, sent in rows.values_list("server", "name", "sent"):
        traits[key][name] = sent
    return traits


def permits_for(server: LlmServer, workspace: Workspace | None, purpose: Purpose) -> Iterator[object] | None:
    if workspace is None or server.workspace_id or purpose not in llm_usage.FREE_PURPOSES:
        return None
    return iter(range(llm_usage.allowance(workspace).remaining))


def save_records(clients: Collection[LlmClient]) -> None:
    """Safe to call again, after a failure or a success."""
    requests = [(client, list(client.unsaved)) for client in clients]
    if not any(made for _, made in requests):
        return
    owners = {each.workspace_id for each in clients if each.workspace_id}
    with transaction.atomic():
        present = {None, *Workspace.objects.filter(pk__in=owners).values_list("pk", flat=True)}
        llm_usage.record([each for client, made in requests if client.workspace_id in present for each in made])
        _save_traits([client for client in clients if client.server.workspace_id in present])
    for client, made in requests:
        client.learnt.clear()
        for _ in made:
            client.unsaved.popleft()


def _save_traits(clients: list[LlmClient]) -> None:
    traits = {
        (client.server.key, name): ServerTrait(
            server=client.server.key, name=name, sent=sent, workspace_id=client.server.workspace_id
        )
        for client in clients
        for name, sent in client.learnt.copy().items()
    }
    ServerTrait.objects.bulk_create(
        [traits[key] for key in sorted(traits)],
        update_conflicts=True,
        unique_fields=["server", "name"],
        update_fields=["sent", "learnt_at"],
    )
