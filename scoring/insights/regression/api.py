from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import query_parameters, respond
from scoring.insights.regression.exports import CallExportQuery, RegressionTests, ThemeExportQuery
from scoring.insights.themes.api import ThemePartView
from scoring.results.api_views import ResultPartView


class CallTestsView(ResultPartView):
    @extend_schema(
        summary="A regression test from a failed call",
        parameters=query_parameters(CallExportQuery),
        responses=RegressionTests,
    )
    def get(self, request: Request, result_id: UUID) -> Response:
        result, query = self.result(result_id), self.query(CallExportQuery)
        if not (failures := query.failures(result)):
            fault = "did not fail on that" if query.cleaned_data["check"] else "has no failure to test"
            raise ValidationError({"check": [f"This call {fault}."]})
        return respond(query.export(result.cohort, failures).document)


class ThemeTestsView(ThemePartView):
    @extend_schema(
        summary="Regression tests from a theme's examples",
        parameters=query_parameters(ThemeExportQuery),
        responses=RegressionTests,
    )
    def get(self, request: Request, theme_id: UUID) -> Response:
        theme, query = self.theme(theme_id), self.query(ThemeExportQuery)
        return respond(query.export(theme.cohort, query.failures(theme)).document)
