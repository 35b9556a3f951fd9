"""What a workspace has used: this month, a forecast, past months, and who used it."""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

from django.db.models import Min, Sum
from django.http import Http404
from django.utils import timezone
from pydantic import BaseModel, Field

from billing import llm_usage
from billing.ledger import seconds_this_month
from billing.llm_usage import Allowance, LlmUsage, LlmUsageLine
from billing.models import MonthlyUsage, Plan, UsageEntry
from billing.months import month_of, month_range
from billing.pricing import rounded
from billing.subtotals import UsageLine, lines_of
from qaproject.workspaces.models import Workspace

PACE_WINDOW, SHORTEST_PACE = timedelta(days=7), timedelta(days=1)
BREAKDOWN_LINES = 200


class Forecast(BaseModel):
    minutes: float
    cost: float = Field(description="At most the spend limit.")


class Usage(BaseModel):
    minutes_this_month: float
    free_minutes: float
    free_minutes_remaining: float
    cost_this_month: float
    price_per_minute: float
    spend_limit: float | None
    forecast: Forecast | None = Field(description="For the month's end at the last week's pace; null on the first day.")
    llm: LlmUsage = Field(description="Every request of this month, whatever its purpose or fate.")
    free_requests: Allowance = Field(description="For re-scoring and trials on the operator's key, this month.")


class Month(BaseModel):
    month: date
    closed: bool
    results: int
    minutes: float
    free_minutes: float
    price_per_minute: float
    cost: float


class Share(BaseModel):
    name: str
    results: int
    minutes: float
    prompt_tokens: int
    completion_tokens: int


class MonthInDetail(Month):
    cohorts: list[Share]
    agents: list[Share]
    llm: list[LlmUsageLine]


def usage_of(workspace: Workspace) -> Usage:
    plan, seconds = Plan.of(workspace), seconds_this_month(workspace)
    return Usage(
        minutes_this_month=_minutes(seconds),
        free_minutes=float(plan.price.free_minutes),
        free_minutes_remaining=float(plan.price.free_minutes_left(seconds)),
        cost_this_month=float(plan.price.cost(seconds)),
        price_per_minute=float(plan.price.per_minute),
        spend_limit=None if plan.spend_limit is None else float(plan.spend_limit),
        forecast=_forecast(plan, seconds),
        llm=llm_usage.total(workspace, month_of(timezone.now())),
        free_requests=llm_usage.allowance(workspace),
    )


def months_of(workspace: Workspace) -> list[MonthlyUsage]:
    """The newest first. The current month is there even before its first charge, as is any with LLM requests."""
    current, terms = month_of(timezone.now()), Plan.of(workspace).terms
    asked_in = workspace.llmtally_set.values_list("month", flat=True).distinct()
    months = {month: MonthlyUsage(workspace=workspace, month=month, **terms) for month in (current, *asked_in)}
    months |= {usage.month: usage for usage in workspace.monthlyusage_set.all()}
    vars(months[current]).update(terms)
    return [months.pop(current), *(months[month] for month in sorted(months, reverse=True))]


def month_or_404(workspace: Workspace, month: date) -> MonthlyUsage:
    for usage in months_of(workspace):
        if usage.month == month:
            return usage
    raise Http404("Nothing was charged in this month.")


def summary(usage: MonthlyUsage) -> Month:
    return Month(
        month=usage.month,
        closed=usage.closed_at is not None,
        results=usage.results,
        minutes=_minutes(usage.seconds),
        free_minutes=float(usage.free_minutes),
        price_per_minute=float(usage.price_per_minute),
        cost=float(usage.price.cost(usage.seconds)),
    )


def in_detail(usage: MonthlyUsage) -> MonthInDetail:
    used = lines_of(usage)
    return MonthInDetail(
        cohorts=_shares(used, by="cohort_id", name="cohort_name"),
        agents=_shares(used, by="agent", name="agent"),
        llm=llm_usage.lines(usage.workspace, usage.month),
        **dict(summary(usage)),
    )


def _shares(used: list[UsageLine], *, by: str, name: str) -> list[Share]:
    """The largest first, each under its latest name. The smallest share one line, so the lines still add up."""
    names, rows = {}, defaultdict(list)
    for line in used:
        key = getattr(line, by)
        names[key] = getattr(line, name)
        rows[key].append(line)
    lines = sorted(rows, key=lambda key: -sum(line.seconds for line in rows[key]))
    shares = [_share(names[key], rows[key]) for key in lines[:BREAKDOWN_LINES]]
    if rest := lines[BREAKDOWN_LINES:]:
        shares.append(_share(f"{len(rest):,} more", [line for key in rest for line in rows[key]]))
    return shares


def _share(name: str, lines: list[UsageLine]) -> Share:
    return Share(
        name=name,
        results=sum(line.results for line in lines),
        minutes=_minutes(sum((line.seconds for line in lines), Decimal(0))),
        prompt_tokens=sum(line.prompt_tokens for line in lines),
        completion_tokens=sum(line.completion_tokens for line in lines),
    )


def _forecast(plan: Plan, seconds: Decimal) -> Forecast | None:
    now, entries = timezone.now(), UsageEntry.objects.filter(workspace=plan.workspace)
    first = entries.aggregate(at=Min("charged_at"))["at"]
    if first is None or now - first < SHORTEST_PACE:
        return None
    since = max(first, now - PACE_WINDOW)
    recent = entries.filter(charged_at__gte=since).aggregate(total=Sum("seconds", default=0))["total"]
    expected = seconds + recent * Decimal((month_range(month_of(now))[1] - now) / (now - since))
    cost = plan.price.cost(expected)
    if plan.spend_limit is not None:
        cost = min(cost, max(plan.spend_limit, plan.price.cost(seconds)))
    return Forecast(minutes=_minutes(expected), cost=float(cost))


def _minutes(seconds: Decimal) -> float:
    return float(rounded(seconds / 60))
