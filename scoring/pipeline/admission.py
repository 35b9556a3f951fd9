"""Giving each call a pending result or a reason.

Callers hold the lock on a cohort's row, unless it has no weekly maximum and the calls are new.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain, product
from typing import Any
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.eligibility import CallFacts, Eligibility, SkipReason, week_of, week_range
from cohorts.models import Cohort
from qaproject.common import bulk
from qaproject.workspaces.models import new_id
from scoring.models import DeletedResult, Result, Skip
from scoring.pipeline import queue
from scoring.pipeline.models import Priority
from scoring.results.facets import call_facets

# Platforms deliver within minutes. A call that ended longer ago than this is history, and waits behind live ones.
LIVE_FOR = timedelta(hours=1)
ROUNDING = 1e-9
# Of a call and a cohort. It bounds the memory of a large batch in a workspace of many cohorts.
PAIRS_AT_ONCE = 10_000
PLACE_FIELDS = ("workspace_id", "cohort_id", "call_id", "call_time", "draw")
SKIP_FIELDS = ("reason", "call_time", "agent", "agent_version")


def is_live(call: CallFacts) -> bool:
    return call.started_at + timedelta(seconds=call.duration_seconds or 0) > timezone.now() - LIVE_FOR


class Admission:
    """Admits calls to all of the cohorts together, so that 200 cohorts take no more queries than one."""

    def __init__(self, cohorts: Iterable[Cohort], *, arriving: bool) -> None:
        self.rules, self.arriving = [Eligibility(cohort) for cohort in cohorts], arriving
        # By cohort, the weeks in which a call has lined up or left.
        self.stirred: dict[Eligibility, set[date]] = defaultdict(set)

    def admit(self, calls: Sequence[CallFacts], *, are_new: bool = False) -> None:
        """Under a weekly maximum, matching calls only line up as skips; `fill_weeks` lets them in."""
        step = max(PAIRS_AT_ONCE // max(len(calls), 1), 1)
        for first in range(0, len(self.rules) if calls else 0, step):
            self._settle(self.rules[first : first + step], calls, are_new=are_new)

    def fill_weeks(self, mondays: Iterable[date] | None = None) -> None:
        """By default, those that `admit` has changed."""
        for rules in self.rules:
            if (maximum := rules.cohort.weekly_max) is not None:
                for monday in sorted(self.stirred[rules] if mondays is None else mondays):
                    start, end = week_range(monday, rules.zone)
                    self._fill(rules, Q(cohort=rules.cohort, call_time__gte=start, call_time__lt=end), maximum)

    def _fill(self, rules: Eligibility, week: Q, maximum: int) -> None:
        results = Result.objects.filter(week)
        room = maximum - results.count() - DeletedResult.objects.filter(week).count()
        if room < 0:
            waiting = results.filter(evaluation=None, job__lease=None).order_by("-draw")[:-room]
            withdraw(dict.fromkeys(waiting.values_list("pk", flat=True), SkipReason.WEEKLY_MAX))
        lined_up = Skip.objects.filter(week, reason=SkipReason.WEEKLY_MAX).order_by("draw")
        while room > 0 and (ids := list(lined_up.values_list("call", flat=True)[: min(room, queue.CHUNK)])):
            room -= self._settle([rules], CallFacts.load(Call.objects.filter(pk__in=ids)), have_room=True)

    def _settle(
        self, cohorts: list[Eligibility], calls: Sequence[CallFacts], *, are_new: bool = False, have_room: bool = False
    ) -> int:
        """Returns how many results were reserved."""
        these = Q(cohort__in=[rules.cohort.pk for rules in cohorts], call__in=[call.id for call in calls])
        results, skipped = ({}, {}) if are_new else (_results(these), _skips(these))
        taken, skips, unskipped, likelier = [], [], [], defaultdict(list)
        leaving: dict[UUID, SkipReason] = {}
        for rules, call in product(cohorts, calls):
            pair, is_capped = (rules.cohort.pk, call.id), rules.cohort.weekly_max is not None
            reason, result, skip = rules.skip_reason(call), results.get(pair), skipped.get(pair)
            if is_capped and (result or not reason):
                self.stirred[rules].add(week_of(call.started_at, rules.zone))
            if result is None:
                reason = reason or (SkipReason.WEEKLY_MAX if is_capped and not have_room else None)
                if not reason:
                    taken.append((rules, call))
                    unskipped += [skip[0]] if skip else []
                elif not skip or skip[1:] != [reason, call.started_at, call.agent, call.agent_version]:
                    skips.append(
                        _place(rules, call)
                        | {"reason": reason, "agent": call.agent, "agent_version": call.agent_version}
                    )
            elif reason and result.evaluation_id is None:
                leaving[result.id] = reason
            elif not reason and (chance := rules.chance(call)) > result.rate + ROUNDING:
                # A raised rate would have taken this call too, so it now stands for fewer others.
                likelier[chance].append(result.id)

        # All at once, to keep to the order of ids.
        list(Result.objects.filter(pk__in=[*leaving, *chain(*likelier.values())]).locked().values_list("pk"))
        _save_skips(skips)
        withdraw(leaving)
        for chance, ids in likelier.items():
            Result.objects.filter(pk__in=ids).update(chance=F("kept_share") * chance)
        if unskipped:
            Skip.objects.filter(pk__in=unskipped).delete()
        self._reserve(taken)
        return len(taken)

    def _reserve(self, taken: list[tuple[Eligibility, CallFacts]]) -> None:
        lanes: dict[Priority, list[Result]] = defaultdict(list)
        for rules, call in taken:
            facets = call_facets(call.agent, call.agent_version)
            result = Result(chance=rules.chance(call), facets=facets, **_place(rules, call))
            lanes[Priority.LIVE if self.arriving and is_live(call) else Priority.BACKFILL].append(result)
        for priority, results in lanes.items():
            bulk.insert(results)
            queue.add(results, priority)


def withdraw(reasons: Mapping[UUID, SkipReason]) -> None:
    """Turns results into skips, by id. One that has been judged stays, with its override and its charge."""
    if not reasons:
        return
    unjudged = Result.objects.filter(pk__in=reasons, evaluation=None).locked()
    rows = unjudged.values("id", *PLACE_FIELDS, agent=F("call__agent"), agent_version=F("call__agent_version"))
    places = {row.pop("id"): row for row in rows}
    _save_skips([place | {"reason": reasons[result_id]} for result_id, place in places.items()])
    Result.objects.filter(pk__in=places).delete()


def _results(pairs: Q) -> dict[tuple[UUID, UUID], Any]:
    rows = Result.objects.filter(pairs).annotate(rate=F("chance") / F("kept_share"))
    named = rows.values_list("cohort_id", "call_id", "id", "evaluation_id", "rate", named=True)
    return {(row.cohort_id, row.call_id): row for row in named}


def _skips(pairs: Q) -> dict[tuple[UUID, UUID], list[Any]]:
    rows = Skip.objects.filter(pairs).values_list("cohort", "call", "id", *SKIP_FIELDS)
    return {(cohort, call): rest for cohort, call, *rest in rows}


def _place(rules: Eligibility, call: CallFacts) -> dict[str, Any]:
    return {
        "workspace_id": rules.cohort.workspace_id,
        "cohort_id": rules.cohort.pk,
        "call_id": call.id,
        "call_time": call.started_at,
        "draw": rules.draw(call),
    }


def _save_skips(skips: list[dict[str, Any]]) -> None:
    bulk.upsert(Skip, [skip | {"id": new_id()} for skip in skips], key=("call_id", "cohort_id"), replace=SKIP_FIELDS)
