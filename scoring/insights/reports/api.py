from datetime import date, datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.conf import settings
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field, RootModel
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.calls.models import Call
from qaproject.common.api import PAGING, NoUnknownFields, Page, page_of, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.insights.reports import links, making, quotes, schedules
from scoring.insights.reports.figures import Figures
from scoring.insights.reports.models import LINK_DAYS, LONGEST_LINK_DAYS, MAX_RECIPIENTS, Link, Report, Schedule
from scoring.insights.themes.examples import QuotedTurn

CONTENTS = ["title", "cohort_ids", "quoting"]


class ReportRequest(NoUnknownFields, serializers.ModelSerializer):
    class Meta:
        model = Report
        fields = ["start_date", "end_date", *CONTENTS, "note"]


class ReportNote(NoUnknownFields):
    note = serializers.CharField(max_length=4000, allow_blank=True)


class LinkRequest(NoUnknownFields):
    days = serializers.IntegerField(min_value=1, max_value=LONGEST_LINK_DAYS, default=LINK_DAYS)
    email = serializers.EmailField(max_length=254, default="", help_text="Mails the link, once the report is ready.")


class QuoteRequest(NoUnknownFields):
    call_id = serializers.UUIDField()
    turns = serializers.ListField(child=serializers.IntegerField(), max_length=quotes.MAX_TURNS, help_text="From 0.")
    caption = serializers.CharField(max_length=300, allow_blank=True, default="")


class ReportScheduleSerializer(NoUnknownFields, serializers.ModelSerializer):
    recipients = serializers.ListField(
        child=serializers.EmailField(max_length=254), min_length=1, max_length=MAX_RECIPIENTS
    )
    next_at = serializers.SerializerMethodField()

    class Meta:
        model = Schedule
        fields = ["id", "cadence", "recipients", "link_days", *CONTENTS, "next_at"]

    def get_next_at(self, schedule: Schedule) -> datetime:
        return schedules.next_send(schedule)


