"""The state of the service as a whole. It names no call and quotes nothing from one."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q
from django.utils import timezone

from cohorts.models import Backfill
from qaproject.schedule import sweep_seconds
from scoring.insights.embedder import grouping_fault
from scoring.insights.models import GroupingFault
from scoring.notifications.deliveries.models import Delivery, State
from scoring.pipeline.loop import HEARTBEAT_SECONDS, MISSED_BEATS
from scoring.pipeline.models import Heartbeat, Job, JudgeHealth, Priority

JUDGES_SHOWN_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Lane:
    name: str
    waiting: int = 0
    running: int = 0
    retrying: int = 0
    oldest_seconds: float = 0


@dataclass(frozen=True)
class Process:
    name: str
    at: datetime
    age_seconds: float
    alive: bool


@dataclass(frozen=True)
class ServiceStatus:
    lanes: list[Lane]
    backfills: int
    deliveries: int
    workers: list[Process]
    beat: Process | None
    judges: list[JudgeHealth]
    grouping_fault: GroupingFault | None

    @property
    def workers_alive(self) -> int:
        return sum(worker.alive for worker in self.workers)

    @property
    def waiting(self) -> int:
        return sum(lane.waiting for lane in self.lanes)

    @property
    def oldest_seconds(self) -> float:
        return max(lane.oldest_seconds for lane in self.lanes)


def service_status() -> ServiceStatus:
    now = timezone.now()
    processes = {beat.name: _process(beat, now) for beat in Heartbeat.objects.order_by("-at")}
    judges = JudgeHealth.objects.filter(updated_at__gt=now - JUDGES_SHOWN_FOR).select_related("workspace")
    return ServiceStatus(
        lanes=_lanes(now),
        backfills=Backfill.objects.count(),
        deliveries=Delivery.objects.filter(state=State.PENDING).count(),
        beat=processes.pop(Heartbeat.BEAT, None),
        workers=list(processes.values()),
        judges=list(judges.order_by("-updated_at")),
        grouping_fault=grouping_fault(),
    )


def _process(heartbeat: Heartbeat, now: datetime) -> Process:
    interval = sweep_seconds() if heartbeat.name == Heartbeat.BEAT else HEARTBEAT_SECONDS
    age = (now - heartbeat.at).total_seconds()
    return Process(heartbeat.name, heartbeat.at, age, alive=age < MISSED_BEATS * interval)


def _lanes(now: datetime) -> list[Lane]:
    due = Q(due_at__lte=now)
    rows = Job.objects.values_list("priority").annotate(
        waiting=Count("pk", filter=due),
        running=Count("pk", filter=~due & Q(lease__isnull=False)),
        retrying=Count("pk", filter=Q(due_at__gt=now, lease=None)),
        oldest=Min("due_at", filter=due, default=now),
    )
    found = {priority: (*counts, (now - oldest).total_seconds()) for priority, *counts, oldest in rows}
    return [Lane(priority.name.lower(), *found.get(priority, ())) for priority in Priority]
