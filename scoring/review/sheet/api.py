from typing import Any
from uuid import UUID

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.transcript import MAX_TURNS, storable
from qaproject.common.api import NoUnknownFields, respond
from scoring.judge.corrected_findings import VERDICTS_ON, FindingKind
from scoring.results.api_views import ResultPartView
from scoring.results.documents import Sheet, sheet
from scoring.review.sheet.actions import MAX_CORRECTION_LENGTH, save_corrections, set_override
from scoring.review.sheet.findings import MAX_NOTE_LENGTH, YES_OR_NO, FindingChange, correct_findings

MAX_FINDINGS = 200


class CriterionCorrection(NoUnknownFields):
    verdict = serializers.ChoiceField(VERDICTS_ON[FindingKind.CRITERION], allow_null=True)
    turns = serializers.ListField(
        child=serializers.IntegerField(min_value=0),
        max_length=MAX_TURNS,
        default=list,
        help_text="The turns that show it, counted from 0. Empty if it rests on something that never happened.",
    )
    note = serializers.CharField(max_length=MAX_NOTE_LENGTH, allow_blank=True, default="")


class ReviewRequest(NoUnknownFields):
    """Give any of these. Null withdraws a mark or a correction."""

    override = serializers.ChoiceField(["pass", "fail"], allow_null=True, required=False)
    note = serializers.CharField(
        max_length=MAX_NOTE_LENGTH, allow_blank=True, default="", help_text="With `override`. Viewers see it too."
    )
    criteria = serializers.DictField(
        child=CriterionCorrection(allow_null=True), default=dict, help_text="By a criterion's name or key."
    )
    tags = serializers.DictField(
        child=serializers.BooleanField(allow_null=True), default=dict, help_text="True adds a tag and false removes it."
    )
    resolved = serializers.BooleanField(allow_null=True, required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given["note"] and "override" not in given:
            raise serializers.ValidationError({"note": "A note goes with `override`. By itself, post it as a comment."})
        if len(given["criteria"]) + len(given["tags"]) > MAX_FINDINGS:
            raise serializers.ValidationError(f"Correct at most {MAX_FINDINGS} findings at a time.")
        changes = [
            FindingChange(FindingKind.CRITERION, storable(name), **(correction or {"verdict": None}))
            for name, correction in given["criteria"].items()
        ]
        changes += [FindingChange(FindingKind.TAG, storable(tag), YES_OR_NO[on]) for tag, on in given["tags"].items()]
        if "resolved" in given:
            changes.append(FindingChange(FindingKind.RESOLVED, "", YES_OR_NO[given["resolved"]]))
        if not changes and "override" not in given:
            raise serializers.ValidationError({"override": "Give `override`, `criteria`, `tags` or `resolved`."})
        return given | {"changes": changes}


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
        return respond(sheet(self.result(result_id), internal=self.sees_internal))

    @extend_schema(summary="Override the verdict, or correct its findings", request=ReviewRequest, responses=Sheet)
    def patch(self, request: Request, result_id: UUID) -> Response:
        result, given = self.result(result_id), self.body(ReviewRequest)
        with transaction.atomic():
            if given["changes"]:
                correct_findings(result=result, changes=given["changes"], actor=self.key)
            if "override" in given:
                set_override(result=result, verdict=given["override"], note=given["note"], actor=self.key)
            return self.get(request, result_id)


class CorrectionsView(ResultPartView):
    @extend_schema(
        summary="Replace the transcript corrections and re-score", request=CorrectionsRequest, responses=Sheet
    )
    def put(self, request: Request, result_id: UUID) -> Response:
        call = self.result(result_id).call
        save_corrections(call=call, texts=self.body(CorrectionsRequest)["corrections"], actor=self.key)
        return respond(sheet(self.result(result_id), internal=True))
