"""Giving each call a pending result or a reason. Callers hold the lock on the cohort's row."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.eligibility import CallFacts, Eligibility, SkipReason, week_of, week_range
from cohorts.models import Cohort
from qaproject.common import bulk
from scoring.models import DeletedResult, Priority, Result, Skip
from scoring.pipeline import queue
from scoring.results.facets import call_facets

# Platforms deliver within minutes. A call that ended longer ago than this is history, and waits behind live ones.
LIVE_FOR = timedelta(hours=1)
ROUNDING = 1e-9
PLACE_FIELDS = ("workspace_id", "cohort_id", "call_id", "call_time", "draw")
SKIP_FIELDS = ("reason", "call_time", "agent", "agent_version")


def is_live(call: CallFacts) -> bool:
    return call.started_at + timedelta(seconds=call.duration_seconds or 0) > timezone.now() - LIVE_FOR


class Admission:
    def __init__(self, cohort: Cohort, *, arriving: bool) -> None:
        self.cohort, self.arriving = cohort, arriving
        self.eligibility = Eligibility(cohort)

    def admit(self, calls: Sequence[CallFacts]) -> None:
        """Under a weekly maximum, matching calls only line up as skips; `fill_weeks` lets them in."""
        self._settle(calls, SkipReason.WEEKLY_MAX if self.cohort.weekly_max is not None else None)

    def weeks_of(self, calls: Iterable[CallFacts]) -> set[date]:
        return {week_of(call.started_at, self.eligibility.zone) for call in calls}

    def fill_weeks(self, mondays: Iterable[date]) -> None:
        if self.cohort.weekly_max is None:
            return
        for monday in sorted(mondays):
            start, end = week_range(monday, self.eligibility.zone)
            self._fill(Q(cohort=self.cohort, call_time__gte=start, call_time__lt=end), self.cohort.weekly_max)

    def _fill(self, week: Q, maximum: int) -> None:
        results = Result.objects.filter(week)
        room = maximum - results.count() - DeletedResult.objects.filter(week).count()
        if room < 0:
            waiting = results.filter(evaluation=None, job__lease=None).order_by("-draw")[:-room]
            withdraw(dict.fromkeys(waiting.values_list("pk", flat=True), SkipReason.WEEKLY_MAX))
        lined_up = Skip.objects.filter(week, reason=SkipReason.WEEKLY_MAX).order_by("draw")
        while room > 0 and (ids := list(lined_up.values_list("call", flat=True)[: min(room, queue.CHUNK)])):
            room -= self._settle(CallFacts.load(Call.objects.filter(pk__in=ids)), None)

    def _settle(self, calls: Sequence[CallFacts], hold_back: SkipReason | None) -> int:
        """Returns how many results were reserved."""
        these = Q(cohort=self.cohort, call__in=[call.id for call in calls])
        rows = Result.objects.filter(these).annotate(rate=F("chance") / F("kept_share"))
        results = {row.call_id: row for row in rows.values_list("call_id", "id", "evaluation_id", "rate", named=True)}
        skipped = {call: rest for call, *rest in Skip.objects.filter(these).values_list("call", *SKIP_FIELDS)}
        taken, skips, likelier = [], [], defaultdict(list)
        leaving: dict[UUID, SkipReason] = {}
        for call in calls:
            reason, result = self.eligibility.skip_reason(call), results.get(call.id)
            if result is None:
                if not (reason := reason or hold_back):
                    taken.append(call)
                elif skipped.get(call.id) != [reason, call.started_at, call.agent, call.agent_version]:
                    skips.append(
                        Skip(reason=reason, agent=call.agent, agent_version=call.agent_version, **self._place(call))
                    )
            elif reason and result.evaluation_id is None:
                leaving[result.id] = reason
            elif not reason and (chance := self.eligibility.chance(call)) > result.rate + ROUNDING:
                # A raised rate would have taken this call too, so it now stands for fewer others.
                likelier[chance].append(result.id)

        _save_skips(skips)
        withdraw(leaving)
        for chance, ids in likelier.items():
            locked = Result.objects.filter(pk__in=ids).locked()
            Result.objects.filter(pk__in=locked).update(chance=F("kept_share") * chance)
        Skip.objects.filter(cohort=self.cohort, call__in=skipped.keys() & {call.id for call in taken}).delete()
        self._reserve(taken)
        return len(taken)

    def _reserve(self, calls: list[CallFacts]) -> None:
        lanes: dict[Priority, list[Result]] = defaultdict(list)
        for call in calls:
            facets = call_facets(call.agent, call.agent_version)
            result = Result(chance=self.eligibility.chance(call), facets=facets, **self._place(call))
            lanes[Priority.LIVE if self.arriving and is_live(call) else Priority.BACKFILL].append(result)
        for priority, results in lanes.items():
            bulk.insert(results)
            queue.add(results, priority)

    def _place(self, call: CallFacts) -> dict[str, object]:
        return {
            "workspace_id": self.cohort.workspace_id,
            "cohort_id": self.cohort.pk,
            "call_id": call.id,
            "call_time": call.started_at,
            "draw": self.eligibility.draw(call),
        }


def withdraw(reasons: Mapping[UUID, SkipReason]) -> None:
    """Turns results into skips, by id. One that has been judged stays, with its override and its charge."""
    if not reasons:
        return
    unjudged = Result.objects.filter(pk__in=reasons, evaluation=None).locked()
    rows = unjudged.values("id", *PLACE_FIELDS, agent=F("call__agent"), agent_version=F("call__agent_version"))
    places = {row.pop("id"): row for row in rows}
    _save_skips([Skip(reason=reasons[result_id], **place) for result_id, place in places.items()])
    Result.objects.filter(pk__in=places).delete()


def _save_skips(skips: list[Skip]) -> None:
    Skip.objects.bulk_create(skips, update_conflicts=True, unique_fields=["call", "cohort"], update_fields=SKIP_FIELDS)
