from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.transcript import MAX_TURNS
from qaproject.workspaces.api_views import PAGING, NoUnknownFields, Page, WorkspaceView, query_parameters, respond
from qaproject.workspaces.models import Role
from scoring.api.cohorts import CohortPartView
from scoring.api.insights import ZonedPeriod
from scoring.documents import ListedResult, Sheet, for_listing, listed_result, sheet
from scoring.models import Result
from scoring.result_filters import ResultFilter
from scoring.reviewing import MAX_CORRECTION_LENGTH, save_corrections, set_override


class ResultsQuery(ResultFilter, ZonedPeriod):
    pass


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


class ResultsView(CohortPartView):
    @extend_schema(
        summary="List a cohort's results",
        parameters=[*query_parameters(ResultsQuery), *PAGING],
        responses=Page[ListedResult],
    )
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ResultsQuery)
        results = for_listing(query.results(cohort, query.zone(self.workspace)))
        return self.page(results, lambda found: map(listed_result, found))


class ResultPartView(WorkspaceView):
    write_role = Role.REVIEWER

    def result(self, result_id: UUID) -> Result:
        return get_object_or_404(Result.objects.of(self.workspace).select_related("cohort", "evaluation"), pk=result_id)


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
