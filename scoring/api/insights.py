from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.workspaces.api_views import NoUnknownFields, query_parameters, respond
from qaproject.workspaces.models import Workspace
from qaproject.workspaces.time_zones import validate_time_zone
from scoring.api.cohorts import CohortPartView
from scoring.insights.calibration import Calibration, calibrate
from scoring.insights.overview import Overview, overview
from scoring.insights.top_questions import DEFAULT_LIMIT, MAX_LIMIT, TopQuestions, top_questions
from scoring.result_filters import PeriodFilter


class ZonedPeriod(PeriodFilter):
    tz = forms.CharField(
        required=False, validators=[validate_time_zone], help_text="An IANA zone; the workspace's by default."
    )

    def zone(self, workspace: Workspace) -> ZoneInfo:
        return ZoneInfo(self.cleaned_data["tz"] or workspace.time_zone)


class QuestionsQuery(ZonedPeriod):
    limit = forms.IntegerField(required=False, min_value=1, max_value=MAX_LIMIT, help_text="1 to 50; 20 by default.")


class CalibrateRequest(NoUnknownFields):
    apply = serializers.BooleanField(default=True, help_text="False only previews.")


class OverviewView(CohortPartView):
    @extend_schema(summary="A cohort's figures", parameters=query_parameters(ZonedPeriod), responses=Overview)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ZonedPeriod)
        zone = query.zone(self.workspace)
        return respond(overview(cohort, zone=zone, period=query.period(zone)))


class TopQuestionsView(CohortPartView):
    @extend_schema(summary="What callers ask most", parameters=query_parameters(QuestionsQuery), responses=TopQuestions)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(QuestionsQuery)
        limit, period = query.cleaned_data["limit"] or DEFAULT_LIMIT, query.period(query.zone(self.workspace))
        return respond(top_questions(cohort, limit=limit, period=period))


class CalibrateView(CohortPartView):
    @extend_schema(summary="Fit the threshold to the overrides", request=CalibrateRequest, responses=Calibration)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort = self.cohort(cohort_id)
        return respond(calibrate(cohort=cohort, apply=self.body(CalibrateRequest)["apply"], actor=self.key))
