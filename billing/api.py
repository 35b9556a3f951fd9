from datetime import date
from decimal import Decimal

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from billing.ledger import set_spend_limit
from billing.statement import statement_response
from billing.usage import Month, MonthInDetail, Usage, in_detail, month_or_404, months_of, summary, usage_of
from qaproject.common.api import NoUnknownFields, Page, respond
from qaproject.workspaces.api_views import WorkspaceView

MONTH = OpenApiParameter("month", str, "path", description="Such as 2026-03.")


class SpendLimit(NoUnknownFields):
    spend_limit = serializers.DecimalField(12, 2, min_value=Decimal(0), allow_null=True, help_text="Null for none.")


class UsageView(WorkspaceView):
    @extend_schema(summary="This month's usage", responses=Usage)
    def get(self, request: Request) -> Response:
        return respond(usage_of(self.workspace))

    @extend_schema(summary="Set the monthly spend limit", request=SpendLimit, responses=Usage)
    def patch(self, request: Request) -> Response:
        set_spend_limit(workspace=self.workspace, limit=self.body(SpendLimit)["spend_limit"], actor=self.key)
        return self.get(request)


class MonthsView(WorkspaceView):
    @extend_schema(operation_id="usage_months_list", summary="Every month's total", responses=Page[Month])
    def get(self, request: Request) -> Response:
        return respond(Page[Month](results=list(map(summary, months_of(self.workspace))), next=None))


class MonthView(WorkspaceView):
    @extend_schema(summary="A month by cohort and agent", parameters=[MONTH], responses=MonthInDetail)
    def get(self, request: Request, month: date) -> Response:
        return respond(in_detail(month_or_404(self.workspace, month)))


class StatementView(WorkspaceView):
    @extend_schema(summary="A month's statement", parameters=[MONTH], responses={(200, "text/csv"): str})
    def get(self, request: Request, month: date) -> StreamingHttpResponse:
        return statement_response(month_or_404(self.workspace, month))
