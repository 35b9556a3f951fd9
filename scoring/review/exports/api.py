from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from qaproject.common.api import query_parameters
from scoring.results.api_views import CohortPartView
from scoring.results.documents import ListedResult, WholeCall
from scoring.results.filters import ResultsQuery, ZonedPeriod
from scoring.review.exports.lines import MEDIA_TYPE, CallExportFilter, export_calls, export_results


class CallsQuery(CallExportFilter, ZonedPeriod):
    pass


class ExportView(CohortPartView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may ask for JSON Lines, though errors are plain JSON."""
        return super().perform_content_negotiation(request, force=True)


class CallsExportView(ExportView):
    @extend_schema(
        operation_id="calls_export",
        summary="Export calls as JSON Lines, which import again unchanged",
        parameters=query_parameters(CallsQuery),
        responses={(200, MEDIA_TYPE): WholeCall},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        query = self.query(CallsQuery)
        return export_calls(self.workspace, query.calls(self.workspace, query.zone(self.workspace)))


class ResultsExportView(ExportView):
    @extend_schema(
        operation_id="results_export",
        summary="Export a cohort's results as JSON Lines",
        parameters=query_parameters(ResultsQuery),
        responses={(200, MEDIA_TYPE): ListedResult},
    )
    def get(self, request: Request, cohort_id: UUID) -> StreamingHttpResponse:
        cohort, query = self.cohort(cohort_id), self.query(ResultsQuery)
        return export_results(cohort, query.results(cohort, query.zone(self.workspace)), internal=self.sees_internal)