class ReportQuote(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    call_id: UUID
    caption: str
    lines: list[QuotedTurn]


class ReportLink(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    url: str
    state: Literal["active", "expired", "revoked"]
    expires_at: datetime
    opened_at: datetime | None
    email: str
    mailed_at: datetime | None
    mail_error: str


class ReportSummary(BaseModel):
    id: UUID
    title: str
    start_date: date
    end_date: date
    time_zone: str
    pending: bool
    error: str = Field(description="Why it could not be made.")
    note: str
    url: str = Field(description="Its page, for members.")
    created_at: datetime

    @classmethod
    def of(cls, report: Report, **more: Any) -> Self:
        own = {name: getattr(report, name) for name in ReportSummary.model_fields if name != "url"}
        return cls(url=settings.PUBLIC_URL + report.get_absolute_url(), **own, **more)


class ReadyReport(Figures, ReportSummary):
    quotes: list[ReportQuote]


class AnyReport(RootModel[ReadyReport | ReportSummary]):
    """The figures are there once it has been made."""


class ReportPartView(WorkspaceView):
    def report(self, report_id: UUID) -> Report:
        return get_object_or_404(self.workspace.report_set, pk=report_id)

    def show(self, report: Report, status: int = 200) -> Response:
        if report.figures is None:
            return respond(ReportSummary.of(report), status)
        return respond(ReadyReport.of(report, quotes=list(report.quotes.all()), **dict(report.figures)), status)


class ReportsView(ReportPartView):
    @extend_schema(
        operation_id="reports_list", summary="List reports", parameters=PAGING, responses=Page[ReportSummary]
    )
    def get(self, request: Request) -> Response:
        return self.page(self.workspace.report_set.all(), lambda found: map(ReportSummary.of, found))

    @extend_schema(summary="Make a report of a period", request=ReportRequest, responses={201: ReportSummary})
    def post(self, request: Request) -> Response:
        given = self.body(ReportRequest)
        return self.show(making.request_report(workspace=self.workspace, actor=self.key, **given), 201)


class ReportView(ReportPartView):
    @extend_schema(summary="A report. It has its figures once it is no longer pending", responses=AnyReport)
    def get(self, request: Request, report_id: UUID) -> Response:
        return self.show(self.report(report_id))

    @extend_schema(summary="Change a report's note", request=ReportNote, responses=AnyReport)
    def patch(self, request: Request, report_id: UUID) -> Response:
        report = self.report(report_id)
        making.set_note(report=report, note=self.body(ReportNote)["note"], actor=self.key)
        return self.show(report)

    @extend_schema(summary="Delete a report and its links", responses={204: None})
    def delete(self, request: Request, report_id: UUID) -> Response:
        making.delete_report(report=self.report(report_id), actor=self.key)
        return Response(status=204)


class LinksView(ReportPartView):
    read_role = Role.ADMIN

    @extend_schema(
        operation_id="reports_links_list", summary="A report's links", parameters=PAGING, responses=Page[ReportLink]
    )
    def get(self, request: Request, report_id: UUID) -> Response:
        return self.page(self.report(report_id).links.all(), lambda found: map(ReportLink.model_validate, found))

    @extend_schema(summary="Share a report by a link", request=LinkRequest, responses={201: ReportLink})
    def post(self, request: Request, report_id: UUID) -> Response:
        link = links.share(report=self.report(report_id), actor=self.key, **self.body(LinkRequest))
        return respond(ReportLink.model_validate(link), 201)


class LinkView(ReportPartView):
    @extend_schema(summary="Revoke a link", responses={204: None})
    def delete(self, request: Request, report_id: UUID, link_id: UUID) -> Response:
        link: Link = get_object_or_404(self.report(report_id).links, pk=link_id)
        links.revoke(link=link, actor=self.key)
        return Response(status=204)


class QuotesView(ReportPartView):
    @extend_schema(summary="Quote turns of a call in a report", request=QuoteRequest, responses={201: ReportQuote})
    def post(self, request: Request, report_id: UUID) -> Response:
        report, given = self.report(report_id), self.body(QuoteRequest)
        if not (call := Call.objects.filter(workspace=self.workspace, pk=given.pop("call_id")).first()):
            raise ValidationError({"call_id": ["There is no such call."]})
        quote = quotes.add_quote(report=report, call=call, actor=self.key, **given)
        return respond(ReportQuote.model_validate(quote), 201)


class QuoteView(ReportPartView):
    @extend_schema(summary="Take a quote out", responses={204: None})
    def delete(self, request: Request, report_id: UUID, quote_id: UUID) -> Response:
        quotes.remove_quote(quote=get_object_or_404(self.report(report_id).quotes, pk=quote_id), actor=self.key)
        return Response(status=204)


class SchedulesView(WorkspaceView):
    @extend_schema(
        operation_id="report_schedules_list",
        summary="List scheduled reports",
        parameters=PAGING,
        responses=page_of("ReportSchedulePage", ReportScheduleSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(
            self.workspace.schedule_set.all(), lambda found: ReportScheduleSerializer(found, many=True).data
        )

    @extend_schema(
        summary="Mail a report each week or month",
        request=ReportScheduleSerializer,
        responses={201: ReportScheduleSerializer},
    )
    def post(self, request: Request) -> Response:
        schedule, given = Schedule(workspace=self.workspace), self.body(ReportScheduleSerializer)
        schedules.save_schedule(schedule=schedule, changes=given, actor=self.key)
        return Response(ReportScheduleSerializer(schedule).data, 201)


class ScheduleView(WorkspaceView):
    @extend_schema(summary="Change a schedule", request=ReportScheduleSerializer, responses=ReportScheduleSerializer)
    def patch(self, request: Request, schedule_id: UUID) -> Response:
        schedule = get_object_or_404(self.workspace.schedule_set, pk=schedule_id)
        given = self.body(ReportScheduleSerializer, partial=True)
        schedules.save_schedule(schedule=schedule, changes=given, actor=self.key)
        return Response(ReportScheduleSerializer(schedule).data)

    @extend_schema(summary="Stop a schedule. Its reports and links stay", responses={204: None})
    def delete(self, request: Request, schedule_id: UUID) -> Response:
        schedule = get_object_or_404(self.workspace.schedule_set, pk=schedule_id)
        schedules.delete_schedule(schedule=schedule, actor=self.key)
        return Response(status=204)
