"""A worker's requests: those in flight, and a few that are claimed ahead, so that a free slot waits for no claim."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import NamedTuple
from uuid import UUID

from scoring.pipeline.models import Priority
from scoring.pipeline.work import Work

LINGERING_SECONDS = 5
# As many are claimed ahead as have ended in this time, so that is about how long they wait.
LATELY_SECONDS, LONGEST_WAIT_SECONDS = 2, 5
# A claim is only acted on this soon after it was last checked, because a pause or a deletion may have come since.
FRESH_SECONDS = 0.4


class Timed(NamedTuple):
    work: Work
    since: float


class Slots:
    """Not for two threads at once."""

    def __init__(self, concurrency: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._concurrency, self._clock = concurrency, clock
        self._flying: dict[int, Timed] = {}
        self._ahead: list[Timed] = []
        self._ended: deque[float] = deque(maxlen=concurrency // 2)
        self._checked_at = 0.0

    @property
    def wanted(self) -> int:
        lately = sum(ended > self._clock() - LATELY_SECONDS for ended in self._ended)
        return self._concurrency + lately - len(self._flying) - len(self._ahead)

    @property
    def ahead(self) -> list[Work]:
        return [each.work for each in self._ahead]

    @property
    def asking(self) -> Counter[UUID]:
        return Counter(each.work.job.workspace_id for each in (*self._flying.values(), *self._ahead))

    @property
    def lingering(self) -> Counter[UUID]:
        """Flex requests that are slow to answer."""
        long_ago = self._clock() - LINGERING_SECONDS
        slow = (work for work, since in self._flying.values() if since < long_ago and work.llm and work.llm.flex)
        return Counter(work.job.workspace_id for work in slow)

    def add(self, works: list[Work]) -> list[Work]:
        """Returns those to start now."""
        self._ahead += [Timed(work, self._clock()) for work in works]
        self._ahead.sort(key=lambda each: each.work.job.priority)
        return self.start()

    def end(self, work: Work) -> list[Work]:
        """Returns those to start now."""
        del self._flying[id(work)]
        if work.answer.failure:
            # The judge may be about to be paused.
            self._ended.clear()
            self._ahead = [Timed(each.work, -math.inf) for each in self._ahead]
        else:
            self._ended.append(self._clock())
        return self.start()

    def keep_only(self, job_ids: Collection[UUID]) -> list[Work]:
        """Of those ahead, these have just been checked. Returns the others, and any that have waited too long."""
        self._checked_at, before = self._clock(), self._ahead
        earliest = self._checked_at - LONGEST_WAIT_SECONDS
        self._ahead = [each for each in before if each.work.job.pk in job_ids and each.since >= earliest]
        kept = {id(each.work) for each in self._ahead}
        return [each.work for each in before if id(each.work) not in kept]

    def start(self) -> list[Work]:
        """Gives the free slots to those ahead, and returns them."""
        now, lent = self._clock(), min(self.lingering.total(), self._concurrency)
        for work, since in self._ahead:
            most = self._concurrency + (lent if work.job.priority == Priority.LIVE else 0)
            is_fresh = now <= min(max(since, self._checked_at) + FRESH_SECONDS, since + LONGEST_WAIT_SECONDS)
            if is_fresh and len(self._flying) < most:
                self._flying[id(work)] = Timed(work, now)
        started = [each.work for each in self._ahead if id(each.work) in self._flying]
        self._ahead = [each for each in self._ahead if id(each.work) not in self._flying]
        return started
