"""Who marked or corrected what on a sheet, and when."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel, Field

from scoring.judge.corrected_findings import FindingKind, PersonsVerdict
from scoring.models import Result
from scoring.results.models import FindingCorrection
from scoring.review.sheet.findings import criterion_name


class HistoryEntry(BaseModel):
    id: UUID
    kind: FindingKind
    key: str = Field(description="A criterion's key or a tag.")
    name: str = Field(description="The criterion's present name, or the tag.")
    verdict: PersonsVerdict | None = Field(description="Null withdrew the one before.")
    ai_verdict: str | None = Field(description="What the judge said at the time.")
    turns: list[int]
    note: str
    author: str
    created_at: datetime
    moved: bool = Field(description="It repeats an earlier entry, with its turns in a call that was sent again.")
    stands: bool

    @classmethod
    def of(cls, result: Result, entry: FindingCorrection) -> Self:
        name = criterion_name(result, entry.key) if entry.kind == FindingKind.CRITERION else entry.key
        return cls.model_validate(vars(entry) | {"name": name, "ai_verdict": entry.judge_verdict or None})
