"""What a metric is. Each module here that is named in `cohorts.rubric.METRICS` has one, as `METRIC`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from scoring.judge.evidence import Evidence
from scoring.judge.verdicts import Measurement


@dataclass(frozen=True, kw_only=True)
class Metric:
    measure: Callable[[Evidence], Measurement]
    # With a question, an LLM rates the metric, and `measure` serves only the offline judge.
    question: str = ""
    # What the call's record says about either judge's rating.
    amend: Callable[[Measurement, Evidence], Measurement] | None = None
    reads_english: bool = False
    # How a page spells the raw value, where it means something to a reader.
    unit: str = ""

    @property
    def judged(self) -> bool:
        return bool(self.question)


@cache
def metric_named(name: str) -> Metric:
    return import_module(f"{__package__}.{name}").METRIC
