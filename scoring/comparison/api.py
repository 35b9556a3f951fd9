from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.workspaces.api_views import query_parameters, respond
from qaproject.workspaces.time_zones import validate_time_zone
from scoring.api.cohorts import CohortPartView
from scoring.comparison.query import ComparisonQuery
from scoring.comparison.report import Comparison, report


class ZonedComparison(ComparisonQuery):
    tz = forms.CharField(
        required=False, validators=[validate_time_zone], help_text="The zone of `date`; the workspace's by default."
    )


class CompareView(CohortPartView):
    @extend_schema(
        summary="Compare two versions, or before and after a date",
        parameters=query_parameters(ZonedComparison),
        responses=Comparison,
    )
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ZonedComparison)
        zone = ZoneInfo(query.cleaned_data["tz"] or self.workspace.time_zone)
        return respond(report(cohort, query.contest(cohort, zone)))
