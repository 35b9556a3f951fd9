from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore
from uuid import uuid4

from scoring.judge.evidence import Evidence
from scoring.pipeline.local_pool import BUSY_THREADS, LocalPool
from tests.judge.calls import agent, call


def test_a_workspace_is_served_while_anothers_calls_hold_their_threads():
    pool, busy, quiet = LocalPool(), uuid4(), uuid4()
    started, release, served = Semaphore(0), Event(), Event()
    for _ in range(20):
        pool.submit(busy, lambda: (started.release(), release.wait(30)))
    assert all(started.acquire(timeout=30) for _ in range(BUSY_THREADS))
    pool.submit(quiet, served.set)
    assert served.wait(30) and not started.acquire(blocking=False)
    release.set()
    assert all(started.acquire(timeout=30) for _ in range(20 - BUSY_THREADS))
    pool.close()


def test_one_calls_evidence_does_not_wait_for_anothers(monkeypatch):
    huge, small = Evidence(call(agent("Huge"))), Evidence(call(agent("Small")))
    started, release = Event(), Event()
    slow_for_one = lambda evidence: evidence is huge and (started.set(), release.wait(30))  # noqa: E731
    monkeypatch.setattr(Evidence.repeats, "func", slow_for_one)
    with ThreadPoolExecutor(2) as threads:
        held_up = threads.submit(lambda: huge.repeats)
        assert started.wait(30) and small.repeats is False and not held_up.done()
        release.set()
    assert held_up.result() == (None, True)
