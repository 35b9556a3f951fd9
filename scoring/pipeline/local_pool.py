"""Threads for work that is bound by the processor, shared so that no workspace waits for another's."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from uuid import UUID

# Python runs one thread at a time, so more than this gains nothing: the second overlaps the embedding model.
BUSY_THREADS = 2
# The rest are for workspaces that have nothing running, so a huge call is shared with rather than waited for.
THREADS = 8

Task = Callable[[], None]


class LocalPool:
    """Tasks must not raise."""

    def __init__(self) -> None:
        self._changed, self._closed = threading.Condition(), False
        self._waiting: dict[UUID, deque[Task]] = {}
        self._running: Counter[UUID] = Counter()
        for _ in range(THREADS):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, workspace_id: UUID, task: Task) -> None:
        with self._changed:
            self._waiting.setdefault(workspace_id, deque()).append(task)
            self._wake_one()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _serve(self) -> None:
        while True:
            with self._changed:
                while not self._closed and (workspace_id := self._next_in_turn()) is None:
                    self._changed.wait()
                if self._closed or workspace_id is None:
                    return
                tasks = self._waiting.pop(workspace_id)
                task = tasks.popleft()
                if tasks:
                    self._waiting[workspace_id] = tasks
                self._running[workspace_id] += 1
                self._wake_one()
            task()
            with self._changed:
                self._running -= Counter([workspace_id])

    def _next_in_turn(self) -> UUID | None:
        idle = next((each for each in self._waiting if each not in self._running), None)
        return idle or (next(iter(self._waiting), None) if self._running.total() < BUSY_THREADS else None)

    def _wake_one(self) -> None:
        if self._next_in_turn():
            self._changed.notify()
