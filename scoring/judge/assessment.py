"""The whole judgement of one call: a judge's opinion, and everything that is decided in code."""

from cohorts.rubric import CriterionSpec, MetricSpec, Rubric
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import metric_named
from scoring.judge.rules import decide_rule
from scoring.judge.tags import tagged_steps
from scoring.judge.verdicts import CriterionVerdict, Decision, Judgement, MetricResult, Opinion
from scoring.judge.weighting import scored

# Part of every judge's version. Raise it with any change in this package that can alter a judgement.
REVISION = 3


def assess(evidence: Evidence, rubric: Rubric, opinion: Opinion) -> Judgement:
    judged = iter(opinion.criteria)
    findings = Judgement(
        resolved=opinion.resolved,
        summary=opinion.summary,
        criteria=tuple(
            _verdict(each, decide_rule(each.rule, evidence) if each.rule else next(judged)) for each in rubric.criteria
        ),
        metrics=tuple(_result(each, evidence, opinion) for each in rubric.metrics),
        steps=tagged_steps(evidence, rubric, opinion.steps),
        questions=opinion.questions,
    )
    return scored(findings)


def reassess(evidence: Evidence, rubric: Rubric, judgement: Judgement) -> Judgement:
    """After a late fact or a corrected turn: rules and computed metrics are decided again, and the opinion stands."""
    criteria = (
        _verdict(spec, decide_rule(spec.rule, evidence)) if spec.rule else before
        for spec, before in zip(rubric.criteria, judgement.criteria, strict=True)
    )
    metrics = (
        before if metric_named(spec.name).judged else _result(spec, evidence, None)
        for spec, before in zip(rubric.metrics, judgement.metrics, strict=True)
    )
    return scored(judgement.model_copy(update={"criteria": tuple(criteria), "metrics": tuple(metrics)}))


def _verdict(spec: CriterionSpec, decision: Decision) -> CriterionVerdict:
    return CriterionVerdict(name=spec.name, key=spec.key, weight=spec.weight, critical=spec.critical, **vars(decision))


def _result(spec: MetricSpec, evidence: Evidence, opinion: Opinion | None) -> MetricResult:
    metric = metric_named(spec.name)
    found = opinion.metrics[spec.name] if opinion and metric.judged else metric.measure(evidence)
    found = metric.amend(found, evidence) if metric.amend else found
    score = None if found.score is None else round(min(100.0, max(0.0, found.score)), 1)
    return MetricResult(
        name=spec.name,
        score=score,
        passed=None if score is None else score >= spec.threshold,
        value=found.value,
        reason=found.reason,
        turns=found.turns,
        weight=spec.weight if found.counts else 0,
        threshold=spec.threshold,
        critical=spec.critical and found.counts,
        fault=found.fault,
    )
