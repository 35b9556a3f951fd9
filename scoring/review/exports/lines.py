"""Calls and results as JSON Lines, streamed a few rows at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar
from zoneinfo import ZoneInfo

from django.db.models import Model, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from pydantic import BaseModel

from cohorts.calls.models import Call
from cohorts.models import Cohort
from qaproject.common.turns import release_database
from qaproject.workspaces.models import Workspace
from scoring.models import Result
from scoring.results.documents import WholeCall, for_listing, listed_result
from scoring.results.filters import ScopeFilter

MEDIA_TYPE = "application/x-ndjson"
ROWS_AT_ONCE = 200
Row = TypeVar("Row", bound=Model)


class CallExportFilter(ScopeFilter):
    def calls(self, workspace: Workspace, zone: ZoneInfo) -> QuerySet[Call]:
        """Call once the form is valid."""
        given = self.cleaned_data
        calls = Call.objects.filter(workspace=workspace)
        if given["start_date"] or given["end_date"]:
            calls = calls.filter(self.period(zone).contains("started_at"))
        return calls.filter(**{name: given[name] for name in ("agent", "agent_version") if given[name]})


def export_calls(workspace: Workspace, calls: QuerySet[Call]) -> StreamingHttpResponse:
    return _response(f"{workspace.slug}-calls.jsonl", _lines(calls, WholeCall.of))


def export_results(cohort: Cohort, results: QuerySet[Result], *, internal: bool) -> StreamingHttpResponse:
    lines = _lines(for_listing(results), lambda result: listed_result(result, internal=internal))
    return _response(f"{slugify(cohort.name) or 'cohort'}-results.jsonl", lines)


def _response(filename: str, lines: Iterator[str]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return StreamingHttpResponse(lines, content_type=MEDIA_TYPE, headers=headers)


def _lines(rows: QuerySet[Row], present: Callable[[Row], BaseModel]) -> Iterator[str]:
    """Pages by id, so that a slow download holds no cursor and no connection."""
    rest = rows = rows.order_by("pk")
    while batch := list(rest[:ROWS_AT_ONCE]):
        text = "".join(f"{present(row).model_dump_json()}\n" for row in batch)
        release_database()
        yield text
        rest = rows.filter(pk__gt=batch[-1].pk)
