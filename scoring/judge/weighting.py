"""Turns findings into a call's two scores, and says whether one of them is a critical failure."""

from collections.abc import Sequence

from scoring.judge.verdicts import CriterionVerdict, Judgement, MetricResult


def scored(findings: Judgement) -> Judgement:
    """The judgement with the scores that follow from its findings."""
    criteria, known = findings.criteria, not is_too_unsure(findings.criteria)
    scores = {
        "score": share_passed(criteria) if known else None,
        "weighted_score": weighted_score(criteria, findings.metrics) if known else None,
        "critical_failure": (
            any(each.critical and each.verdict == "fail" for each in criteria)
            or any(each.critical and each.passed is False for each in findings.metrics)
            or any(tag.critical for step in findings.steps for tag in step.tags)
        ),
    }
    return findings.model_copy(update=scores)


def is_too_unsure(criteria: Sequence[CriterionVerdict]) -> bool:
    """A score from the little that was read would stand for a call that was mostly not."""
    unsure = [each for each in criteria if each.verdict == "unsure"]
    most = 2 * sum(each.weight for each in unsure) > sum(each.weight for each in criteria)
    return most or any(each.critical for each in unsure)


def share_passed(criteria: Sequence[CriterionVerdict]) -> float | None:
    return _average([(points, 1) for points, _ in _criterion_points(criteria)])


def weighted_score(criteria: Sequence[CriterionVerdict], metrics: Sequence[MetricResult]) -> float | None:
    """None when nothing that applies has any weight."""
    measured = [(metric.score, metric.weight) for metric in metrics if metric.score is not None]
    return _average(_criterion_points(criteria) + measured)


def _criterion_points(criteria: Sequence[CriterionVerdict]) -> list[tuple[float, float]]:
    return [(100 * (each.verdict == "pass"), each.weight) for each in criteria if each.verdict in ("pass", "fail")]


def _average(weighted: list[tuple[float, float]]) -> float | None:
    total = sum(weight for _, weight in weighted)
    return round(sum(points * (weight / total) for points, weight in weighted), 1) if total else None
