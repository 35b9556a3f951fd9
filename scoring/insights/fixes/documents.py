"""A theme's suggested fix, as the API and its page show it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from scoring.insights.fixes.actions import llm_for
from scoring.insights.fixes.advice import Advice
from scoring.insights.fixes.evidence import brief_of
from scoring.insights.models import SuggestedFix
from scoring.results.themes.models import Theme


class FixState(BaseModel):
    status: Literal["not_asked", "pending", "done", "failed"]
    has_llm: bool = Field(description="Without one, only the brief is on offer.")
    asked_by: str | None = None
    asked_at: datetime | None = None
    error: str | None = Field(default=None, description="Why the last try failed. While pending, another will follow.")
    advice: Advice | None = None


class FixDocument(FixState):
    brief: str | None = Field(description="The task and the evidence, to give to any assistant. Null with no calls.")
    has_prompt: bool = Field(description="Without `instructions` in the calls, there can be a cause but no edit.")


def fix_state(theme: Theme) -> FixState:
    has_llm = llm_for(theme) is not None
    if (fix := SuggestedFix.objects.filter(theme=theme).first()) is None:
        return FixState(status="not_asked", has_llm=has_llm)
    return FixState(
        status="pending" if fix.due_at else "done" if fix.advice else "failed",
        has_llm=has_llm,
        asked_by=fix.asked_by,
        asked_at=fix.asked_at,
        error=fix.error or None,
        advice=fix.advice,
    )


def fix_document(theme: Theme) -> FixDocument:
    brief = found[0] if (found := brief_of(theme)) else None
    return FixDocument(
        **dict(fix_state(theme)), brief=brief.text if brief else None, has_prompt=bool(brief and brief.prompt)
    )
