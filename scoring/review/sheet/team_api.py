"""A sheet's history, comments and disputes."""

from datetime import datetime
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import PAGING, NoUnknownFields, Page, respond
from scoring.judge.corrected_findings import VERDICTS_ON, FindingKind
from scoring.results.api_views import ResultPartView
from scoring.results.documents import Document
from scoring.review.sheet.disputes import DisputeDocument, open_dispute, settle_dispute
from scoring.review.sheet.findings import MAX_NOTE_LENGTH
from scoring.review.sheet.history import HistoryEntry
from scoring.review.sheet.thread import add_comment, comments_of


class CommentDocument(Document):
    id: UUID
    author: str
    created_at: datetime
    text: str
    internal: bool


class CommentRequest(NoUnknownFields):
    text = serializers.CharField(max_length=MAX_NOTE_LENGTH)
    internal = serializers.BooleanField(default=True, help_text="Viewers and their keys are not shown it.")


class DisputeRequest(NoUnknownFields):
    criterion = serializers.CharField(
        max_length=255, allow_null=True, default=None, help_text="A name or a key, or null for the whole call."
    )
    reason = serializers.CharField(max_length=MAX_NOTE_LENGTH)


class SettlementRequest(NoUnknownFields):
    final_verdict = serializers.ChoiceField(VERDICTS_ON[FindingKind.CRITERION])
    reply = serializers.CharField(max_length=MAX_NOTE_LENGTH, allow_blank=True, default="")


class HistoryView(ResultPartView):
    @extend_schema(summary="A sheet's overrides and corrections", parameters=PAGING, responses=Page[HistoryEntry])
    def get(self, request: Request, result_id: UUID) -> Response:
        result = self.result(result_id)
        return self.page(result.history.all(), lambda found: (HistoryEntry.of(result, each) for each in found))


class CommentsView(ResultPartView):
    @extend_schema(summary="A sheet's comments", parameters=PAGING, responses=Page[CommentDocument])
    def get(self, request: Request, result_id: UUID) -> Response:
        comments = comments_of(self.result(result_id), internal=self.sees_internal)
        return self.page(comments, lambda found: map(CommentDocument.model_validate, found))

    @extend_schema(summary="Comment on a sheet", request=CommentRequest, responses={201: CommentDocument})
    def post(self, request: Request, result_id: UUID) -> Response:
        comment = add_comment(result=self.result(result_id), actor=self.key, **self.body(CommentRequest))
        return respond(CommentDocument.model_validate(comment), 201)


class DisputesView(ResultPartView):
    @extend_schema(summary="A sheet's disputes", parameters=PAGING, responses=Page[DisputeDocument])
    def get(self, request: Request, result_id: UUID) -> Response:
        result = self.result(result_id)
        return self.page(result.disputes.all(), lambda found: (DisputeDocument.of(result, each) for each in found))

    @extend_schema(summary="Dispute a verdict", request=DisputeRequest, responses={201: DisputeDocument})
    def post(self, request: Request, result_id: UUID) -> Response:
        result, given = self.result(result_id), self.body(DisputeRequest)
        made = open_dispute(result=result, criterion=given["criterion"] or "", reason=given["reason"], actor=self.key)
        return respond(DisputeDocument.of(result, made), 201)


class DisputeView(ResultPartView):
    @extend_schema(summary="Settle a dispute", request=SettlementRequest, responses=DisputeDocument)
    def patch(self, request: Request, result_id: UUID, dispute_id: UUID) -> Response:
        result, given = self.result(result_id), self.body(SettlementRequest)
        settled = settle_dispute(
            result=result, dispute_id=dispute_id, verdict=given["final_verdict"], reply=given["reply"], actor=self.key
        )
        return respond(DisputeDocument.of(result, settled))
