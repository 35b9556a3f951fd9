"""The criteria, steps and tags that differ between two sides, each with calls to read."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import FloatField
from django.db.models.functions import Cast

from cohorts.models import Cohort
from scoring.insights.releases.sides import Side
from scoring.models import SHUFFLED, Result
from scoring.results.facets import SEPARATOR, Facet
from scoring.statistics.samples import Sample
from scoring.statistics.sequential import MIN_CALLS, Difference, difference
from scoring.statistics.threshold import passes

CALLS_READ = 5000
EXAMPLES = 3
HIGHEST_STEP_SCORE = 10


class Topic(NamedTuple):
    kind: Literal["call", "criterion", "step", "tag"]
    name: str


WHOLE_CALL = Topic("call", "")


class TopicScore(NamedTuple):
    """How one call did on one topic, from 0 to 1. Higher is better, so a call with a tag has 0 for it."""

    value: float
    weight: float
    result_id: UUID


@dataclass(frozen=True)
class Mover:
    topic: Topic
    baseline: Sample
    candidate: Sample
    outcome: Difference


class TopicScores:
    """A side's calls by topic. A large side is represented by a random CALLS_READ of its calls."""

    def __init__(self, cohort: Cohort, side: Side) -> None:
        self.by_topic: dict[Topic, list[TopicScore]] = defaultdict(list)
        self.everything = Sample()
        results = Result.objects.scored().filter(
            side.period.contains("call_time"), cohort=cohort, facets__overlap=[batch.facet for batch in side.batches]
        )
        # Floats are read several times faster than decimals.
        shuffled = results.order_by(SHUFFLED).annotate(numbers=Cast("amounts", ArrayField(FloatField())))
        rows = shuffled.values_list("id", "chance", "standing", "facets", "numbers")
        for result_id, chance, standing, facets, amounts in rows[:CALLS_READ] if side.batches else ():
            weight = 1 / chance
            self.everything += Sample.of(1, weight=weight)
            if standing is not None:
                self.by_topic[WHOLE_CALL].append(TopicScore(passes(standing, cohort.pass_threshold), weight, result_id))
            for facet, amount in zip(facets, amounts, strict=False):
                if found := _topic_score(facet, amount):
                    self.by_topic[found[0]].append(TopicScore(found[1], weight, result_id))

    def sample(self, topic: Topic) -> Sample:
        scores = self.by_topic.get(topic, [])
        if topic.kind == "tag":
            untagged = self.everything.weight - sum(each.weight for each in scores)
            return replace(self.everything, total=max(0, untagged), squared_total=max(0, untagged))
        return Sample(
            len(scores),
            sum(each.weight for each in scores),
            sum(each.weight**2 for each in scores),
            sum(each.weight * each.value for each in scores),
            sum(each.weight * each.value**2 for each in scores),
        )

    def worst(self, topic: Topic) -> list[UUID]:
        flawed = (each for each in self.by_topic.get(topic, []) if each.value < 1)
        return [each.result_id for each in sorted(flawed, key=lambda each: each.value)[:EXAMPLES]]


def movers(baseline: TopicScores, candidate: TopicScores) -> list[Mover]:
    """Every topic that either side has, the largest change first. Those that can be tested share one error rate."""
    topics = sorted((baseline.by_topic.keys() | candidate.by_topic.keys()) - {WHOLE_CALL})
    samples = {topic: (baseline.sample(topic), candidate.sample(topic)) for topic in topics}
    tested = max(1, sum(min(old.count, new.count) >= MIN_CALLS for old, new in samples.values()))
    found = [Mover(topic, old, new, difference(old, new, comparisons=tested)) for topic, (old, new) in samples.items()]
    return sorted(found, key=lambda each: -abs(each.outcome.interval.estimate) if each.outcome.interval else 1)


def _topic_score(facet: str, amount: float | None) -> tuple[Topic, float] | None:
    match facet.split(SEPARATOR):
        case [Facet.CRITERION, name, "pass" | "fail" as verdict]:
            return Topic("criterion", name), verdict == "pass"
        case [Facet.NODE, name] if amount is not None:
            return Topic("step", name), amount / HIGHEST_STEP_SCORE
        case [Facet.TAG, name]:
            return Topic("tag", name), 0
    return None
