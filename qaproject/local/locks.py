"""File locks. The kernel releases them when their holders die, so none is ever stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def try_lock(file: IO[str], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(path: Path, kind: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    """Waits for the lock and holds it for the block."""
    with path.open("a") as file:
        fcntl.flock(file, kind)
        yield file


def is_locked(path: Path) -> bool:
    """Whether anyone holds it exclusively."""
    with path.open("a") as file:
        return not try_lock(file, fcntl.LOCK_SH)
