"""The whole judgement of one call: a judge's opinion, and everything that is decided in code."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from cohorts.calls.transcript import Transcript
from cohorts.rubric import MetricSpec, Rubric
from scoring.judge.corrections import corrected
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.latency import latency
from scoring.judge.metrics.overlapping_speech import overlapping_speech
from scoring.judge.metrics.sentiment import sentiment
from scoring.judge.metrics.transfers import transfer_success, transfer_wait_time
from scoring.judge.metrics.word_error_rate import word_error_rate
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.rules import decide_rule
from scoring.judge.tags import add_tags, computed_tags
from scoring.judge.verdicts import CriterionVerdict, Judgement, Measurement, MetricResult, Opinion
from scoring.judge.weighting import share_passed, weighted_score

COMPUTED_METRICS: dict[str, Callable[[Evidence], Measurement]] = {
    "overlapping_speech": overlapping_speech,
    "sentiment": sentiment,
    "transfer_success": transfer_success,
    "transfer_wait_time": transfer_wait_time,
    "latency": latency,
}
COUNT_FALSE_CLAIMS = ("hallucination", "tool_call_accuracy")
BEST_SCORE_WITH_A_FALSE_CLAIM = 40
NO_CORRECTIONS: Mapping[int, str] = MappingProxyType({})


def assess(
    call: Transcript, rubric: Rubric, *, opinion: Opinion | None = None, corrections: Mapping[int, str] = NO_CORRECTIONS
) -> Judgement:
    """`call` is the call as it was heard. With no opinion from an LLM, the offline judge gives one."""
    evidence = Evidence(corrected(call, corrections))
    opinion = opinion or offline_opinion(evidence, rubric)
    criteria = _criteria(rubric, opinion, evidence)
    metrics = tuple(
        _result(
            metric,
            word_error_rate(call, corrections)
            if metric.name == "word_error_rate"
            else _read(metric.name, opinion, evidence),
        )
        for metric in rubric.metrics
    )
    return Judgement(
        score=share_passed(criteria),
        weighted_score=weighted_score(criteria, metrics),
        critical_failure=any(each.critical and each.verdict == "fail" for each in criteria),
        resolved=opinion.resolved,
        summary=opinion.summary,
        criteria=criteria,
        metrics=metrics,
        steps=add_tags(opinion.steps, computed_tags(evidence)) if rubric.step_review else (),
        questions=opinion.questions,
    )


def _criteria(rubric: Rubric, opinion: Opinion, evidence: Evidence) -> tuple[CriterionVerdict, ...]:
    judged = iter(opinion.criteria)
    return tuple(
        CriterionVerdict(
            name=criterion.name,
            weight=criterion.weight,
            critical=criterion.critical,
            **vars(decide_rule(criterion.rule, evidence) if criterion.rule else next(judged)),
        )
        for criterion in rubric.criteria
    )


def _read(name: str, opinion: Opinion, evidence: Evidence) -> Measurement:
    if name in COMPUTED_METRICS:
        return COMPUTED_METRICS[name](evidence)
    reading = opinion.metrics[name]
    if name in COUNT_FALSE_CLAIMS and evidence.false_claims:
        return _with_false_claims(reading, evidence)
    # An LLM may rate what the call has no data for.
    if name == "knowledge_base_recall" and not any(turn.knowledge for turn in evidence.call.turns):
        return Measurement(reason="Nothing was retrieved.")
    if name == "transition_accuracy" and len(evidence.steps) < 2:
        return Measurement(reason="The call has no move from one node to another.")
    if name == "tool_call_accuracy" and not evidence.tools and not reading.turns:
        return Measurement(reason="The call has no tool calls.")
    return reading


def _with_false_claims(reading: Measurement, evidence: Evidence) -> Measurement:
    turns = tuple(sorted({*reading.turns, *(claim.turn for claim in evidence.false_claims)}))
    reason = reading.reason
    if len(turns) > len(reading.turns):
        # The judge overlooked a claim, so its reason stands only for the other faults that it found.
        reason = " ".join([evidence.false_claims[0].reason, *([reason] if reading.turns else [])])
    return Measurement(
        score=min(100 if reading.score is None else reading.score, BEST_SCORE_WITH_A_FALSE_CLAIM),
        value=len(turns),
        reason=reason,
        turns=turns,
    )


def _result(metric: MetricSpec, reading: Measurement) -> MetricResult:
    score = None if reading.score is None else round(min(100.0, max(0.0, reading.score)), 1)
    return MetricResult(
        name=metric.name,
        score=score,
        passed=None if score is None else score >= metric.threshold,
        value=reading.value,
        reason=reading.reason,
        turns=reading.turns,
        weight=metric.weight,
        threshold=metric.threshold,
    )
