from django.urls import include, path

from scoring.insights.reports import api as views
from scoring.insights.reports import pages as reports
from scoring.insights.reports import quote_pages

one_report = [
    path("", reports.detail, name="report"),
    path("note/", reports.note, name="report-note"),
    path("delete/", reports.delete, name="report-delete"),
    path("links/", reports.share, name="report-share"),
    path("links/<uuid:link_id>/revoke/", reports.revoke, name="report-revoke"),
    path("quotes/", quote_pages.choose_call, name="report-quotes"),
    path("quotes/from/<uuid:call_id>/", quote_pages.pick_turns, name="report-quote"),
    path("quotes/<uuid:quote_id>/remove/", quote_pages.remove, name="report-unquote"),
]
pages = [
    path("reports/", reports.index, name="reports"),
    path("reports/new/", reports.new, name="report-new"),
    path("reports/logo/", reports.edit_logo, name="report-logo"),
    path("reports/schedules/new/", reports.edit_schedule, name="report-schedule-new"),
    path("reports/schedules/<uuid:schedule_id>/", reports.edit_schedule, name="report-schedule"),
    path("reports/schedules/<uuid:schedule_id>/stop/", reports.stop_schedule, name="report-schedule-stop"),
    path("reports/<uuid:report_id>/", include(one_report)),
]
api = [
    path("reports", views.ReportsView.as_view()),
    path("reports/<uuid:report_id>", views.ReportView.as_view()),
    path("reports/<uuid:report_id>/links", views.LinksView.as_view()),
    path("reports/<uuid:report_id>/links/<uuid:link_id>", views.LinkView.as_view()),
    path("reports/<uuid:report_id>/quotes", views.QuotesView.as_view()),
    path("reports/<uuid:report_id>/quotes/<uuid:quote_id>", views.QuoteView.as_view()),
    path("report-schedules", views.SchedulesView.as_view()),
    path("report-schedules/<uuid:schedule_id>", views.ScheduleView.as_view()),
]
public = [path("shared/<slug:token>/", reports.shared, name="shared-report")]
