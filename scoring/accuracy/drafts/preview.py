"""Which existing calls an unsaved cohort would take, and what scoring them would cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Count, DateField, F, QuerySet
from django.db.models.functions import TruncWeek
from django.utils import timezone

from billing.ledger import seconds_this_month
from billing.models import Plan
from billing.pricing import Price
from cohorts.calls.models import SHUFFLED_CALLS, Call
from cohorts.eligibility import CallFacts, Eligibility, SkipReason, week_of
from cohorts.models import Cohort
from scoring.accuracy.sampling.reach import WINDOW, Reach, days_between
from scoring.models import DeletedResult, Result
from scoring.pipeline.judges import billed_length
from scoring.results.random_order import in_random_share
from scoring.results.search import AnyOf

EXACT_UP_TO, SAMPLE = 20_000, 10_000
TRANSCRIPTS_TO_MEASURE = 200
BEFORE_SAMPLING = (None, SkipReason.NOT_SAMPLED)


@dataclass(frozen=True)
class Preview:
    """`matching` calls pass the filters and the sample; of those, `new` have no result and fit under the maximum."""

    total: int
    checked: int
    matching: int
    skipped: list[tuple[str, int]]
    already_scored: int
    over_weekly_max: int
    new: int
    minutes: Decimal
    lengths_estimated: bool
    price: Price
    free_minutes_left: Decimal
    cost: Decimal
    beyond_spend_limit: bool
    reach: Reach | None

    @property
    def is_estimate(self) -> bool:
        return self.checked < self.total


def preview(cohort: Cohort) -> Preview:
    calls = Call.objects.filter(workspace=cohort.workspace_id)
    total = calls.count()
    if total > EXACT_UP_TO:
        # The same calls every time, so that the figures move only when the form does.
        calls = calls.filter(in_random_share(SAMPLE / total, SHUFFLED_CALLS))
    facts, eligibility = CallFacts.load(calls), Eligibility(cohort)
    scale = total / len(facts) if total > EXACT_UP_TO and facts else 1

    reasons = {call.id: eligibility.skip_reason(call) for call in facts}
    matching = [call for call in facts if reasons[call.id] is None]
    results = Result.objects.none() if cohort._state.adding else Result.objects.filter(cohort=cohort)
    scored = set(results.filter(AnyOf(F("call"), ArraySubquery(calls.values("pk")))).values_list("call", flat=True))
    waiting = [call for call in matching if call.id not in scored]

    weeks = list(_admitted(eligibility, waiting, results, scale))
    unknown = [call for _, chosen in weeks for call in chosen if call.duration_seconds is None]
    guess = _mean_length(unknown)
    seconds = Decimal(str(round(sum(count * _mean_seconds(chosen, guess) for count, chosen in weeks), 3)))
    new = round(sum(count for count, _ in weeks))

    plan, used = Plan.of(cohort.workspace), seconds_this_month(cohort.workspace)
    skipped = Counter(reason for reason in reasons.values() if reason)
    return Preview(
        total=total,
        checked=len(facts),
        matching=round(len(matching) * scale),
        skipped=[(SkipReason(reason).label, round(count * scale)) for reason, count in skipped.most_common()],
        already_scored=round((len(matching) - len(waiting)) * scale),
        over_weekly_max=max(0, round(len(waiting) * scale) - new),
        new=new,
        minutes=seconds / 60,
        lengths_estimated=bool(unknown),
        price=plan.price,
        free_minutes_left=plan.price.free_minutes_left(used),
        cost=plan.price.cost(used + seconds) - plan.price.cost(used),
        beyond_spend_limit=plan.spend_limit is not None and plan.price.exact_cost(used + seconds) > plan.spend_limit,
        reach=_reach(cohort, [call for call in facts if reasons[call.id] in BEFORE_SAMPLING], scale, plan.price),
    )


def _reach(cohort: Cohort, calls: list[CallFacts], scale: float, price: Price) -> Reach | None:
    """`calls` pass the filters, whether or not they are in the sample. One misdated call must not end the window."""
    now = timezone.now()
    if not (calls := [call for call in calls if call.started_at <= now]):
        return None
    latest = max(call.started_at for call in calls)
    recent = [call for call in calls if call.started_at > latest - WINDOW]
    days = days_between(min(call.started_at for call in calls), latest)
    guess = _mean_length([call for call in recent if call.duration_seconds is None])
    return Reach.of(cohort, calls_a_day=len(recent) * scale / days, seconds=_mean_seconds(recent, guess), price=price)


def _admitted(
    eligibility: Eligibility, waiting: list[CallFacts], results: QuerySet[Result], scale: float
) -> Iterator[tuple[float, list[CallFacts]]]:
    """For each week, how many calls get in, and the checked calls that stand for them."""
    weekly_max, zone = eligibility.cohort.weekly_max, eligibility.zone
    weeks: dict[date, list[CallFacts]] = defaultdict(list)
    for call in waiting:
        weeks[week_of(call.started_at, zone)].append(call)
    taken: Counter[date] = Counter()
    if weekly_max is not None:
        monday = TruncWeek("call_time", output_field=DateField(), tzinfo=zone)
        for places in (results, DeletedResult.objects.filter(cohort=eligibility.cohort.pk)):
            taken.update(dict(places.values_list(monday).annotate(Count("id"))))
    for week, calls in weeks.items():
        count = min(len(calls) * scale, math.inf if weekly_max is None else weekly_max - taken[week])
        if count > 0:
            yield count, sorted(calls, key=eligibility.draw)[: math.ceil(count / scale)]


def _mean_seconds(calls: list[CallFacts], guess: float) -> float:
    return fmean(guess if call.duration_seconds is None else call.duration_seconds for call in calls)


def _mean_length(calls: list[CallFacts]) -> float:
    """Calls with no stated duration are billed by their timings or words, and only a transcript has those."""
    spread = calls[:: math.ceil(len(calls) / TRANSCRIPTS_TO_MEASURE) or 1]
    lengths = [
        billed_length(call.transcript).seconds for call in Call.objects.filter(pk__in=[each.id for each in spread])
    ]
    return fmean(lengths) if lengths else 0
