from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import query_parameters, respond
from qaproject.common.time_zones import validate_time_zone
from scoring.insights.releases.query import ComparisonQuery
from scoring.insights.releases.report import ComparisonReport, report
from scoring.results.api_views import CohortPartView


class ZonedComparison(ComparisonQuery):
    tz = forms.CharField(
        required=False, validators=[validate_time_zone], help_text="The zone of `date`; the workspace's by default."
    )


class CompareView(CohortPartView):
    @extend_schema(
        summary="Compare two versions, or before and after a date",
        parameters=query_parameters(ZonedComparison),
        responses=ComparisonReport,
    )
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ZonedComparison)
        zone = ZoneInfo(query.cleaned_data["tz"] or self.workspace.time_zone)
        return respond(report(cohort, query.compare(cohort, zone)))
