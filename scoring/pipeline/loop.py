"""A worker's scoring loop. One thread claims, many wait on the LLM, one finishes: two database connections in all."""

import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from uuid import UUID

from django.conf import settings
from django.db import connection

from scoring.models import Heartbeat
from scoring.pipeline import queue
from scoring.pipeline.claims import claim
from scoring.pipeline.completion import finish
from scoring.pipeline.work import Work, ask, conclude

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
HEARTBEAT_SECONDS = 10
# Short waits that let work gather, so that one claim or one transaction serves several calls.
CLAIM_GATHER_SECONDS = 0.02
FINISH_GATHER_SECONDS = 0.05
FINISH_BATCH = 64

more_to_do = threading.Event()


class ScoringLoop:
    def __init__(self) -> None:
        self.concurrency = settings.JUDGE_CONCURRENCY
        self.name = f"worker {socket.gethostname()}:{os.getpid()}"
        # Its threads are daemons, so a request that hangs cannot hold up a shutdown.
        self.askers = ThreadPool(self.concurrency)
        self.answered: SimpleQueue[Work] = SimpleQueue()
        self.lock, self.stopping = threading.Lock(), threading.Event()
        self.held: dict[int, Work] = {}
        self.asking: Counter[UUID] = Counter()
        self.concluded: list[Work] = []
        self.next_heartbeat = 0.0
        steps = (self._claim, self._finish)
        self.threads = [threading.Thread(target=self._repeat, args=[step], daemon=True) for step in steps]

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        """Hands unfinished jobs back, so that the next worker need not wait for their leases."""
        self.stopping.set()
        more_to_do.set()
        for thread in self.threads:
            thread.join(5)
        self.askers.close()
        queue.put_back([work.job for work in self.held.values()])
        Heartbeat.objects.filter(name=self.name).delete()
        connection.close()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self.stopping.is_set():
            try:
                step()
            except Exception:
                logger.exception("The scoring loop failed and will try again.")
                connection.close()
                self.stopping.wait(1)
        connection.close()

    def _claim(self) -> None:
        more_to_do.clear()
        with self.lock:
            asking, held = self.asking.copy(), list(self.held.values())
        if time.monotonic() >= self.next_heartbeat:
            queue.renew([work.job for work in held])
            Heartbeat.record(self.name)
            self.next_heartbeat = time.monotonic() + min(HEARTBEAT_SECONDS, settings.LEASE_SECONDS / 4)
        slots = min(self.concurrency - asking.total(), self.concurrency + 2 * FINISH_BATCH - len(held))
        batch = claim(slots, asking) if slots > 0 else None
        if batch is None:
            more_to_do.wait(POLL_SECONDS)
            time.sleep(CLAIM_GATHER_SECONDS)
        for work in batch or ():
            with self.lock:
                self.held[id(work)] = work
                self.asking[work.job.workspace_id] += work.needs_asking
            if work.needs_asking:
                self.askers.apply_async(self._ask, [work])
            else:
                self.answered.put(work)

    def _ask(self, work: Work) -> None:
        ask(work)
        with self.lock:
            self.asking -= Counter([work.job.workspace_id])
        self.answered.put(work)
        more_to_do.set()

    def _finish(self) -> None:
        """Concluded work is kept through a database outage, so that no paid reply is lost."""
        if self.answered.qsize() < FINISH_BATCH:
            self.stopping.wait(FINISH_GATHER_SECONDS)
        while len(self.concluded) < FINISH_BATCH and not self.answered.empty():
            work = self.answered.get()
            conclude(work)
            self.concluded.append(work)
        if not self.concluded:
            return
        finish(self.concluded)
        with self.lock:
            while self.concluded:
                del self.held[id(self.concluded.pop())]
        more_to_do.set()
