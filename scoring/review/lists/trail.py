"""The list that a sheet was opened from. The sheet's URL carries it, so next and previous follow it."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Workspace
from scoring.models import Result
from scoring.results.filters import instant
from scoring.review.lists.query import ResultQuery
from scoring.review.period_picker import viewer_zone


class TrailQuery(ResultQuery):
    listed = instant("When the list was opened.")


@dataclass(frozen=True)
class Trail:
    list_url: str
    list_label: str
    previous_url: str | None
    next_url: str | None


def sheet_url(workspace: Workspace, result: Result, query: ResultQuery, listed: datetime) -> str:
    """`at` pins the call's place: a correction may move it in the order, and the reader must not move with it."""
    trail = {**query.chosen, "listed": listed.isoformat(), "at": query.order.cursor(result)}
    return f"{reverse('sheet', args=[workspace.slug, result.pk])}?{urlencode(trail)}"


def trail_of(request: MemberRequest, result: Result) -> Trail:
    query = TrailQuery(request.GET)
    if not query.is_valid():
        raise BadRequest("This link's filters are damaged.")
    order, listed = query.quickest_order(result.cohort), query.cleaned_data["listed"] or timezone.now()
    cursor = request.GET.get("at") or order.cursor(result)
    # The reader's own marks take no call off their list. A colleague's do, so two can share a queue.
    marked = Q(override__isnull=False, override_by=str(request.user), override_at__gte=listed)
    others = query.results(result.cohort, viewer_zone(), kept=marked).exclude(pk=result.pk).only(order.column)
    # One that was also corrected may have moved further down, and is not served a second time.
    ahead = others.exclude(marked & Q(scored_at__gte=listed))

    def neighbour(*, backwards: bool) -> str | None:
        nearest = order.beyond(others if backwards else ahead, order.read(cursor), 1, backwards=backwards)
        return sheet_url(request.workspace, nearest[0], query, listed) if nearest else None

    filters = {name: value for name, value in query.chosen.items() if name != "listed"}
    calls = reverse("cohort-calls", args=[request.workspace.slug, result.cohort_id])
    return Trail(
        list_url=f"{calls}?{urlencode({**filters, 'around': cursor})}#r-{result.pk}",
        list_label=order.label + (", filtered" if filters.keys() - {"sort"} else ""),
        previous_url=neighbour(backwards=True),
        next_url=neighbour(backwards=False),
    )
