"""Keeps a thread that computes for one workspace from holding up the others in its process."""

import sys
from contextlib import nullcontext
from functools import cached_property


def share_the_interpreter() -> None:
    # A thread that returns from a socket would wait 5 ms behind a computing one, and a page returns many times.
    sys.setswitchinterval(0.001)
    if sys.version_info < (3, 12):
        # Before 3.12, all instances share a cached property's lock, so every call would wait for a huge one's value.
        cached_property.lock = property(lambda _: nullcontext(), lambda *_: None)  # type: ignore[attr-defined]
