"""What may be changed in a cohort. A field that is left out stays as it is."""

from datetime import date
from typing import Any, Required, TypedDict


class CriterionFields(TypedDict, total=False):
    name: Required[str]
    key: str
    description: str
    weight: float
    critical: bool
    rule: dict[str, Any] | None
    examples: dict[str, list[str]]


class MetricFields(TypedDict, total=False):
    name: Required[str]
    weight: float
    threshold: float | None
    critical: bool


class Matching(TypedDict, total=False):
    """The fields that decide which calls a cohort takes. Their order is part of a stored digest."""

    enabled: bool
    agents: list[str]
    agent_versions: list[str]
    start_date: date | None
    end_date: date | None
    min_duration_seconds: float | None
    max_duration_seconds: float | None
    include_voicemail: bool
    disconnection_reasons: list[str]
    extraction_filters: list[dict[str, Any]]
    sample_rate: float
    boost_new_versions: bool
    weekly_max: int | None


class CohortChanges(Matching, total=False):
    """`criteria` and `metrics` replace the whole list."""

    name: str
    pass_threshold: float
    step_review_enabled: bool
    step_prompt: str
    context: str
    critical_tags: list[str]
    judge_model: str
    rescore_window_days: int
    criteria: list[CriterionFields]
    metrics: list[MetricFields]


MATCHING_FIELDS = tuple(Matching.__annotations__)
