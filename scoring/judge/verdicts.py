"""What a judge concludes about one call. An Evaluation stores a Judgement as JSON."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from cohorts.rubric import Rubric

Verdict = Literal["pass", "fail", "not_applicable"]
# Not applicable claims that the situation did not arise. Unsure claims nothing.
JudgesVerdict = Literal[Verdict, "unsure"]
Suggestion = Literal["pass", "fail"] | None
Sentiment = Literal["positive", "neutral", "negative"]
WHOLE_CALL = "whole_call"
GeneralSentence = Annotated[
    str,
    Field(exclude_if=lambda text: not text, description="From an LLM: what went wrong, without names or values."),
]


def verdict_of(passed: bool | None) -> Verdict:
    return "not_applicable" if passed is None else "pass" if passed else "fail"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class CriterionVerdict(Frozen):
    name: str
    key: str = Field(default_factory=lambda given: given["name"])
    verdict: JudgesVerdict
    suggestion: Suggestion = Field(default=None, description="With `unsure`, a guess that counts nowhere.")
    reason: str
    turns: tuple[int, ...] = ()
    weight: float = 1
    critical: bool = False
    near_miss: bool = False
    fault: GeneralSentence = ""


class MetricResult(Frozen):
    name: str
    score: float | None
    passed: bool | None
    value: float | None
    reason: str
    turns: tuple[int, ...] = ()
    weight: float = 1
    threshold: float
    critical: bool = False
    fault: GeneralSentence = ""


class Tag(Frozen):
    tag: str
    reason: str
    turns: tuple[int, ...] = ()
    critical: bool = False
    fault: GeneralSentence = ""


class StepReview(Frozen):
    node_name: str
    first_turn: int
    last_turn: int
    score: int | None
    overall_sentiment: Sentiment
    summary: str
    tags: tuple[Tag, ...] = ()
    fields: dict[str, str | bool | int | float] = {}
    raw_response: str | None = Field(default=None, description="What the LLM said about this step, as JSON.")


class Question(Frozen):
    text: str
    turn: int | None = None


class Judgement(Frozen):
    score: float | None = None
    weighted_score: float | None = None
    critical_failure: bool = False
    resolved: bool | None
    summary: str
    criteria: tuple[CriterionVerdict, ...] = ()
    metrics: tuple[MetricResult, ...] = ()
    steps: tuple[StepReview, ...] = ()
    questions: tuple[Question, ...] = ()

    @property
    def tags(self) -> list[str]:
        return sorted({tag.tag for step in self.steps for tag in step.tags})

    def named_by(self, rubric: Rubric) -> Self:
        """With each criterion under the name that it has in that rubric."""
        names = {each.key: each.name for each in rubric.criteria}
        if all(names.get(each.key, each.name) == each.name for each in self.criteria):
            return self
        criteria = (each.model_copy(update={"name": names.get(each.key, each.name)}) for each in self.criteria)
        return self.model_copy(update={"criteria": tuple(criteria)})


class Decision(Frozen):
    """A verdict on one criterion, before the rubric's name and weight are put on it."""

    verdict: JudgesVerdict
    suggestion: Suggestion = None
    reason: str
    turns: tuple[int, ...] = ()
    near_miss: bool = False
    fault: str = ""


class Measurement(Frozen):
    """One metric's measure, before the rubric's weight and threshold. No score means that it does not apply."""

    reason: str
    score: float | None = None
    value: float | None = None
    turns: tuple[int, ...] = ()
    # False for a measure that only some calls were picked to have: it is shown, and moves no verdict.
    counts: bool = True
    fault: str = ""


class Opinion(Frozen):
    """The part of a judgement that is left to a judge. `criteria` follows the criteria that have no rule."""

    resolved: bool | None
    summary: str
    criteria: tuple[Decision, ...] = ()
    metrics: dict[str, Measurement] = {}
    steps: tuple[StepReview, ...] = ()
    questions: tuple[Question, ...] = ()
