"""Real threads on real connections."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from billing.models import UsageEntry
from cohorts.calls.models import Call
from scoring.models import Evaluation, Result, Skip
from scoring.pipeline.loop import ScoringLoop
from scoring.pipeline.models import Job
from tests.factories import a_call, add_calls, add_cohort, backfill

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*actions):
    start = Barrier(len(actions))

    def run(action):
        start.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def sending(workspace, ids):
    return lambda: add_calls(workspace, *(a_call(each, started_at="2026-03-02T09:00:00Z") for each in ids))


def test_the_same_calls_sent_at_once_are_stored_once(workspace):
    add_cohort(workspace)
    created = at_once(*(sending(workspace, range(20)[::step]) for step in (1, -1, 1, -1)))
    assert sum(map(len, created)) == Call.objects.count() == Result.objects.count() == 20


def test_parallel_arrivals_cannot_overshoot_the_weekly_maximum(workspace):
    add_cohort(workspace, weekly_max=5)
    at_once(*(sending(workspace, range(first, first + 3)) for first in range(0, 24, 3)))
    assert (Result.objects.count(), Skip.objects.count()) == (5, 19)


def test_calls_that_arrive_while_a_cohort_is_saved_are_all_seen(workspace):
    at_once(lambda: add_cohort(workspace), *(sending(workspace, [number]) for number in range(6)))
    backfill()
    assert Result.objects.count() == 6


def test_two_workers_ask_about_each_call_once(workspace, llm, settings):
    settings.JUDGE_CONCURRENCY = 4
    add_cohort(workspace, criteria=[{"name": "Polite"}])
    sending(workspace, range(30))()
    workers, deadline = [ScoringLoop(), ScoringLoop()], time.monotonic() + 60
    for worker in workers:
        worker.start()
    while Job.objects.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    for worker in workers:
        worker.stop()
    assert len(llm.requests) == Evaluation.objects.count() == UsageEntry.objects.count() == 30
