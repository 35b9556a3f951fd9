"""Turns verdicts and metric scores into a call's two scores."""

from collections.abc import Sequence

from scoring.judge.verdicts import CriterionVerdict, MetricResult


def share_passed(criteria: Sequence[CriterionVerdict]) -> float | None:
    return _average([(points, 1) for points, _ in _criterion_points(criteria)])


def weighted_score(criteria: Sequence[CriterionVerdict], metrics: Sequence[MetricResult]) -> float | None:
    """None when nothing that applies has any weight."""
    measured = [(metric.score, metric.weight) for metric in metrics if metric.score is not None]
    return _average(_criterion_points(criteria) + measured)


def _criterion_points(criteria: Sequence[CriterionVerdict]) -> list[tuple[float, float]]:
    return [(100 * (each.verdict == "pass"), each.weight) for each in criteria if each.verdict != "not_applicable"]


def _average(weighted: list[tuple[float, float]]) -> float | None:
    total = sum(weight for _, weight in weighted)
    return round(sum(points * (weight / total) for points, weight in weighted), 1) if total else None
