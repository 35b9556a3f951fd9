"""What a report says, as it is stored and as the API gives it. As stored, no field holds a call's words."""

from datetime import date, datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from scoring.results.percentages import Estimate

ChangeName = Literal["better", "worse", "mixed", "no_clear_difference", "not_enough_data", "not_comparable"]


class Before(BaseModel):
    calls_reviewed: int
    pass_rate: float | None
    resolution_rate: float | None


class Stretch(BaseModel):
    start_date: date
    calls: int = Field(description="Those with a verdict.")
    pass_rate: float | None


class Audited(Estimate):
    """The pass rate by people's blind labels. It has dates of its own, which overlap the report's."""

    labels: int
    judged_pass_rate: float | None = Field(description="What the judge said of the same calls.")
    covers_from: date
    covers_until: date


class CriterionLine(BaseModel):
    name: str
    critical: bool
    calls: int = Field(description="Those in which it passed or failed.")
    pass_rate: float
    pass_rate_before: float | None


class NamedTheme(BaseModel):
    id: UUID
    title: str


class ThemeLine(NamedTheme):
    calls: int
    share: float | None = Field(description="Of the calls reviewed.")
    calls_before: int
    state: str


class FixedTheme(NamedTheme):
    since: date
    version: str
    share_before: float
    share_after: float


class ReleaseLine(BaseModel):
    agent: str
    version: str
    baseline: str
    first_call: date
    pass_rate: float | None
    baseline_pass_rate: float | None
    verdict: ChangeName
    better: list[str] = Field(description="Up to three things, beside the pass rate, that clearly got better.")
    worse: list[str]


class QuestionLine(BaseModel):
    id: UUID
    label: str | None = Field(None, description="Null if too few callers share any word, or their calls were deleted.")
    quoted: bool = Field(False, description="The label is a caller's own words.")
    calls: int
    resolution_rate: float | None


class CohortFigures(BaseModel):
    id: UUID
    name: str
    pass_threshold: float
    calls_reviewed: int
    passed: int
    failed: int
    without_verdict: int
    critical_failures: int
    judged_offline: int
    unfinished: int = Field(description="Pending, provisional or failed when the report was made.")
    skipped: dict[str, int]
    sampled: bool = Field(description="Some calls stand for others that were not reviewed.")
    pass_rate: float | None
    resolution_rate: float | None
    before: Before
    pass_rate_change: ChangeName
    resolution_rate_change: ChangeName
    audited_pass_rate: Audited | None
    trend_days: int = Field(description="The length of each stretch of the trend.")
    trend: list[Stretch]
    criteria: list[CriterionLine] = Field(description="The weakest first.")
    themes: list[ThemeLine]
    fixed_themes: list[FixedTheme]
    releases: list[ReleaseLine]
    questions: list[QuestionLine]

    @property
    def named_themes(self) -> list[NamedTheme]:
        return [*self.themes, *self.fixed_themes]


class Figures(BaseModel):
    workspace: str
    synthetic: bool
    made_at: datetime
    period_was_over: bool
    previous_start_date: date
    previous_end_date: date
    calls_received: int
    calls_received_before: int
    calls_reviewed: int = Field(description="A call that is in two cohorts counts once here.")
    cohorts: list[CohortFigures]
