from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.transcript import MAX_TURNS
from qaproject.common.api import NoUnknownFields, respond
from scoring.results.api_views import ResultPartView
from scoring.results.documents import Sheet, sheet
from scoring.review.sheet.actions import MAX_CORRECTION_LENGTH, save_corrections, set_override


class OverrideRequest(NoUnknownFields):
    override = serializers.ChoiceField(["pass", "fail"], allow_null=True)
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class CorrectionRequest(NoUnknownFields):
    turn = serializers.IntegerField(min_value=0)
    text = serializers.CharField(max_length=MAX_CORRECTION_LENGTH, allow_blank=True)


class CorrectionsRequest(NoUnknownFields):
    corrections = serializers.ListField(child=CorrectionRequest(), max_length=MAX_TURNS)

    def validate_corrections(self, corrections: list[dict[str, Any]]) -> dict[int, str]:
        texts = {correction["turn"]: correction["text"] for correction in corrections}
        if len(texts) < len(corrections):
            raise serializers.ValidationError("A turn is corrected twice.")
        return texts


class ResultView(ResultPartView):
    @extend_schema(summary="A QA sheet", responses=Sheet)
    def get(self, request: Request, result_id: UUID) -> Response:
        return respond(sheet(self.result(result_id)))

    @extend_schema(summary="Set or clear the override", request=OverrideRequest, responses=Sheet)
    def patch(self, request: Request, result_id: UUID) -> Response:
        result, given = self.result(result_id), self.body(OverrideRequest)
        set_override(result=result, verdict=given["override"], note=given["note"], actor=self.key)
        return self.get(request, result_id)


class CorrectionsView(ResultPartView):
    @extend_schema(
        summary="Replace the transcript corrections and re-score", request=CorrectionsRequest, responses=Sheet
    )
    def put(self, request: Request, result_id: UUID) -> Response:
        call = self.result(result_id).call
        save_corrections(call=call, texts=self.body(CorrectionsRequest)["corrections"], actor=self.key)
        return respond(sheet(self.result(result_id)))
