"""What an alert can watch."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from django.db import models


class Comparator(models.TextChoices):
    GT = "gt", "above"
    GE = "ge", "at least"
    LT = "lt", "below"
    LE = "le", "at most"


COMPARE: dict[str, Callable[[float, float], bool]] = {name: getattr(operator, name) for name in Comparator.values}


class Shape(Enum):
    AVERAGE = auto()
    RATE = auto()
    COUNT = auto()
    EVENT = auto()


class Metric(models.TextChoices):
    SCORE_AVERAGE = "qa_score_average", "Average score"
    FAILURE_COUNT = "qa_failure_count", "Number of failed calls"
    FAILURE_RATE = "qa_failure_rate", "Failure rate"
    CRITERION_COUNT = "criterion_failure_count", "Number of calls failing a criterion"
    CRITERION_RATE = "criterion_failure_rate", "Failure rate of a criterion"
    TAG_COUNT = "tag_count", "Number of calls with a tag"
    TAG_RATE = "tag_rate", "Share of calls with a tag"
    CRITICAL_FAILURE = "critical_failure", "A single critical failure"
    NO_CALLS = "no_calls", "Calls stopped arriving"
    NOT_SCORING = "not_scoring", "Calls stopped being scored"
    WORSE_RELEASE = "worse_release", "A release is worse"
    NEW_THEME = "new_theme", "A theme is new or has regressed"


@dataclass(frozen=True)
class Kind:
    """`fields` are the alert's settings that the metric reads, beside the window."""

    shape: Shape
    subject: str
    fields: tuple[str, ...] = ()
    help: str = ""


LIMIT = ("comparator", "threshold", "min_calls")
RULE_FIELDS = (*LIMIT, "criterion", "tag")
KINDS: dict[str, Kind] = {
    Metric.SCORE_AVERAGE: Kind(Shape.AVERAGE, "The average score", LIMIT),
    Metric.FAILURE_COUNT: Kind(Shape.COUNT, "The number of failed calls", LIMIT),
    Metric.FAILURE_RATE: Kind(Shape.RATE, "The failure rate", LIMIT),
    Metric.CRITERION_COUNT: Kind(Shape.COUNT, "The number of calls failing “{criterion}”", (*LIMIT, "criterion")),
    Metric.CRITERION_RATE: Kind(Shape.RATE, "The failure rate of “{criterion}”", (*LIMIT, "criterion")),
    Metric.TAG_COUNT: Kind(Shape.COUNT, "The number of calls tagged {tag}", (*LIMIT, "tag")),
    Metric.TAG_RATE: Kind(Shape.RATE, "The share of calls tagged {tag}", (*LIMIT, "tag")),
    Metric.CRITICAL_FAILURE: Kind(
        Shape.EVENT, "A call has a critical failure", help="Further failures in the window join the same incident."
    ),
    Metric.NO_CALLS: Kind(
        Shape.EVENT,
        "No call arrives",
        help="Counts every call of the cohort's agents, scored or not. Choose a window longer than a quiet night.",
    ),
    Metric.NOT_SCORING: Kind(
        Shape.EVENT,
        "Calls wait and none is scored",
        ("min_calls",),
        "A stuck queue, a judge outage or the spend limit. Fires once calls have waited a whole window.",
    ),
    Metric.WORSE_RELEASE: Kind(
        Shape.EVENT,
        "A new agent version has a clearly lower pass rate",
        help="Follows the verdicts on the Releases page, for versions that took a call in the window.",
    ),
    Metric.NEW_THEME: Kind(
        Shape.EVENT,
        "A new or regressed theme has calls",
        ("min_calls",),
        "Each theme is its own incident, until it is fixed or ignored. A new one that is only minor fires nothing.",
    ),
}


def span(minutes: int) -> str:
    """Such as "hour" or "90 minutes"."""
    size, unit = next(pair for pair in ((1440, "day"), (60, "hour"), (1, "minute")) if minutes % pair[0] == 0)
    return unit if minutes == size else f"{minutes // size} {unit}s"
