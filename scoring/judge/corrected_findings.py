"""A judgement with people's verdicts in place of the judge's."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

from scoring.judge.verdicts import WHOLE_CALL, CriterionVerdict, Frozen, Judgement, StepReview, Tag, Verdict
from scoring.judge.weighting import scored

PersonsVerdict = Literal[Verdict, "yes", "no"]


class FindingKind(StrEnum):
    """What a person can give a verdict on. Only a criterion and a tag have a key."""

    CRITERION = "criterion"
    TAG = "tag"
    RESOLVED = "resolved"
    CALL = "call"


VERDICTS_ON: dict[FindingKind, tuple[PersonsVerdict, ...]] = {
    FindingKind.CRITERION: ("pass", "fail", "not_applicable"),
    FindingKind.TAG: ("yes", "no"),
    FindingKind.RESOLVED: ("yes", "no"),
    FindingKind.CALL: ("pass", "fail"),
}


class CorrectedFinding(Frozen):
    """A correction that stands. `critical` and `reworded` come from the rubric that the call was last judged on."""

    kind: FindingKind
    key: str
    verdict: PersonsVerdict
    turns: tuple[int, ...]
    note: str
    author: str
    rubric_version: int
    critical: bool = False
    reworded: bool = False


def with_corrections(judgement: Judgement, corrections: Sequence[CorrectedFinding]) -> Judgement:
    """A correction of a criterion that the call was not judged on changes nothing."""
    if not corrections:
        return judgement
    given = {each.key: each for each in corrections if each.kind == FindingKind.CRITERION}
    criteria = tuple(_criterion(each, given[each.key]) if each.key in given else each for each in judgement.criteria)
    steps, resolved = judgement.steps, judgement.resolved
    for correction in corrections:
        if correction.kind == FindingKind.TAG:
            steps = _steps(steps, correction)
        elif correction.kind == FindingKind.RESOLVED:
            resolved = correction.verdict == "yes"
    return scored(judgement.model_copy(update={"criteria": criteria, "steps": steps, "resolved": resolved}))


def _criterion(judged: CriterionVerdict, correction: CorrectedFinding) -> CriterionVerdict:
    reason = correction.note or (judged.reason if judged.verdict == correction.verdict else "Corrected by a reviewer.")
    changes = {"verdict": correction.verdict, "turns": correction.turns, "reason": reason}
    return judged.model_copy(update=changes | {"suggestion": None, "near_miss": False})


def _steps(steps: tuple[StepReview, ...], correction: CorrectedFinding) -> tuple[StepReview, ...]:
    """A tag goes on the steps of its turns. With no turn it stays where the judge put it, or is on the whole call."""
    name, turns = correction.key, correction.turns
    judged = next((tag for step in steps for tag in step.tags if tag.tag == name), None)
    if correction.verdict == "yes" and judged and not turns:
        return steps
    reason = correction.note or (judged.reason if judged else "Added by a reviewer.")
    added = Tag(tag=name, reason=reason, turns=turns, critical=correction.critical)
    left = [step.model_copy(update={"tags": tuple(tag for tag in step.tags if tag.tag != name)}) for step in steps]
    if correction.verdict == "no":
        return tuple(left)
    places = {index: own for index, step in enumerate(left) if (own := _within(step, turns))}
    if not places:
        if all(step.node_name != WHOLE_CALL for step in left):
            left.append(_whole_call(last_turn=max([0, *turns, *(step.last_turn for step in left)])))
        places = {[step.node_name for step in left].index(WHOLE_CALL): turns}
    for index, own in places.items():
        tags = (*left[index].tags, added.model_copy(update={"turns": own}))
        left[index] = left[index].model_copy(update={"tags": tags})
    return tuple(left)


def _within(step: StepReview, turns: Sequence[int]) -> tuple[int, ...]:
    """The whole call's step takes only what no other does."""
    return () if step.node_name == WHOLE_CALL else tuple(n for n in turns if step.first_turn <= n <= step.last_turn)


def _whole_call(*, last_turn: int) -> StepReview:
    return StepReview(
        node_name=WHOLE_CALL, first_turn=0, last_turn=last_turn, score=None, overall_sentiment="neutral", summary=""
    )
