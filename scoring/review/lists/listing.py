"""How a filtered list is read and counted, at a cost that does not grow with the cohort."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from django.db import OperationalError, connection, transaction
from django.db.models import Case, Count, When, Window
from django.http import QueryDict
from psycopg.errors import QueryCanceled

from cohorts.models import Cohort
from qaproject.common.keyset import PARAMETERS, KeysetPage, Order
from scoring.models import SHUFFLED, Result, ResultQuerySet
from scoring.results.facets import Facet
from scoring.results.queues import OF_DISPUTES
from scoring.results.random_order import in_random_share, share_up_to
from scoring.results.rollups import added, totals
from scoring.review.lists.query import ResultQuery
from scoring.review.period_picker import viewer_zone

# Up to here, sorting every match is quick. A walk is not: the matches may all lie at the far end of the order.
FEW_MATCHES = 25_000
ALWAYS_COUNTED, LONGEST_COUNTED = 20_000, 10_000
SAMPLE = 3_000
# From so many matches in the sample, an estimate is within 36% and 14% of the truth, 19 times in 20.
FOR_ONE_FIGURE, FOR_TWO_FIGURES = 30, 200
COUNTING_MS = 150


class Length(NamedTuple):
    calls: int
    qualifier: str = ""


class Sampled(NamedTuple):
    matches: int
    estimate: float


@dataclass
class ResultList:
    query: ResultQuery
    cohort: Cohort

    @cached_property
    def results(self) -> ResultQuerySet:
        return self.query.results(self.cohort, viewer_zone())

    @cached_property
    def order(self) -> Order:
        if self._is_looked_up:
            return replace(self.query.order, few=True)
        most = self.query.most_matches(self.cohort)
        if (most is None or most > FEW_MATCHES) and self.query.combines_filters and self._sampled:
            most = round(self._sampled.estimate)
        return replace(self.query.order, few=most is not None and most <= FEW_MATCHES)

    def page(self, asked: QueryDict) -> tuple[KeysetPage[Result], Length]:
        rows = self.results.defer("facets", "amounts")
        # One sort then sees every match, and may as well count them.
        counts = self.order.few and self.order.is_one_stretch and not asked.keys() & PARAMETERS
        page = self.order.page(rows.annotate(matches=Window(Count("*"))) if counts else rows, asked)
        if not (page.previous or page.next):
            return page, Length(len(page.rows))
        return page, Length(vars(page.rows[0])["matches"]) if counts else self.length(at_least=len(page.rows))

    def length(self, *, at_least: int) -> Length:
        """From the rollups, or else a sample. A short list is counted, unless its rows take too long to find."""
        if (known := self.query.known_count(self.cohort)) is not None:
            return Length(known)
        if sum(self._cohort_size) <= ALWAYS_COUNTED:
            return Length(self.results.count())
        matches, estimate = self._sampled or (0, 0)
        is_telling = matches >= FOR_ONE_FIGURE
        if not (is_telling and estimate > LONGEST_COUNTED) and (exact := count_in_time(self.results)) is not None:
            return Length(exact)
        if not is_telling:
            return Length(max(at_least, matches), "At least")
        return Length(int(float(f"{estimate:.{2 if matches >= FOR_TWO_FIGURES else 1}g}")), "About")

    @property
    def _is_looked_up(self) -> bool:
        """Its few rows are found by their ids."""
        search = self.query.search(self.cohort)
        return self.query.cleaned_data["queue"] in OF_DISPUTES or bool(search and search.is_rare)

    @cached_property
    def _cohort_size(self) -> tuple[int, int]:
        """The results that are scored, and the others."""
        found = totals(self.cohort, [Facet.SCORED, Facet.STATUS])
        return found.get(Facet.SCORED).calls, added(found.of(Facet.STATUS).values()).calls

    @cached_property
    def _sampled(self) -> Sampled | None:
        """Reads the scored results in shuffled order, until it has seen enough of them or enough matches."""
        scored, unscored = self._cohort_size
        if self._is_looked_up or scored + unscored <= ALWAYS_COUNTED or unscored > scored / 20:
            return None
        share = min(SAMPLE / scored, 1)
        # Inside a CASE, the filters cannot lead PostgreSQL to their own indexes.
        matches = Case(When(self.query.condition(self.cohort, viewer_zone()), then=True), default=False)
        drawn = Result.objects.filter(cohort=self.cohort).scored().annotate(place=SHUFFLED)
        matching = drawn.filter(matches, in_random_share(share)).order_by("place")
        places = list(matching.values_list("place", flat=True)[:FOR_TWO_FIGURES])
        if len(places) == FOR_TWO_FIGURES:
            share = share_up_to(places[-1])
        return Sampled(len(places), len(places) / share)


def count_in_time(results: ResultQuerySet) -> int | None:
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL statement_timeout = {COUNTING_MS}")
            count = results.count()
            # Within a longer transaction, the limit would outlast this block.
            transaction.set_rollback(True)
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        return None
    return count
