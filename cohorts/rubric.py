"""What a good call does, as the frozen value that a rubric version stores and the judge applies."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from cohorts.conditions import Condition
from cohorts.tags import DEAD_AIR, SAID_NOT_DONE

MAX_CRITERIA = 100
MAX_EXAMPLES = 30
CRITICAL_TAGS = (SAID_NOT_DONE,)


@dataclass(frozen=True)
class MetricKind:
    label: str
    description: str
    default_threshold: float


# Each is measured by the module of its name in scoring/judge/metrics.
METRICS = {
    "hallucination": MetricKind(
        "Hallucination", "The agent's claims rest on its instructions, knowledge, tools or the caller.", 90
    ),
    "knowledge_base_recall": MetricKind(
        "Knowledge base recall", "Answers use the relevant passages that were retrieved.", 70
    ),
    "naturalness": MetricKind("Naturalness", "The agent speaks as a person would on the phone.", 70),
    "tool_call_accuracy": MetricKind("Tool call accuracy", "The right tools are called with the right arguments.", 90),
    "transition_accuracy": MetricKind("Transition accuracy", "The flow moves to the right step at the right time.", 80),
    "word_error_rate": MetricKind("Word error rate", "The transcript matches what was really said.", 85),
    "overlapping_speech": MetricKind("Overlapping speech", "The agent does not talk over the caller.", 85),
    "sentiment": MetricKind("Sentiment", "The tone of the caller's words.", 40),
    "transfer_success": MetricKind("Transfer success", "Requested transfers connect.", 100),
    "transfer_wait_time": MetricKind("Transfer wait time", "Callers do not wait long for a transfer.", 70),
    "latency": MetricKind("Latency", "The agent answers quickly, by the median and the 95th percentile.", 70),
}


def _has_a_word(phrase: str) -> str:
    if not any(character.isalnum() for character in phrase):
        raise ValueError("A phrase needs at least one word.")
    return phrase


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PhraseRule(Part):
    type: Literal["says", "never_says"]
    phrases: Annotated[tuple[Annotated[Words, AfterValidator(_has_a_word)], ...], Field(min_length=1, max_length=100)]


class ToolRule(Part):
    type: Literal["tool_called", "tool_succeeded"]
    tool: Words


class FactRule(Condition):
    type: Literal["extracted"]


Rule = PhraseRule | ToolRule | FactRule
RULE: TypeAdapter[Rule] = TypeAdapter(Annotated[Rule, Field(discriminator="type")])


Sentences = Annotated[tuple[Annotated[Words, AfterValidator(_has_a_word)], ...], Field(max_length=MAX_EXAMPLES)]


class Examples(Part):
    """Sentences that, when said, show a criterion met or broken."""

    model_config = ConfigDict(serialize_by_alias=True)

    met: Sentences = Field(default=(), alias="pass")
    broken: Sentences = Field(default=(), alias="fail")

    def __bool__(self) -> bool:
        return bool(self.met or self.broken)


class CriterionSpec(Part):
    name: str
    key: str = Field(default_factory=lambda given: given["name"], description="Outlives the name.")
    description: str = ""
    weight: float = 1
    critical: bool = False
    rule: Rule | None = None
    examples: Examples = Examples()

    @property
    def wording(self) -> str:
        """What is asked. With no description, the name has to say it."""
        return self.description.strip() or self.name

    @property
    def question(self) -> object:
        """What a person's verdict answers: the description, or where there is none the rule. Only for comparing."""
        return self.description.split() or self.rule or self.name


class MetricSpec(Part):
    name: str
    weight: float = 1
    threshold: float
    critical: bool = False


class Rubric(Part):
    criteria: tuple[CriterionSpec, ...] = ()
    metrics: tuple[MetricSpec, ...] = ()
    step_review: bool = True
    step_prompt: str = ""
    context: str = ""
    critical_tags: tuple[str, ...] = CRITICAL_TAGS

    @property
    def is_empty(self) -> bool:
        return not (self.criteria or self.metrics or self.step_review)

    @property
    def possible_critical_tags(self) -> set[str]:
        """With step review off, a call gets no other tags than these, which its record can prove."""
        return {tag for tag in self.critical_tags if self.step_review or tag in (DEAD_AIR, SAID_NOT_DONE)}

    @property
    def has_critical_part(self) -> bool:
        marked = any(each.critical for each in self.criteria) or any(each.critical for each in self.metrics)
        return marked or bool(self.possible_critical_tags)

    def criterion(self, name_or_key: str) -> CriterionSpec | None:
        by_key = next((each for each in self.criteria if each.key == name_or_key), None)
        return next((each for each in self.criteria if each.name == name_or_key), by_key)

    def key_of(self, name_or_key: str) -> str:
        """A criterion that has been removed is still found by its key."""
        return found.key if (found := self.criterion(name_or_key)) else name_or_key

    def name_of(self, key: str, otherwise: str = "") -> str:
        return next((each.name for each in self.criteria if each.key == key), otherwise or key)

    def without_names(self) -> Self:
        """Equal for two rubrics that judge alike. A name stays where it is all that a criterion says."""
        criteria = tuple(
            each.model_copy(update={"name": ""}) if each.rule or each.description.strip() else each
            for each in self.criteria
        )
        return self.model_copy(update={"criteria": criteria})
