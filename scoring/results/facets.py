"""A result's facets: the labels that the call list filters on and the rollups count, some with an amount to average."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple, Self

from scoring.judge.verdicts import Judgement, verdict_of

SEPARATOR = "\x1f"
MAX_PART_LENGTH = 255
MAX_FIELD_LENGTH = 160
# With an agent and a version of full length beside it, a longer name would not fit in an index entry.
MAX_MODEL_LENGTH = 100


class Facet(StrEnum):
    """Each kind, with the parts that follow it and its amount."""

    SCORED = "scored"  # amount: weighted score
    RESOLUTION = "resolution"  # amount: 100 or 0
    CRITICAL = "critical"
    CRITERION = "criterion"  # key, verdict
    OVERRULED = "overruled"  # a criterion's key, the judge's verdict that a person replaced
    QUEUE = "queue"  # why a person should look
    METRIC = "metric"  # name, verdict; amount: score
    METRIC_VALUE = "metric_value"  # name; amount: raw value
    TAG = "tag"  # tag
    NODE = "node"  # node; amount: mean step score
    NODE_TAG = "node_tag"  # node, tag
    FIELD = "field"  # name, value
    AGENT = "agent"  # agent
    VERSION = "version"  # version
    JUDGE = "judge"  # llm or offline
    JUDGE_VERSION = "judge_version"  # the judge's version
    RELEASE = "release"  # agent, version, rubric version, judge@its version, model
    # These are in a result's `theme_facets`.
    THEME = "theme"  # id
    GROUPED = "grouped"
    UNCHECKED = "unchecked"  # source
    # The rollups derive these from columns; they are in no result's list.
    STANDING = "standing"  # the effective verdict's standing
    JUDGE_STANDING = "judge_standing"  # the same without marks and corrections
    QUESTION = "question"  # group id; amount: 100 if resolved, or 0
    STATUS = "status"  # status, unless scored
    SKIP = "skip"  # reason

    def key(self, *parts: str) -> str:
        return SEPARATOR.join([self, *(part.replace(SEPARATOR, " ")[:MAX_PART_LENGTH] for part in parts)])


class Queue(StrEnum):
    UNSURE = "unsure"  # A criterion is unsure, and nobody has marked the call.
    REWORDED = "reworded"  # A correction answers an earlier wording, and the judge disagrees with it on the new one.
    DISPUTED = "disputed"  # No facet: open disputes have a table.


class JudgedBy(NamedTuple):
    """Only results that share all of this are compared."""

    rubric_version: int
    judge: str
    model: str
    judge_version: str

    @classmethod
    def read(cls, rubric_version: str, judge: str, model: str) -> Self:
        """From the parts of a release facet."""
        kind, _, version = judge.partition("@")
        return cls(int(rubric_version), kind, model, version)


def field_text(value: object) -> str:
    """One spelling for a custom field's value, so that "Yes" and "yes." tally together."""
    return " ".join(str(value).lower().split()).rstrip(".")[:MAX_FIELD_LENGTH]


def call_facets(agent: str, agent_version: str) -> list[str]:
    return [Facet.AGENT.key(agent), Facet.VERSION.key(agent_version)]


def release_facet(agent: str, agent_version: str, judged_by: JudgedBy) -> str:
    judge = f"{judged_by.judge}@{judged_by.judge_version}".rstrip("@")
    model = judged_by.model[-MAX_MODEL_LENGTH:]
    return Facet.RELEASE.key(agent, agent_version, str(judged_by.rubric_version), judge, model)


def judges_verdicts(facets: Iterable[str]) -> dict[str, str]:
    """The judge's own verdict on each criterion, by key, whatever people made of it."""
    parts = [facet.split(SEPARATOR) for facet in facets]
    return {each[1]: each[2] for kind in (Facet.CRITERION, Facet.OVERRULED) for each in parts if each[0] == kind}


def judgement_facets(judgement: Judgement, judge: str) -> dict[str, Decimal | None]:
    facets: dict[str, float | None] = {
        Facet.SCORED.key(): judgement.weighted_score,
        Facet.RESOLUTION.key(): None if judgement.resolved is None else 100 * judgement.resolved,
        Facet.JUDGE.key(judge): None,
    }
    if judgement.critical_failure:
        facets[Facet.CRITICAL.key()] = None
    for criterion in judgement.criteria:
        facets[Facet.CRITERION.key(criterion.key, criterion.verdict)] = None
    for metric in judgement.metrics:
        facets[Facet.METRIC.key(metric.name, verdict_of(metric.passed))] = metric.score
        facets[Facet.METRIC_VALUE.key(metric.name)] = metric.value
    step_scores: dict[str, list[int]] = defaultdict(list)
    for step in judgement.steps:
        step_scores[step.node_name] += [] if step.score is None else [step.score]
        for tag in step.tags:
            facets[Facet.TAG.key(tag.tag)] = facets[Facet.NODE_TAG.key(step.node_name, tag.tag)] = None
        for name, value in step.fields.items():
            if text := field_text(value):
                facets[Facet.FIELD.key(name, text)] = None
    for node, scores in step_scores.items():
        facets[Facet.NODE.key(node)] = fmean(scores) if scores else None
    return {key: None if amount is None else round(Decimal(amount), 4) for key, amount in facets.items()}
