from typing import Any

from celery import bootsteps

from qaproject.celery import app, work_through
from qaproject.common.threads import share_the_interpreter
from scoring.pipeline import backfills, loop, rescores
from scoring.pipeline.models import Heartbeat


class Scoring(bootsteps.StartStopStep):
    """Runs the scoring loop for as long as the worker does, with or without a broker."""

    def create(self, worker: Any) -> loop.ScoringLoop:
        share_the_interpreter()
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
    rescores.sweep()


@app.task
def queue_rescoring() -> None:
    work_through(rescores.queue_some)


@app.task
def advance_backfills() -> None:
    work_through(backfills.advance_all)
