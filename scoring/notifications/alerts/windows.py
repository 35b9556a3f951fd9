"""What an alert finds in its window. Windows go by call time, and only scored results count."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import Count, Exists, F, Min, OuterRef, Q, Sum
from django.urls import reverse

from cohorts.calls.models import Call
from cohorts.eligibility import SkipReason
from scoring.insights.releases.versions import worse_releases
from scoring.insights.themes.news import new_or_regressed
from scoring.models import Evaluation, Result, ResultQuerySet, Skip, Status, with_verdict
from scoring.notifications.alerts.metrics import COMPARE, Comparator, Metric, Shape, span
from scoring.notifications.alerts.models import THEME_KEY, Alert
from scoring.results.facets import Facet, call_facets
from scoring.results.periods import Period
from scoring.results.themes.models import State
from scoring.review.cohort.frame import last_scored_at

# Unscored calls from further back than this, before the window, are a backfill.
RECENT = timedelta(days=1)


@dataclass(frozen=True)
class WindowValue:
    """`breached` is None when there is too little to tell, which neither opens nor closes an incident."""

    breached: bool | None
    summary: str
    path: str = ""
    value: float | None = None
    calls: int | None = None


@dataclass(frozen=True)
class CountedCalls:
    """The calls that a metric is about, those among them that it counts, and the Calls page's filter for these."""

    among: Q
    counted: Q
    filters: dict[str, str]


def read(alert: Alert, now: datetime) -> dict[str, WindowValue]:
    """By incident key. The empty key is always there, and speaks for any key that is missing."""
    if fault := alert.fault_in_rubric:
        return {"": WindowValue(None, fault)}
    if alert.metric == Metric.WORSE_RELEASE:
        return _releases(alert, now)
    if alert.metric == Metric.NEW_THEME:
        return _themes(alert, now)
    return {"": READERS.get(alert.metric, _figure)(alert, now)}


def calls_path(alert: Alert, since: datetime, until: datetime, **filters: str) -> str:
    query = {**filters, "since": _instant(since), "until": _instant(until + timedelta(seconds=1))}
    return reverse("cohort-calls", args=[alert.workspace.slug, alert.cohort_id], query=query)


def _counted_calls(alert: Alert) -> CountedCalls:
    failed = with_verdict(False, alert.cohort.pass_threshold)
    if alert.criterion:
        fail, passing = (Facet.CRITERION.key(alert.criterion, verdict) for verdict in ("fail", "pass"))
        return CountedCalls(
            Q(facets__overlap=[fail, passing]), Q(facets__contains=[fail]), {"criterion": alert.criterion_name}
        )
    if alert.tag:
        return CountedCalls(Q(), Q(facets__contains=[Facet.TAG.key(alert.tag)]), {"tag": alert.tag})
    if alert.metric == Metric.SCORE_AVERAGE:
        return CountedCalls(Q(weighted_score__isnull=False), Q(weighted_score__isnull=False), {})
    return CountedCalls(Q(standing__isnull=False), failed, {"verdict": "fail"})


def _scored(alert: Alert, now: datetime) -> ResultQuerySet:
    return Result.objects.filter(cohort=alert.cohort, call_time__range=(now - alert.window, now)).scored()


def _figure(alert: Alert, now: datetime) -> WindowValue:
    """Averages and rates are weighted by each call's chance of being sampled, as on the overview."""
    watched, shape, during = _counted_calls(alert), alert.kind.shape, f"in the last {span(alert.window_minutes)}"
    amount = F("weighted_score") if shape is Shape.AVERAGE else 100.0
    sums = _scored(alert, now).filter(watched.among)
    found = sums.aggregate(
        calls=Count("pk"),
        counted=Count("pk", filter=watched.counted),
        weight=Sum(1.0 / F("chance")),
        total=Sum(amount / F("chance"), filter=watched.counted, default=0.0),
    )
    calls, path = found["calls"], calls_path(alert, now - alert.window, now, status=Status.SCORED, **watched.filters)
    enough = calls >= max(alert.min_calls, 1)
    too_few = f"Too few to tell: {_calls(calls)} {during}, of the {max(alert.min_calls, 1):,} needed."
    if shape is not Shape.COUNT and not enough:
        return WindowValue(None, too_few, path, calls=calls)
    # Compared as it is shown, so that a message never says that 70 is below 70.
    value = found["counted"] if shape is Shape.COUNT else round(found["total"] / found["weight"], 1)
    breached = COMPARE[alert.comparator](value, alert.threshold or 0)
    if not enough and (breached or alert.comparator in (Comparator.LT, Comparator.LE)):
        return WindowValue(None, too_few, path, calls=calls)
    summary = f"{alert.subject} is {alert.figure(value)}, over {_calls(calls)} {during}."
    return WindowValue(breached, summary, path, value, calls)


