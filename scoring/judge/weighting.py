"""Turns verdicts and metric scores into a call's two scores."""

from collections.abc import Sequence

from scoring.judge.verdicts import CriterionVerdict, Judgement, MetricResult


def scored(findings: Judgement) -> Judgement:
    """The judgement with the scores that follow from its findings."""
    scores = {
        "score": share_passed(findings.criteria),
        "weighted_score": weighted_score(findings.criteria, findings.metrics),
        "critical_failure": any(each.critical and each.verdict == "fail" for each in findings.criteria),
    }
    return findings.model_copy(update=scores)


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
