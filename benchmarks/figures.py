"""What a benchmark takes and gives."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HEADER = "| Work | Measured | Baseline | Target | Met |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Options:
    calls: Path | None
    scale: float

    def size(self, full: int) -> int:
        return round(full * self.scale)


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    baseline: str
    target: str
    met: bool

    def __str__(self) -> str:
        return f"| {self.work} | {self.measured} | {self.baseline} | {self.target} | {'yes' if self.met else 'NO'} |"


def seconds_of(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def median_ms(action: Callable[[], object], runs: int = 15) -> float:
    """After one run that warms the caches."""
    action()
    return 1000 * statistics.median(seconds_of(action) for _ in range(runs))
