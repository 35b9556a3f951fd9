import sys
from typing import Any

from celery import bootsteps

from cohorts.models import Cohort
from qaproject.celery import app, work_through
from scoring import deletion
from scoring.models import Heartbeat
from scoring.pipeline import backfilling, loop, rescoring
from scoring.retention import expiry
from scoring.sampling import reweighing


class Scoring(bootsteps.StartStopStep):
    """Runs the scoring loop for as long as the worker does, with or without a broker."""

    def create(self, worker: Any) -> loop.ScoringLoop:
        # Threads that wait on sockets should not queue behind a computing one for Python's default 5 ms.
        sys.setswitchinterval(0.001)
        return loop.ScoringLoop()

    def terminate(self, worker: Any) -> None:
        self.stop(worker)


app.steps["worker"].add(Scoring)


@app.task
def score() -> None:
    loop.more_to_do.set()


@app.task
def sweep() -> None:
    Heartbeat.record(Heartbeat.BEAT)
    rescoring.sweep()


@app.task
def queue_rescoring() -> None:
    work_through(rescoring.queue_some)


@app.task
def reweigh_samples() -> None:
    for cohort in Cohort.objects.filter(backfill=None).select_related("workspace"):
        reweighing.reweigh(cohort)


@app.task
def advance_backfills() -> None:
    work_through(backfilling.advance_all)


@app.task
def purge_cohorts() -> None:
    work_through(deletion.purge_some)


@app.task
def apply_retention() -> None:
    work_through(expiry.expire_some)
