from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import NoUnknownFields, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.accuracy.audits.accuracy import Accuracy, accuracy
from scoring.accuracy.audits.actions import save_label
from scoring.accuracy.audits.draw import NOTHING_LEFT, draw
from scoring.accuracy.audits.labels import Labels
from scoring.accuracy.audits.models import Audit
from scoring.judge.verdicts import Verdict
from scoring.results.api_views import CohortPartView
from scoring.results.documents import WholeCall
from scoring.results.filters import VERDICTS


class BlindCall(BaseModel):
    id: UUID
    call: WholeCall


class SavedLabel(BaseModel):
    id: UUID
    passed: bool
    criteria: dict[str, Verdict]
    revised: bool = Field(description="The label was changed after the judge's verdict was shown.")
    result_id: UUID
    ai_passed: bool | None


class LabelRequest(NoUnknownFields):
    passed = serializers.BooleanField()
    criteria = serializers.DictField(child=serializers.ChoiceField(VERDICTS), required=False, allow_null=True)


class DrawView(CohortPartView):
    write_role = Role.REVIEWER

    @extend_schema(
        summary="Draw the next call to label blind",
        request=None,
        responses={201: BlindCall, 409: OpenApiResponse(description=NOTHING_LEFT)},
    )
    def post(self, request: Request, cohort_id: UUID) -> Response:
        audit = draw(cohort=self.cohort(cohort_id), reviewer=self.key)
        if audit is None:
            return Response({"detail": NOTHING_LEFT}, 409)
        return respond(BlindCall(id=audit.pk, call=WholeCall.of(audit.result.call)), 201)


class LabelView(WorkspaceView):
    write_role = Role.REVIEWER

    @extend_schema(summary="Label a drawn call", request=LabelRequest, responses=SavedLabel)
    def put(self, request: Request, audit_id: UUID) -> Response:
        audit = get_object_or_404(Audit, workspace=self.workspace, cohort__deleting=False, pk=audit_id)
        if audit.reviewer != str(self.key):
            raise PermissionDenied("Only whoever drew a call may label it. Draw one with this key.")
        given = self.body(LabelRequest)
        save_label(audit=audit, passed=given["passed"], criteria=given.get("criteria") or {})
        saved = SavedLabel(
            id=audit.pk,
            passed=given["passed"],
            criteria={audit.cohort.rubric.name_of(key): verdict for key, verdict in audit.criteria.items()},
            revised=audit.revised,
            result_id=audit.result_id,
            ai_passed=audit.result.ai_passed,
        )
        return respond(saved)


class AccuracyView(CohortPartView):
    @extend_schema(summary="The audited pass rate, and how well the judge agrees with reviewers", responses=Accuracy)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        return respond(accuracy(Labels(self.cohort(cohort_id))))
