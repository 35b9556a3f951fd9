"""Puts tags that were found in code on their steps."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cohorts.rubric import Rubric
from cohorts.tags import DEAD_AIR, SAID_NOT_DONE
from scoring.judge.evidence import Evidence
from scoring.judge.penalties import penalty
from scoring.judge.timing import dead_air
from scoring.judge.verdicts import StepReview, Tag


def tagged_steps(evidence: Evidence, rubric: Rubric, reviews: Sequence[StepReview]) -> tuple[StepReview, ...]:
    """A judge's reviews with the tags that the record proves. With step review off, only a critical tag makes one."""
    if not evidence.tools_recorded:
        reviews = [_with_tags(each, (tag for tag in each.tags if tag.tag != SAID_NOT_DONE)) for each in reviews]
    steps = []
    for step in add_tags(reviews or blank_reviews(evidence), _recorded_tags(evidence)):
        tags = [tag.model_copy(update={"critical": tag.tag in rubric.critical_tags}) for tag in step.tags]
        if (tags := [tag for tag in tags if tag.critical or rubric.step_review]) or rubric.step_review:
            steps.append(_with_tags(step, tags))
    return tuple(steps)


def blank_reviews(evidence: Evidence) -> list[StepReview]:
    return [StepReview(**vars(step), score=None, overall_sentiment="neutral", summary="") for step in evidence.steps]


def _with_tags(step: StepReview, tags: Iterable[Tag]) -> StepReview:
    return step.model_copy(update={"tags": tuple(tags)})


def _recorded_tags(evidence: Evidence) -> Iterator[Tag]:
    for turn, seconds in sorted(dead_air(evidence).items(), key=lambda silence: -silence[1]):
        yield Tag(tag=DEAD_AIR, reason=f"The caller heard nothing for {seconds:.1f} s.", turns=(turn,))
    for claim in evidence.disproved_claims:
        yield Tag(tag=SAID_NOT_DONE, reason=claim.reason, turns=claim.turns)


def add_tags(steps: Sequence[StepReview], tags: Iterable[Tag]) -> tuple[StepReview, ...]:
    """A tag goes on the step of its last turn, once, with its first reason, and lowers the step's score."""
    starts = [step.first_turn for step in steps]
    found: dict[int, dict[str, list[Tag]]] = defaultdict(lambda: defaultdict(list))
    for tag in tags:
        found[bisect_right(starts, tag.turns[-1]) - 1][tag.tag].append(tag)
    return tuple(_tagged(step, found[index]) if index in found else step for index, step in enumerate(steps))


def _tagged(step: StepReview, found: dict[str, list[Tag]]) -> StepReview:
    given = {tag.tag for tag in step.tags}
    added = [
        Tag(tag=name, reason=tags[0].reason, turns=tuple(sorted({turn for tag in tags for turn in tag.turns})))
        for name, tags in found.items()
        if name not in given
    ]
    score = step.score and max(1, step.score - penalty(added))
    return step.model_copy(update={"tags": (*step.tags, *added), "score": score})
