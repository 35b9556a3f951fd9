"""Workspaces take turns at a web process, so that one's senders cannot hold every connection and all of the processor.

A request that waits for its turn holds only a thread: no database connection, and no body in memory.
"""

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from qaproject.common.outbound import release_database

# A workspace's readers and writers together cannot take all of a web process's threads.
MOST_WAITING = 64
WAIT_SECONDS = 60


class TooManyAtOnce(Exception):
    pass


class Turns:
    """Lets `at_once` requests of each owner run, and the others follow in the order they came."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self._lock = threading.Lock()
        self._lines: dict[Hashable, deque[threading.Event]] = {}
        self._has_turn = threading.local()

    @contextmanager
    def take(self, owner: Hashable) -> Iterator[None]:
        """Raises `TooManyAtOnce` if the line is too long, or too slow."""
        # A view that calls another would wait for itself.
        if getattr(self._has_turn, "owner", None) == owner:
            yield
            return
        turn = threading.Event()
        with self._lock:
            line = self._lines.setdefault(owner, deque())
            if len(line) >= self.at_once + MOST_WAITING:
                raise TooManyAtOnce
            line.append(turn)
            must_wait = len(line) > self.at_once
        try:
            if must_wait:
                release_database()
                if not turn.wait(WAIT_SECONDS):
                    raise TooManyAtOnce
            self._has_turn.owner = owner
            yield
        finally:
            self._has_turn.owner = None
            with self._lock:
                line.remove(turn)
                if len(line) >= self.at_once:
                    line[self.at_once - 1].set()
                elif not line:
                    del self._lines[owner]

    def in_line(self, owner: Hashable) -> int:
        return len(self._lines.get(owner, ()))
