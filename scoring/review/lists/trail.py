"""The list that a sheet was opened from. The sheet's URL carries it, so next and previous follow it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode
from uuid import UUID

from django.core.exceptions import BadRequest
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common import locks
from qaproject.common.keyset import Place
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Role, Workspace, new_id
from scoring.models import Result
from scoring.results.filters import instant
from scoring.results.models import Visit
from scoring.review.lists.listing import ResultList
from scoring.review.lists.query import ResultQuery

# A call that a colleague opened is theirs for a while, and for as long as the reader stays on the same list.
HELD_FOR, LONGEST_SITTING = timedelta(minutes=30), timedelta(hours=12)
# The lock waits for a deletion under way, and then no row is written.
NOTE_VISIT = """
    INSERT INTO results_visit (id, workspace_id, cohort_id, result_id, reviewer, opened_at, listed_at, place)
    SELECT %s, workspace_id, cohort_id, id, %s, %s, %s, %s FROM scoring_result WHERE id = %s FOR KEY SHARE
    ON CONFLICT (result_id, reviewer) DO UPDATE
    SET opened_at = excluded.opened_at, listed_at = excluded.listed_at, place = excluded.place
"""


class TrailQuery(ResultQuery):
    listed = instant("When the list was opened.")


class TrailStep(NamedTuple):
    """No place is the end of the list."""

    place: Place | None
    passed_over: bool


def sheet_url(workspace: Workspace, result: Result, query: ResultQuery, listed: datetime) -> str:
    """`at` pins the call's place: a correction may move it in the order, and the reader must not move with it."""
    trail = {**query.chosen, "listed": listed.isoformat(), "at": query.order.cursor(result)}
    return f"{reverse('sheet', args=[workspace.slug, result.pk])}?{urlencode(trail)}"


@dataclass
class Trail:
    """A reader's place in a list. With no place, they are about to begin it."""

    request: MemberRequest
    cohort: Cohort
    query: TrailQuery
    listed: datetime
    place: Place | None

    @property
    def cursor(self) -> str:
        return f"{self.place.id.hex}_{'' if self.place.value is None else self.place.value}" if self.place else ""

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name, value in self.query.chosen.items() if name != "listed"}

    @property
    def parameters(self) -> str:
        return urlencode({**self.filters, "listed": self.listed.isoformat(), "at": self.cursor})

    @property
    def list_label(self) -> str:
        return self.query.order.label + (", filtered" if self.filters.keys() - {"sort"} else "")

    @property
    def list_url(self) -> str:
        if not self.place:
            return f"{self._url('cohort-calls')}?{urlencode(self.filters)}"
        return f"{self._url('cohort-calls')}?{urlencode({**self.filters, 'around': self.cursor})}#r-{self.place.id}"

    @property
    def next_url(self) -> str:
        return f"{self._url('sheet-next')}?{self.parameters}"

    @property
    def previous_url(self) -> str:
        return f"{self._url('sheet-previous')}?{self.parameters}"

    def sheet_url(self, result_id: UUID) -> str:
        return f"{reverse('sheet', args=[self.request.workspace.slug, result_id])}?{self.parameters}"

    def note_visit(self) -> None:
        """Viewers change nothing, so they hold no call."""
        if self.place and self._is_reviewer:
            visit = (new_id(), str(self.request.user), timezone.now(), self.listed, self.cursor, self.place.id)
            with connection.cursor() as cursor:
                cursor.execute(NOTE_VISIT, visit)

    def colleagues_visits(self, since: datetime | None = None) -> QuerySet[Visit]:
        recent = Visit.objects.filter(opened_at__gte=since or timezone.now() - HELD_FOR)
        return recent.exclude(reviewer=str(self.request.user))

    @transaction.atomic
    def move(self, *, backwards: bool) -> TrailStep:
        """Reviewers of a cohort choose in turn, so two are never handed the same call."""
        if self._is_reviewer:
            locks.hold(f"next call:{self.cohort.pk}")
        step = self._nearest(backwards)
        if step.place:
            self.place = step.place
            self.note_visit()
        return step

    @property
    def _is_reviewer(self) -> bool:
        return self.request.membership.may(Role.REVIEWER)

    def _url(self, route: str) -> str:
        return reverse(route, args=[self.request.workspace.slug, self.cohort.pk])

    def _nearest(self, backwards: bool) -> TrailStep:
        """A call that the reader has opened stays where it was then, whatever they have changed in it."""
        listing = ResultList(self.query, self.cohort)
        order, now = listing.order, timezone.now()
        own = Visit.objects.filter(reviewer=str(self.request.user), listed_at=self.listed)
        theirs = self.colleagues_visits(max(min(self.listed, now - HELD_FOR), now - LONGEST_SITTING))
        taken = Exists(theirs.filter(result=OuterRef("pk")))
        unread = listing.results.filter(~Exists(own.filter(result=OuterRef("pk"))))
        unread = unread.only(order.column)
        found: list[Result] = order.beyond(unread.annotate(taken=taken), self.place, 1, backwards=backwards)
        passed_over = [order.place_of(each) for each in found if self._is_reviewer and vars(each)["taken"]]
        if passed_over:
            found = order.beyond(unread.filter(~taken), self.place, 1, backwards=backwards)

        def distance(place: Place) -> tuple[float, ...]:
            value, sign = place.value, -1 if order.descending else 1
            number = value.timestamp() if isinstance(value, datetime) else value or 0
            return tuple(-part if backwards else part for part in (value is None, sign * number, sign * place.id.int))

        read = own.filter(cohort=self.cohort, opened_at__gte=self.listed).values_list("place", flat=True)
        places = [*map(order.place_of, found), *map(order.read, read)]
        further = [place for place in places if not self.place or distance(place) > distance(self.place)]
        nearest = min(further, key=distance, default=None)
        return TrailStep(nearest, any(not nearest or distance(place) < distance(nearest) for place in passed_over))


def trail_of(request: MemberRequest, cohort: Cohort, result: Result | None = None) -> Trail:
    query = TrailQuery(request.GET)
    if not query.is_valid():
        raise BadRequest("This link's filters are damaged.")
    place = query.order.read(request.GET["at"]) if request.GET.get("at") else None
    if result and not (place and place.id == result.pk):
        place = query.order.place_of(result)
    return Trail(request, cohort, query, query.cleaned_data["listed"] or timezone.now(), place)
