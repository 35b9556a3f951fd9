"""A cohort's totals by facet, at a cost that does not grow with its results.

Triggers note each change to a result or skip, and `fold_some` adds the notes to the tallies. A read sums the tallies
and the notes not yet folded in one statement, so it is exact at any moment.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import connection, transaction

from cohorts.models import Cohort
from qaproject.common import locks
from scoring.results.facets import SEPARATOR, Facet, JudgedBy
from scoring.results.periods import ALL_HISTORY, QUARTER_HOUR, SPANS, Period
from scoring.results.scopes import WHOLE, WHOLE_KEYS, Scope, agent_keys
from scoring.statistics.threshold import passes

FOLD_CHUNK = 500
# A call that had one chance in twenty of being sampled stands for twenty, so it weighs 1 / chance.
SHARES = """
    SELECT workspace_id, cohort_id, agent_key, version_key, judging_key,
        date_bin('15 minutes', call_time, 'epoch') AS bucket,
        split_part(facet, chr(31), 1) AS kind, facet COLLATE "C" AS facet, calls, weight,
        CASE WHEN amount IS NULL THEN 0 ELSE weight END AS measured, weight * coalesce(amount, 0) AS total,
        weight * one AS squared_weight, weight * coalesce(amount * amount, 0) AS squared_total
    FROM {changes}, LATERAL (
        SELECT one, calls * one AS weight FROM round((1 / chance)::numeric, 6) one OFFSET 0
    ) weighed, LATERAL (
        SELECT * FROM unnest(facets, amounts)
        UNION ALL SELECT 'standing' || chr(31) || standing, NULL WHERE standing IS NOT NULL
        UNION ALL SELECT 'judge_standing' || chr(31) || judge_standing, NULL WHERE judge_standing IS NOT NULL
        UNION ALL SELECT DISTINCT 'question' || chr(31) || id, 100 * resolved::int FROM unnest(question_groups) id
    ) share(facet, amount)
"""
FIGURES = ("calls", "weight", "measured", "total", "squared_weight", "squared_total")
COLUMNS = ", ".join(FIGURES)
SUMS = ", ".join(f"sum({name}){'::bigint' if name == 'calls' else ''} AS {name}" for name in FIGURES)
KEYS = "agent_key, version_key, judging_key"
NOTHING = f"({', '.join('0' for _ in FIGURES)})"
FOLD = f"""
    WITH taken AS (
        DELETE FROM insights_change WHERE id = ANY(ARRAY(SELECT id FROM insights_change ORDER BY id LIMIT %(chunk)s))
        RETURNING *
    ), quarters AS (
        SELECT * FROM (
            SELECT workspace_id, cohort_id, {KEYS}, kind, bucket, facet, {SUMS}
            FROM ({SHARES.format(changes="taken")}) shares GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
        ) sums WHERE ({COLUMNS}) <> {NOTHING}
    ), folded AS (
        INSERT INTO insights_tally AS tally (workspace_id, cohort_id, {KEYS}, span, kind, bucket, facet, {COLUMNS})
        SELECT workspace_id, cohort_id, agent_key * scoped, version_key * scoped, judging_key * scoped, span, kind,
            date_bin(span * interval '1 second', bucket, 'epoch'), facet, {SUMS}
        FROM quarters, unnest(%(spans)s::int[]) span, unnest(ARRAY[0, 1]) scoped GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
        ON CONFLICT (cohort_id, {KEYS}, span, kind, bucket, facet) DO UPDATE
        SET {", ".join(f"{name} = tally.{name} + excluded.{name}" for name in FIGURES)}
        RETURNING ctid, ({COLUMNS}) = {NOTHING} AS emptied
    )
    SELECT (SELECT count(*) FROM taken), ARRAY(SELECT ctid::text FROM folded WHERE emptied)
"""
IN_SCOPE = """kind = ANY(%(kinds)s) AND (%(version)s::bigint IS NULL OR version_key = %(version)s)
    AND (%(judging)s::bigint IS NULL OR judging_key = %(judging)s)"""
ROWS = f"""
    SELECT {KEYS}, bucket, facet, {COLUMNS}
    FROM unnest(%(spans)s::int[], %(starts)s::timestamptz[], %(ends)s::timestamptz[]) run(length, first, after),
    unnest(%(agents)s::bigint[]) agent, LATERAL (
        SELECT * FROM insights_tally
        WHERE cohort_id = %(cohort)s AND agent_key = agent AND span = length AND bucket >= first AND bucket < after
            AND {IN_SCOPE}
        OFFSET 0
    ) tally
    UNION ALL
    SELECT {KEYS}, bucket, facet, {COLUMNS} FROM ({SHARES.format(changes="insights_change")}) shares
    WHERE cohort_id = %(cohort)s AND ARRAY[agent_key, 0] && %(agents)s::bigint[]
        AND bucket >= %(start)s AND bucket < %(end)s AND {IN_SCOPE}
