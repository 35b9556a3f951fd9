from django.urls import path

from scoring.exports.api import CallsExportView, ResultsExportView
from scoring.exports.pages import calls, results

pages = [
    path("exports/calls.jsonl", calls, name="export-calls"),
    path("exports/cohorts/<uuid:cohort_id>/results.jsonl", results, name="export-results"),
]
api = [
    path("calls/export", CallsExportView.as_view()),
    path("cohorts/<uuid:cohort_id>/results/export", ResultsExportView.as_view()),
]
