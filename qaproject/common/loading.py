"""Loading makes many objects that last, and little garbage. Collecting meanwhile would take a tenth of the time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        # Later collections need not walk what was loaded either.
        gc.freeze()
        gc.enable()
