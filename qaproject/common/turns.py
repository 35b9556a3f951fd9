"""Workspaces take turns at a web process, so that one's senders cannot hold every connection and all of the processor.

A request that waits for its turn holds only a thread: no database connection, and no body in memory.
"""

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection

# A workspace's readers and writers together cannot take all of a web process's threads.
MOST_WAITING = 64
WAIT_SECONDS = 60

_this_thread = threading.local()


class TooManyAtOnce(Exception):
    pass


class Turns:
    """Lets `at_once` requests of each owner run, and the others follow in the order they came."""

    def __init__(self, at_once: int) -> None:
        self.at_once = at_once
        self._lock = threading.Lock()
        self._lines: dict[Hashable, deque[threading.Event]] = {}

    @contextmanager
    def take(self, owner: Hashable) -> Iterator[None]:
        """Raises `TooManyAtOnce` if the line is too long, or too slow."""
        # A view that calls another would wait for itself.
        if getattr(_this_thread, "turn", None):
            yield
            return
        try:
            with ExitStack() as _this_thread.turn:
                _this_thread.turn.callback(self._leave, owner, place := threading.Event())
                self._wait(owner, place)
                yield
        finally:
            _this_thread.turn = None

    def in_line(self, owner: Hashable) -> int:
        return len(self._lines.get(owner, ()))

    def _wait(self, owner: Hashable, place: threading.Event) -> None:
        with self._lock:
            line = self._lines.setdefault(owner, deque())
            line.append(place)
            ahead = len(line) - 1
        if ahead >= self.at_once:
            if not connection.in_atomic_block:
                connection.close()
            if ahead >= self.at_once + MOST_WAITING or not place.wait(WAIT_SECONDS):
                raise TooManyAtOnce

    def _leave(self, owner: Hashable, place: threading.Event) -> None:
        with self._lock:
            line = self._lines[owner]
            line.remove(place)
            if len(line) >= self.at_once:
                line[self.at_once - 1].set()
            elif not line:
                del self._lines[owner]


def release_database() -> None:
    """Call before waiting on another server, so that a slow one keeps no connection and no workspace's turn."""
    if turn := getattr(_this_thread, "turn", None):
        turn.close()
    if not connection.in_atomic_block:
        connection.close()
