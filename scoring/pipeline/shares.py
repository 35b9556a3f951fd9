"""How many jobs a worker may take from each workspace, given what it already holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count

from qaproject.common import locks
from scoring.pipeline import queue
from scoring.pipeline.models import Job, Priority
from scoring.pipeline.servers import LlmServer

# A workspace's own judge may hang, so it never gets all of a worker's slots.
OWN_JUDGE_SHARE = 0.75
# Calls in memory that wait for the processor or the database: of one workspace, and of all.
BACKLOG, TOTAL_BACKLOG = 128, 384
LOCAL_CLAIM = 64


@dataclass(frozen=True)
class Load:
    """A worker's jobs by workspace. Those `asking` are among the `held`, and those `lingering` among the asking."""

    held: Counter[UUID] = field(default_factory=Counter)
    asking: Counter[UUID] = field(default_factory=Counter)
    # Flex requests that are slow to answer. A live call may use their slots meanwhile.
    lingering: Counter[UUID] = field(default_factory=Counter)


@transaction.atomic
def lease_shares(servers: Mapping[UUID, LlmServer | None], slots: int, load: Load) -> list[Job]:
    """`slots` is how many more requests may be in flight. Workspaces with no server need none."""
    backlog = load.held - load.asking
    most = BACKLOG + settings.JUDGE_CONCURRENCY if backlog.total() < TOTAL_BACKLOG else 1
    room = {workspace: most - backlog[workspace] for workspace in servers}
    local = {workspace: room[workspace] for workspace, server in servers.items() if server is None}
    remote = {workspace: server for workspace, server in servers.items() if server}
    for workspace, free in _free_under_own_limits(remote).items():
        room[workspace] = min(room[workspace], free)
    jobs = queue.lease(slots=slots, shares=_shares(remote, room, load.asking))
    taken = Counter(job.workspace_id for job in jobs)
    if lingering := min(load.lingering.total(), settings.JUDGE_CONCURRENCY):
        room = {workspace: free - taken[workspace] for workspace, free in room.items()}
        shares = _shares(remote, room, load.asking + taken - load.lingering)
        jobs += queue.lease(slots=slots + lingering - len(jobs), shares=shares, priorities=[Priority.LIVE])
    return jobs + queue.lease(slots=LOCAL_CLAIM, shares=local)


def _shares(servers: Mapping[UUID, LlmServer], room: Mapping[UUID, int], asking: Counter[UUID]) -> dict[UUID, int]:
    own_slots = max(1, int(settings.JUDGE_CONCURRENCY * OWN_JUDGE_SHARE))
    return {
        workspace: min(room[workspace], own_slots - asking[workspace]) if server.workspace_id else room[workspace]
        for workspace, server in servers.items()
    }


def _free_under_own_limits(servers: Mapping[UUID, LlmServer]) -> dict[UUID, int]:
    """A workspace's limit holds for all workers together, so they take turns to count and lease."""
    limits = {workspace: server.concurrency for workspace, server in servers.items() if server.concurrency}
    for workspace in sorted(limits):
        locks.hold(f"judge-slots:{workspace}")
    leased = dict(queue.leased().filter(workspace__in=limits).values_list("workspace").annotate(Count("pk")))
    return {workspace: limit - leased.get(workspace, 0) for workspace, limit in limits.items()}