"""


@dataclass(frozen=True)
class Total:
    calls: int = 0
    weight: Decimal = Decimal(0)
    measured: Decimal = Decimal(0)
    total: Decimal = Decimal(0)
    squared_weight: Decimal = Decimal(0)
    squared_total: Decimal = Decimal(0)

    def __add__(self, other: "Total") -> "Total":
        return Total(*(getattr(self, name) + getattr(other, name) for name in FIGURES))

    def mean(self, digits: int = 1) -> float | None:
        return round(float(self.total / self.measured), digits) if self.measured else None


def added(totals: Iterable[Total]) -> Total:
    return sum(totals, Total())


def pass_rate(passed: Total, failed: Total) -> float | None:
    decided = passed.weight + failed.weight
    return round(float(100 * passed.weight / decided), 1) if decided else None


class Totals:
    """Totals by facet, the facets with most calls first."""

    def __init__(self, rows: Iterable[Sequence[Any]] = ()) -> None:
        self._by_kind: dict[str, dict[tuple[str, ...], Total]] = defaultdict(dict)
        for facet, *sums in rows:
            kind, *parts = facet.split(SEPARATOR)
            self._by_kind[kind][tuple(parts)] = Total(*sums)

    def of(self, kind: Facet) -> dict[tuple[str, ...], Total]:
        return self._by_kind[kind]

    def get(self, kind: Facet, *parts: str) -> Total:
        return self._by_kind[kind].get(tuple(kind.key(*parts).split(SEPARATOR)[1:]), Total())

    def verdicts(self, threshold: float, kind: Facet = Facet.STANDING) -> tuple[Total, Total]:
        """The calls that pass and those that fail."""
        standings = [(passes(float(standing), threshold), total) for (standing,), total in self.of(kind).items()]
        return added(total for ok, total in standings if ok), added(total for ok, total in standings if not ok)


def totals(
    cohort: Cohort,
    kinds: Iterable[Facet],
    period: Period = ALL_HISTORY,
    *,
    scope: Scope = WHOLE,
    limit: int | None = None,
) -> Totals:
    query = f"""
        SELECT facet, {SUMS} FROM ({ROWS}) rows GROUP BY facet HAVING sum(calls) <> 0
        ORDER BY calls DESC, facet LIMIT %(limit)s
    """
    return Totals(_read(query, cohort, kinds, period, SPANS, limit=limit, **scope.keys(cohort)))


def totals_by_release(
    cohort: Cohort, kinds: Iterable[Facet], period: Period = ALL_HISTORY
) -> dict[tuple[str, str, JudgedBy], Totals]:
    """By agent, version and judging, wherever the period has a scored call."""
    query = f"""
        SELECT {KEYS}, facet, {SUMS} FROM ({ROWS}) rows GROUP BY 1, 2, 3, 4 HAVING sum(calls) <> 0
        ORDER BY calls DESC, facet
    """
    rows = defaultdict(list)
    for row in _read(query, cohort, {*kinds, Facet.RELEASE}, period, SPANS, agents=agent_keys(cohort)):
        rows[row[:3]].append(row[3:])
    return {
        (agent, version, JudgedBy.read(*judging)): found
        for found in map(Totals, rows.values())
        for agent, version, *judging in found.of(Facet.RELEASE)
    }


def totals_of_sets(
    cohort: Cohort, kinds: Iterable[Facet], period: Period, sets: Sequence[Iterable[Scope]]
) -> list[Totals]:
    """For each set of scopes, in one statement. A scope must name its agent, its version and its judging.

    Standings can be a thousand a set, so they come back as two: one that passes and one that fails.
    """
    members = [(number, scope.keys(cohort)) for number, scopes in enumerate(sets) for scope in scopes]
    if not members:
        return [Totals() for _ in sets]
    query = f"""
        WITH rows AS MATERIALIZED ({ROWS})
        SELECT number, CASE
            WHEN NOT starts_with(facet, 'standing' || chr(31)) THEN facet
            WHEN split_part(facet, chr(31), 2)::float >= %(threshold)s THEN 'standing' || chr(31) || 'inf'
            ELSE 'standing' || chr(31) || '-inf'
        END, {SUMS}
        FROM rows JOIN unnest(
            %(numbers)s::int[], %(agent_keys)s::bigint[], %(version_keys)s::bigint[], %(judging_keys)s::bigint[]
        ) member(number, {KEYS}) USING ({KEYS})
        GROUP BY 1, 2 HAVING sum(calls) <> 0
    """
    agents = [keys["agents"][0] for _, keys in members]
    wanted = {
        "numbers": [number for number, _ in members],
        "agents": list(set(agents)),
        "agent_keys": agents,
        "version_keys": [keys["version"] for _, keys in members],
        "judging_keys": [keys["judging"] for _, keys in members],
    }
    rows = defaultdict(list)
    for number, *row in _read(query, cohort, kinds, period, SPANS, threshold=cohort.pass_threshold, **wanted):
        rows[number].append(row)
    return [Totals(rows[number]) for number in range(len(sets))]


def end_holding(cohort: Cohort, releases: Sequence[str], period: Period, *, calls: int, latest: bool) -> Period | None:
    """The shortest stretch that holds the latest, or else the earliest, so many calls with one of these facets."""
    query = f"""
        SELECT min(bucket), max(bucket) FROM (
            SELECT bucket, sum(sum(calls)) OVER (ORDER BY bucket {"DESC" if latest else "ASC"}) - sum(calls) AS nearer
            FROM ({ROWS}) rows WHERE facet = ANY(%(facets)s) GROUP BY bucket HAVING sum(calls) > 0
        ) buckets WHERE nearer < %(calls)s
    """
    # Days first, so that only the quarter hours of those days are read.
    for spans in (SPANS[1:], SPANS[2:]):
        [(first, last)] = _read(query, cohort, [Facet.RELEASE], period, spans, facets=list(releases), calls=calls)
        if first is None:
            return None
        period = Period(max(first, period.start), min(last + spans[0], period.end))
    return period


def totals_by_cohort(
    cohorts: Iterable[Cohort], kinds: Iterable[Facet], period: Period = ALL_HISTORY
) -> dict[UUID, Totals]:
    """For many cohorts in one statement."""
    query = f"""
        SELECT one.id, facet, {SUMS}
        FROM unnest(%(cohorts)s::uuid[]) one(id), LATERAL ({ROWS.replace("%(cohort)s", "one.id")}) rows
        GROUP BY 1, 2 HAVING sum(calls) <> 0
    """
    rows: dict[UUID, list[Sequence[Any]]] = {cohort.pk: [] for cohort in cohorts}
    for cohort_id, *row in _read(query, None, kinds, period, SPANS, cohorts=list(rows)):
        rows[cohort_id].append(row)
    return {cohort_id: Totals(found) for cohort_id, found in rows.items()}


def result_count(cohort: Cohort, period: Period = ALL_HISTORY) -> int:
    """Whatever their status."""
    found = totals(cohort, [Facet.SCORED, Facet.STATUS], period)
    return found.get(Facet.SCORED).calls + added(found.of(Facet.STATUS).values()).calls


def daily_totals(
    cohort: Cohort, kinds: Iterable[Facet], period: Period, zone: ZoneInfo, *, scope: Scope = WHOLE
) -> dict[date, Totals]:
    query = f"""
        SELECT (bucket AT TIME ZONE %(zone)s)::date, facet, {SUMS} FROM ({ROWS}) rows
        GROUP BY 1, 2 HAVING sum(calls) <> 0 ORDER BY 1
    """
    # UTC's days have tallies of their own. Another zone's are put together from quarter hours.
    days, spans = defaultdict(list), SPANS[1:] if zone.key == "UTC" else (QUARTER_HOUR,)
    for day, *row in _read(query, cohort, kinds, period, spans, zone=zone.key, **scope.keys(cohort)):
        days[day].append(row)
    return {day: Totals(rows) for day, rows in days.items()}


@transaction.atomic
def fold_some() -> bool:
    """Returns whether there may be more."""
    if not locks.try_hold("fold"):
        return False
    with connection.cursor() as cursor:
        cursor.execute(FOLD, {"chunk": FOLD_CHUNK, "spans": [int(span.total_seconds()) for span in SPANS]})
        taken, emptied = cursor.fetchone()
        # A facet can hold a caller's words, so an emptied one does not linger.
        cursor.execute("DELETE FROM insights_tally WHERE ctid = ANY(%s::tid[])", [emptied])
    return taken == FOLD_CHUNK


def _read(
    query: str, cohort: Cohort | None, kinds: Iterable[Facet], period: Period, spans: tuple[timedelta, ...], **more: Any
) -> list[tuple[Any, ...]]:
    runs = list(period.buckets(spans))
    parameters: dict[str, Any] = {
        "cohort": cohort and cohort.pk,
        "kinds": [kind.value for kind in kinds],
        "spans": [int(span.total_seconds()) for span, _ in runs],
        "starts": [run.start for _, run in runs],
        "ends": [run.end for _, run in runs],
        "start": min(run.start for _, run in runs),
        "end": max(run.end for _, run in runs),
    }
    with connection.cursor() as cursor:
        cursor.execute(query, parameters | WHOLE_KEYS | more)
        return cursor.fetchall()
