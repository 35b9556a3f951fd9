"""The length of a filtered list that the rollups do not hold, at a cost that does not grow with the cohort."""

import time
from typing import NamedTuple

from django.contrib.postgres.expressions import ArraySubquery
from django.db import OperationalError, connection, transaction
from django.db.models import F
from psycopg.errors import QueryCanceled

from cohorts.models import Cohort
from scoring.models import Result, ResultQuerySet
from scoring.results.facets import Facet
from scoring.results.random_order import in_random_share
from scoring.results.rollups import added, totals
from scoring.results.search import AnyOf

ALWAYS_COUNTED, LONGEST_COUNTED = 20_000, 10_000
SAMPLE = 3_000
# From so many matches in the sample, an estimate is within 36% and 14% of the truth, 19 times in 20.
FOR_ONE_FIGURE, FOR_TWO_FIGURES = 30, 200
# For the sample and the exact count together.
TIME_LIMIT_MS = 150


class Length(NamedTuple):
    calls: int
    qualifier: str = ""


def length_of(results: ResultQuerySet, cohort: Cohort, *, at_least: int) -> Length:
    """A sample tells how long a long list is. A short one is counted, unless its rows take too long to find."""
    found = totals(cohort, [Facet.SCORED, Facet.STATUS])
    scored, unscored = found.get(Facet.SCORED).calls, added(found.of(Facet.STATUS).values()).calls
    if scored + unscored <= ALWAYS_COUNTED:
        return Length(results.count())
    deadline = time.monotonic() + TIME_LIMIT_MS / 1000
    share = min(SAMPLE / max(scored, 1), 1)
    drawn = Result.objects.filter(cohort=cohort).scored().filter(in_random_share(share))
    matches = _count_in_time(results.filter(AnyOf(F("id"), ArraySubquery(drawn.values("pk")))), deadline) or 0
    # Only scored results can be sampled.
    is_telling = matches >= FOR_ONE_FIGURE and unscored <= scored / 20
    is_long = is_telling and matches / share > LONGEST_COUNTED
    if not is_long and (exact := _count_in_time(results, deadline)) is not None:
        return Length(exact)
    if not is_telling:
        return Length(max(at_least, matches), "At least")
    return Length(int(float(f"{matches / share:.{2 if matches >= FOR_TWO_FIGURES else 1}g}")), "About")


def _count_in_time(results: ResultQuerySet, deadline: float) -> int | None:
    milliseconds = max(1, round(1000 * (deadline - time.monotonic())))
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL statement_timeout = {milliseconds}")
            count = results.count()
            # Within a longer transaction, the limit would outlast this block.
            transaction.set_rollback(True)
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        return None
    return count
