"""Every request to an LLM, added up by month, and the bound on the free ones that the operator pays for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from uuid import NAMESPACE_OID, UUID, uuid5

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet, Sum
from django.utils import timezone
from pydantic import BaseModel, Field

from billing.models import Fate, LlmTally, MonthlyUsage, Purpose
from billing.months import month_of
from qaproject.workspaces.models import Workspace

TOKENS = ("prompt_tokens", "cached_tokens", "completion_tokens")
# A first scoring is charged, naming has a pace of its own, and only the operator can run an evaluation.
FREE_PURPOSES = frozenset(Purpose) - {Purpose.SCORING, Purpose.NAMING, Purpose.EVALUATION}
FREE_REQUESTS_PER_RESULT = 2


@dataclass
class LlmRequest:
    """Noted before it is sent, and filled in from the answer."""

    workspace_id: UUID | None
    purpose: Purpose
    model: str
    own_key: bool
    fate: Fate = Fate.UNANSWERED
    flex: bool = False
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0


class LlmUsage(BaseModel):
    requests: int
    prompt_tokens: int
    cached_tokens: int = Field(description="Those of the prompt tokens that the provider read from its cache.")
    completion_tokens: int


class LlmUsageLine(LlmUsage):
    purpose: Purpose
    fate: Fate
    model: str
    own_key: bool
    flex: bool


class Allowance(BaseModel):
    limit: int
    remaining: int


@transaction.atomic
def record(requests: Iterable[LlmRequest]) -> None:
    month, rows, grouped = month_of(timezone.now()), {}, defaultdict(list)
    for request in requests:
        kind = {name: value for name, value in vars(request).items() if name not in TOKENS} | {"month": month}
        key = uuid5(NAMESPACE_OID, repr(sorted((name, str(value)) for name, value in kind.items())))
        rows[key] = LlmTally(pk=key, **kind)
        grouped[key].append(request)
    # In one order, so that two workers cannot deadlock.
    LlmTally.objects.bulk_create([rows[key] for key in sorted(rows)], ignore_conflicts=True)
    for key in sorted(rows):
        sums = {name: F(name) + sum(getattr(request, name) for request in grouped[key]) for name in TOKENS}
        LlmTally.objects.filter(pk=key).update(requests=F("requests") + len(grouped[key]), **sums)


def total(workspace: Workspace, month: date) -> LlmUsage:
    return LlmUsage(**_of(workspace, month).aggregate(**{name: Sum(name, default=0) for name in LlmUsage.model_fields}))


def lines(workspace: Workspace, month: date) -> list[LlmUsageLine]:
    rows = _of(workspace, month).order_by("-prompt_tokens", "-requests").values(*LlmUsageLine.model_fields)
    return [LlmUsageLine(**row) for row in rows]


def allowance(workspace: Workspace) -> Allowance:
    """Last month's results count too, so that they can be re-scored on the first day of this one."""
    month = month_of(timezone.now())
    last_month = (month - timedelta(days=1)).replace(day=1)
    charged = MonthlyUsage.objects.filter(workspace=workspace, month__in=[last_month, month])
    limit = settings.FREE_REQUESTS + FREE_REQUESTS_PER_RESULT * charged.aggregate(all=Sum("results", default=0))["all"]
    paid_for = _of(workspace, month).filter(
        own_key=False, purpose__in=FREE_PURPOSES, fate__in=[Fate.ANSWERED, Fate.UNUSABLE]
    )
    return Allowance(limit=limit, remaining=max(0, limit - paid_for.aggregate(all=Sum("requests", default=0))["all"]))


def _of(workspace: Workspace, month: date) -> QuerySet[LlmTally]:
    return LlmTally.objects.filter(workspace=workspace, month=month)
