"""Listing what has changed since a moment, for programs that keep a copy."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Generic

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from pydantic import Field
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from cohorts.calls.models import Call, Deletion
from cohorts.models import Cohort
from qaproject.common.api import Item, Page
from qaproject.common.change_times import settled_until
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Workspace
from scoring.models import Result
from scoring.results.filters import within_history

DELETIONS_KEPT = timedelta(days=90)
CHUNK = 10_000
# Up to here, changed calls are looked up by id. With more, a walk through all calls meets one often enough.
FEW_CHANGES = 5000


class Moment(forms.DateTimeField):
    default_validators = [within_history]

    def to_python(self, value: Any) -> datetime | None:
        """The + of a time zone reaches us as a space, unless the client has escaped it."""
        return super().to_python(value and re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", value))


class SyncQuery(forms.Form):
    updated_since = Moment(required=False, help_text="Only what changed at or after this time, in ISO 8601.")
    began = Moment(required=False, help_text="Taken from `next`.")


class SyncedPage(Page[Item], Generic[Item]):
    next_updated_since: datetime | None = Field(
        default=None, description="With `updated_since`: what to send as that once all these pages are read."
    )

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def synced_page(
    view: WorkspaceView,
    rows_since: Callable[[datetime | None], QuerySet[Any]],
    present: Callable[[Sequence[Any]], Iterable[Any]],
) -> Response:
    """No `updated_at` is shown as later than the next sync's start, so the greatest one is a safe start too."""
    given = view.query(SyncQuery).cleaned_data
    if not (since := given["updated_since"]):
        return view.page(rows_since(None), present)
    # Before any row is read, and the same for every page: the first may be out of date by the time of the last.
    began = (given["began"] or settled_until(view.workspace.pk) or since).astimezone(UTC)

    def within_sync(rows: Sequence[Any]) -> Iterable[Any]:
        for item in present(rows):
            yield item.model_copy(update={"updated_at": min(max(item.updated_at, since.astimezone(UTC)), began)})

    page, mark = view.page(rows_since(since), within_sync), began.isoformat().replace("+00:00", "Z")
    page.data["next"] = page.data["next"] and replace_query_param(page.data["next"], "began", mark)
    page.data["next_updated_since"] = mark
    return page


def changed_results(cohort: Cohort, since: datetime | None) -> Q:
    if since is None:
        return Q()
    changed = Q(touched_at__gte=since)
    for each in cohort.past_rereadings:
        if each.at < since:
            continue
        if each.between is None:
            return Q()
        low, high = each.between
        changed |= Q(standing__gte=low, standing__lt=high) | Q(judge_standing__gte=low, judge_standing__lt=high)
    return changed


def changed_calls(workspace: Workspace, since: datetime | None) -> Q:
    """A listed call has its results' tags, so it changes with them."""
    if since is None:
        return Q()
    cohorts = list(workspace.cohort_set.values_list("pk", flat=True))
    results = Result.objects.filter(cohort__in=cohorts, touched_at__gte=since)
    gone = Deletion.objects.filter(workspace_id=workspace.pk, deleted_at__gte=since).exclude(result_id=None)
    calls = Call.objects.filter(workspace=workspace, touched_at__gte=since)
    ids: list[Any] = []
    # The order holds PostgreSQL to the index of times.
    for rows, column, time in (
        (calls, "pk", "touched_at"),
        (results, "call", "touched_at"),
        (gone, "call_id", "deleted_at"),
    ):
        ids += rows.order_by(time).values_list(column, flat=True)[: FEW_CHANGES + 1]
        if len(ids) > FEW_CHANGES:
            by_result = Exists(results.filter(call=OuterRef("pk"))) | Exists(gone.filter(call_id=OuterRef("pk")))
            return Q(touched_at__gte=since) | Q(by_result)
    return Q(pk__in=set(ids))


def forget_some_deletions() -> bool:
    """Returns whether there may be more."""
    oldest = Deletion.objects.order_by("pk").values("pk")[:CHUNK]
    forgotten, _ = Deletion.objects.filter(pk__in=oldest, deleted_at__lt=timezone.now() - DELETIONS_KEPT).delete()
    return forgotten > 0
