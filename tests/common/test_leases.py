from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from qaproject.celery import stopping
from qaproject.common import leases
from qaproject.common.backoff import Backoff
from scoring.intake.uploads.models import Upload


@pytest.fixture
def job(workspace):
    return Upload.objects.create(workspace=workspace, name="first", size=0)


def run(job, work):
    """Makes the job due unless it was given up, and returns the failures of one turn."""
    failures = []
    Upload.objects.exclude(due_at=None).update(due_at=timezone.now())
    leases.work_on_next(Upload.objects.all(), work, on_failure=lambda row, why: failures.append((row.name, str(why))))
    job.refresh_from_db()
    return failures


@given(st.integers(1, 100), st.integers(100, 10**5), st.integers(1, 10**6), st.integers(0, 10**6))
def test_a_wait_doubles_to_its_limit_and_is_never_less_than_asked(first, longest, tries, asked):
    wait = Backoff.doubling(first, longest, max_tries=None).wait(tries, at_least=asked)
    assert wait.total_seconds() == max(min(first * 2 ** min(tries - 1, 30), longest), asked)


def test_failing_work_is_put_off_and_then_given_up_with_nothing_of_it_kept(job):
    def work(row):
        with row.holding():
            row.name = "changed"
            row.release()
            raise leases.Setback("Not now.", retry_after=3600)

    assert run(job, work) == [("first", "Not now.")]
    assert job.due_at > timezone.now() + timedelta(minutes=59)
    assert [len(run(job, work)) for _ in range(3)] == [1, 1, 0]
    assert (job.due_at, job.lease, job.name) == (None, None, "first")


def test_work_that_kills_its_worker_every_time_is_given_up(job):
    for _ in range(3):
        Upload.objects.update(due_at=timezone.now())
        assert leases.claim(Upload.objects.all()) == job
        assert leases.claim(Upload.objects.all()) is None
    assert run(job, pytest.fail) == [("first", leases.CUT_SHORT)]


def test_only_the_latest_holder_may_write(job):
    def work(row):
        row.renew()
        Upload.objects.update(due_at=timezone.now())
        leases.claim(Upload.objects.all())
        with row.holding():
            row.delete()

    assert run(job, work) == []
    assert job.tries == 2


def test_a_worker_that_is_stopping_hands_its_work_back(job):
    stopping.set()
    try:
        assert run(job, Upload.renew) == []
    finally:
        stopping.clear()
    assert (job.lease, job.tries) == (None, 0)
    assert job.due_at <= timezone.now()
