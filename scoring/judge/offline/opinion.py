"""The offline judge: what an LLM would be asked, answered from the call's record and from example sentences."""

from collections.abc import Mapping

from cohorts.rubric import Rubric
from scoring.judge.evidence import Evidence
from scoring.judge.language import ENGLISH_ONLY
from scoring.judge.metrics.metric import metric_named
from scoring.judge.mood import sentiment_of
from scoring.judge.offline.criteria import LoadModel, decide_criterion
from scoring.judge.offline.learned import EncodedCall, Learned
from scoring.judge.offline.resolution import resolution, summary
from scoring.judge.offline.reworded_claims import reworded_claims
from scoring.judge.offline.tags import spoken_tags
from scoring.judge.offline.taught_criteria import decide_taught
from scoring.judge.steps import Step
from scoring.judge.tags import add_tags
from scoring.judge.text import counted, listed, quoted
from scoring.judge.verdicts import Decision, Measurement, Opinion, StepReview


def offline_opinion(
    evidence: Evidence, rubric: Rubric, load: LoadModel, learned: Mapping[str, Learned] | None = None
) -> Opinion:
    """`learned` goes by a criterion's key. Raises ModelUnavailable."""
    evidence.false_claims = sorted(
        [*evidence.false_claims, *reworded_claims(evidence, load)], key=lambda each: each.turn
    )
    resolved, encoded = resolution(evidence), EncodedCall(evidence, load)
    decisions = (
        decide_taught(each, learned[each.key], encoded)
        if learned and each.key in learned
        else decide_criterion(each, evidence, load)
        for each in rubric.criteria
        if each.rule is None
    )
    return Opinion(
        resolved=resolved.happened,
        summary=summary(evidence, resolved),
        criteria=tuple(decisions),
        metrics={m.name: _read(m.name, evidence) for m in rubric.metrics if metric_named(m.name).judged},
        steps=_review_steps(evidence),
        questions=evidence.questions,
    )


def no_opinion(rubric: Rubric, reason: str) -> Opinion:
    """For when no judge can be had. Rules and computed metrics are still decided."""
    return Opinion(
        resolved=None,
        summary=reason,
        criteria=tuple(Decision(verdict="unsure", reason=reason) for each in rubric.criteria if each.rule is None),
        metrics={each.name: Measurement(reason=reason) for each in rubric.metrics},
    )


def _read(name: str, evidence: Evidence) -> Measurement:
    metric = metric_named(name)
    return (
        Measurement(reason=ENGLISH_ONLY) if metric.reads_english and evidence.is_foreign else metric.measure(evidence)
    )


def _review_steps(evidence: Evidence) -> tuple[StepReview, ...]:
    moods = {mood.turn: mood for mood in evidence.moods}
    reviews = [
        StepReview(
            **vars(step),
            # Finding no fault is no evidence of a good step.
            score=None,
            overall_sentiment=sentiment_of([moods[turn] for turn in step.turns if turn in moods]),
            summary=_step_summary(evidence, step),
        )
        for step in evidence.steps
    ]
    return add_tags(reviews, spoken_tags(evidence))


def _step_summary(evidence: Evidence, step: Step) -> str:
    lines = [line for line in evidence.lines[step.first_turn : step.last_turn + 1] if line.words]
    telling = [line for line in lines if line.turn.role == "agent"] or lines
    parts = []
    if telling:
        line = next((line for line in reversed(telling) if any(s.statements for s in line.sentences)), telling[0])
        speaker = "third party" if line.turn.role == "other" else line.turn.role
        parts.append(f"the {speaker} said {quoted(line.turn.text)}")
    tools = (tool for turn in step.turns for tool in evidence.tools_by_turn.get(turn, ()))
    if names := list(dict.fromkeys(f"{tool.call.name} ({tool.outcome})" for tool in tools)):
        parts.append(f"tools called: {listed(names[:4] + ['others'] * (len(names) > 4))}")
    return f"In {counted(len(step.turns), 'turn')}, {'; '.join(parts) or 'nothing was said'}."
