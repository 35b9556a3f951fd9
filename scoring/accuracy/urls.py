from django.urls import include, path

from scoring.accuracy.audits import api as endpoints
from scoring.accuracy.audits import pages as views
from scoring.accuracy.calibration.api import CalibrateView
from scoring.accuracy.calibration.pages import calibrate_page
from scoring.accuracy.sampling import pages as sampling
from scoring.accuracy.teaching import urls as teaching

pages = [
    path("cohorts/<uuid:cohort_id>/audit/", views.tab, name="audit"),
    path("cohorts/<uuid:cohort_id>/audit/summary/", views.summary, name="audit-summary"),
    path("cohorts/<uuid:cohort_id>/audit/disagreements/", views.disagreements, name="audit-disagreements"),
    path("cohorts/<uuid:cohort_id>/audit/next/", views.next_call, name="audit-next"),
    path("cohorts/<uuid:cohort_id>/audit/keep/", views.keep_labels, name="audit-keep"),
    path("cohorts/<uuid:cohort_id>/sampling/", sampling.summary, name="sampling-summary"),
    path("audits/<uuid:audit_id>/", views.call, name="audit-call"),
    path("cohorts/<uuid:cohort_id>/calibrate/", calibrate_page, name="cohort-calibrate"),
    path("drafts/", include("scoring.accuracy.drafts.urls")),
    *teaching.pages,
]
api = [
    path("cohorts/<uuid:cohort_id>/audits", endpoints.DrawView.as_view()),
    path("cohorts/<uuid:cohort_id>/accuracy", endpoints.AccuracyView.as_view()),
    path("audits/<uuid:audit_id>", endpoints.LabelView.as_view()),
    path("cohorts/<uuid:cohort_id>/calibrate", CalibrateView.as_view()),
    *teaching.api,
]
