from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from qaproject.workspaces.access import MemberRequest
from scoring.pages.cohort_frame import cohort_frame


def frame_only(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    return render(request, "review/cohort_base.html", cohort_frame(request, cohort_id, "cohort"))


def blank(request: MemberRequest, **ids: UUID) -> HttpResponse:
    return render(request, "base.html")


urlpatterns = [
    path("", blank, name="cohorts"),
    path("cohorts/<uuid:cohort_id>/", frame_only, name="cohort"),
    path("cohorts/<uuid:cohort_id>/calls/", frame_only, name="cohort-calls"),
    path("cohorts/<uuid:cohort_id>/questions/", frame_only, name="cohort-questions"),
    path("cohorts/<uuid:cohort_id>/delete/", frame_only, name="cohort-delete"),
    path("cohorts/<uuid:cohort_id>/calibrate/", frame_only, name="cohort-calibrate"),
    path("cohorts/<uuid:cohort_id>/rescore/", frame_only, name="cohort-rescore"),
    path("cohorts/<uuid:cohort_id>/run/", frame_only, name="cohort-run"),
    path("sheets/<uuid:result_id>/", blank, name="sheet"),
    path("calls/", blank, name="calls"),
    path("calls/<uuid:call_id>/", blank, name="call"),
]
