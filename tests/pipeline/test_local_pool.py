from threading import Event, Semaphore
from uuid import uuid4

from scoring.pipeline.local_pool import BUSY_THREADS, LocalPool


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