def _critical_failures(alert: Alert, now: datetime) -> WindowValue:
    """One call is enough here, so one that was scored after its window had passed, as in an outage, counts too."""
    since = now - alert.window
    critical = with_verdict(False, alert.cohort.pass_threshold) & Q(critical_failure=True)
    found = _scored(alert, now).aggregate(calls=Count("pk"), counted=Count("pk", filter=critical))
    missed = Period(max(since - RECENT, alert.watching_since), since).contains("call_time")
    judged_before = Evaluation.objects.filter(result=OuterRef("pk"), provisional=False, created_at__lt=since)
    just_scored = Result.objects.filter(cohort=alert.cohort, scored_at__gte=since).scored()
    late = just_scored.filter(critical, missed, ~Exists(judged_before)).aggregate(n=Count("pk"), first=Min("call_time"))
    count = found["counted"] + late["n"]
    summary = f"{_calls(count).capitalize()} had a critical failure in the last {span(alert.window_minutes)}"
    summary += ", or earlier and scored late." if late["n"] else "."
    path = calls_path(alert, late["first"] or since, now, status=Status.SCORED, critical="true", verdict="fail")
    return WindowValue(count > 0, summary, path, count, found["calls"] + late["n"])


def _no_calls(alert: Alert, now: datetime) -> WindowValue:
    calls = Call.objects.filter(workspace=alert.workspace_id, started_at__range=(now - alert.window, now))
    if alert.cohort.agents:
        calls = calls.filter(agent__in=alert.cohort.agents)
    window, path = span(alert.window_minutes), reverse("calls", args=[alert.workspace.slug])
    if calls.exists():
        return WindowValue(False, "Calls are arriving.", path)
    if alert.watching_since > now - alert.window:
        return WindowValue(None, f"No call in the last {window}. The alert waits until it has watched for as long.")
    return WindowValue(True, f"No call has arrived from the last {window}.", path, 0, 0)


def _not_scoring(alert: Alert, now: datetime) -> WindowValue:
    since, window = now - alert.window, span(alert.window_minutes)
    unfinished = Result.objects.filter(cohort=alert.cohort).exclude(status=Status.SCORED)
    unpaid = Skip.objects.filter(cohort=alert.cohort, reason=SkipReason.SPEND_LIMIT)
    path, last = calls_path(alert, since - RECENT, now), last_scored_at(alert.cohort)
    if last and last >= since:
        return WindowValue(False, "Calls are being scored.", path)
    recent = Q(call_time__gte=since - RECENT)
    stuck = unfinished.filter(recent, job__queued_at__lt=since).count()
    refused = unpaid.filter(recent, call__received_at__lt=since).count()
    if (waiting := stuck + refused) >= max(alert.min_calls, 1):
        cause = " The spend limit is reached." if refused else ""
        summary = f"No call was scored in the last {window}, with {_calls(waiting)} waiting.{cause}"
        return WindowValue(True, summary, path, waiting, waiting)
    if unfinished.exists() or unpaid.exists():
        return WindowValue(
            None, f"No call was scored in the last {window}, but too few recent ones have waited so long."
        )
    return WindowValue(False, "No call is waiting to be scored.", path)


def _releases(alert: Alert, now: datetime) -> dict[str, WindowValue]:
    path = reverse("releases", args=[alert.workspace.slug, alert.cohort_id])
    readings = {}
    for release in worse_releases(alert.cohort):
        facets = call_facets(release.agent, release.candidate)
        current = _scored(alert, now).filter(facets__contains=facets).exists()
        readings[" ".join(facets)] = WindowValue(current or None, release.summary, path)
    others = "other " if readings else ""
    return readings | {"": WindowValue(False, f"No {others}release in use is worse than the one before it.", path)}


def _themes(alert: Alert, now: datetime) -> dict[str, WindowValue]:
    """A theme stops being new long before it stops being a fault, so its incident follows its state."""
    keys = alert.incidents.filter(resolved_at=None, key__startswith=THEME_KEY).values_list("key", flat=True)
    told = alert.cohort.themes.to_fix().filter(pk__in=[key.split(":")[1] for key in keys])
    news = new_or_regressed(
        alert.cohort, since=now - alert.window, watched_from=alert.watching_since, calls=max(alert.min_calls, 1)
    )
    readings = {}
    for theme in (*told, *news):
        what = "A fixed theme is back" if theme.status == State.REGRESSED else f"A new theme has {_calls(theme.calls)}"
        path = reverse("theme", args=[alert.workspace.slug, theme.pk])
        reading = WindowValue(True, f"{what}: “{theme.plain_title}”.", path, calls=theme.calls)
        readings[f"{THEME_KEY}{theme.pk}:{theme.status}"] = reading
    path = reverse("cohort-themes", args=[alert.workspace.slug, alert.cohort_id])
    return readings | {"": WindowValue(False, f"No {'other ' if readings else ''}theme is new or regressed.", path)}


def _calls(count: int) -> str:
    return {0: "no calls", 1: "1 call"}.get(count, f"{count:,} calls")


def _instant(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


READERS: dict[str, Callable[[Alert, datetime], WindowValue]] = {
    Metric.CRITICAL_FAILURE: _critical_failures,
    Metric.NO_CALLS: _no_calls,
    Metric.NOT_SCORING: _not_scoring,
}
