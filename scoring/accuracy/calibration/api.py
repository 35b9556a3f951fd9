from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import NoUnknownFields, respond
from scoring.accuracy.calibration.threshold import Calibration, calibrate
from scoring.results.api_views import CohortPartView


class CalibrateRequest(NoUnknownFields):
    apply = serializers.BooleanField(default=True, help_text="False only previews.")


class CalibrateView(CohortPartView):
    @extend_schema(summary="Fit the threshold to the overrides", request=CalibrateRequest, responses=Calibration)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort = self.cohort(cohort_id)
        return respond(calibrate(cohort=cohort, apply=self.body(CalibrateRequest)["apply"], actor=self.key))
