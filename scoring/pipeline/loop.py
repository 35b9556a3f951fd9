"""A worker's scoring loop. One thread claims, many wait on the LLM, a few compute and one finishes.

Only the first and the last use the database, so it takes two connections in all.
"""

import logging
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue

from django.conf import settings
from django.db import connection

from scoring.pipeline import queue
from scoring.pipeline.claims import claim, still_wanted
from scoring.pipeline.completion import finish, hand_back
from scoring.pipeline.local_pool import LocalPool
from scoring.pipeline.models import Heartbeat
from scoring.pipeline.shares import Load
from scoring.pipeline.slots import FRESH_SECONDS, Slots
from scoring.pipeline.work import Work, ask, conclude

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
HEARTBEAT_SECONDS = 10
# After this many, a process counts as dead.
MISSED_BEATS = 4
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
        # The second half is for live calls that take the slots of lingering flex requests.
        self.askers, self.local = ThreadPool(2 * self.concurrency), LocalPool()
        self.concluded: SimpleQueue[Work] = SimpleQueue()
        self.lock, self.stopping = threading.Lock(), threading.Event()
        self.held: dict[int, Work] = {}
        self.slots = Slots(self.concurrency)
        self.finishing: list[Work] = []
        self.next_heartbeat, self.beats_in_a_row = 0.0, 0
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
        self.local.close()
        hand_back(list(self.held.values()))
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
        self._check_those_ahead()
        with self.lock:
            held, wanted, waiting = list(self.held.values()), self.slots.wanted, self.slots.ahead
            load = Load(Counter(work.job.workspace_id for work in held), self.slots.asking, self.slots.lingering)
        if time.monotonic() >= self.next_heartbeat:
            self.beat(held)
        if (batch := claim(wanted, load)) is None:
            more_to_do.wait(FRESH_SECONDS / 2 if waiting else POLL_SECONDS)
            time.sleep(FRESH_SECONDS / 4 if waiting else CLAIM_GATHER_SECONDS)
            return
        with self.lock:
            self.held |= {id(work): work for work in batch}
            local = [work for work in batch if not work.needs_asking]
            self._send(self.slots.add([work for work in batch if work.needs_asking]))
        for work in local:
            self.local.submit(work.job.workspace_id, partial(self._conclude, work))

    def _check_those_ahead(self) -> None:
        if not (ahead := self.slots.ahead):
            return
        wanted = still_wanted(ahead)
        with self.lock:
            dropped = self.slots.keep_only(wanted)
            for work in dropped:
                del self.held[id(work)]
            self._send(self.slots.start())
        queue.put_back([work.job for work in dropped])

    def beat(self, held: list[Work]) -> None:
        """Renews this worker's leases, and ends those of workers that have died."""
        queue.renew([work.job for work in held])
        Heartbeat.record(self.name)
        is_on_time = time.monotonic() < self.next_heartbeat + HEARTBEAT_SECONDS
        self.beats_in_a_row = self.beats_in_a_row + 1 if is_on_time else 1
        # After an outage of the database every worker looks dead, so the others first get time to renew.
        if self.beats_in_a_row > 2:
            queue.expire_unrenewed(MISSED_BEATS * HEARTBEAT_SECONDS)
        self.next_heartbeat = time.monotonic() + min(HEARTBEAT_SECONDS, settings.LEASE_SECONDS / MISSED_BEATS)

    def _send(self, works: list[Work]) -> None:
        for work in works:
            self.askers.apply_async(self._ask, [work])

    def _ask(self, first: Work) -> None:
        """Goes on with the work that takes over the slot, which spares that the wait for another thread."""
        following = [first]
        while following:
            ask(work := following[0])
            with self.lock:
                following = [] if self.stopping.is_set() else self.slots.end(work)
                self._send(following[1:])
            more_to_do.set()
            self.local.submit(work.job.workspace_id, partial(self._conclude, work))

    def _conclude(self, work: Work) -> None:
        conclude(work)
        self.concluded.put(work)

    def _finish(self) -> None:
        """Concluded work is kept through a database outage, so that no paid reply is lost."""
        if self.concluded.qsize() < FINISH_BATCH:
            self.stopping.wait(FINISH_GATHER_SECONDS)
        while len(self.finishing) < FINISH_BATCH and not self.concluded.empty():
            self.finishing.append(self.concluded.get())
        if not self.finishing:
            return
        finish(self.finishing)
        with self.lock:
            while self.finishing:
                del self.held[id(self.finishing.pop())]
        more_to_do.set()
