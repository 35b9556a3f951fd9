from django.urls import include, path

from scoring.review.cohort import api as cohort_api
from scoring.review.cohort import index, rubric, run
from scoring.review.cohort import pages as cohort
from scoring.review.cohort_files import api as file_api
from scoring.review.cohort_files import pages as files
from scoring.review.exports import api as export_api
from scoring.review.exports import pages as exports
from scoring.review.lists import api as list_api
from scoring.review.lists import calls, results
from scoring.review.sheet import api as sheet_api
from scoring.review.sheet import changes, team_api
from scoring.review.sheet import pages as sheet

cohort_pages = [
    path("calls/", results.calls_tab, name="cohort-calls"),
    path("calls/next/", sheet.neighbour, {"backwards": False}, name="sheet-next"),
    path("calls/previous/", sheet.neighbour, {"backwards": True}, name="sheet-previous"),
    path("calls.csv", results.calls_csv, name="cohort-csv"),
    path("skipped/", results.skipped_calls, name="cohort-skipped"),
    path("rubric/", rubric.rubric_tab, name="cohort-rubric"),
    path("delete/", cohort.delete_page, name="cohort-delete"),
    path("rescore/", cohort.rescore_page, name="cohort-rescore"),
    path("run/", run.run, name="cohort-run"),
    path("export/", files.export, name="cohort-export"),
    path("copy/", files.copy_page, name="cohort-copy"),
]
sheet_pages = [
    path("", sheet.sheet, name="sheet"),
    path("override/", changes.mark, name="sheet-override"),
    path("finding/", changes.finding, name="sheet-finding"),
    path("correction/", changes.turn, name="sheet-correction"),
    path("comment/", changes.comment, name="sheet-comment"),
    path("dispute/", changes.dispute, name="sheet-dispute"),
    path("settle/", changes.settle, name="sheet-settle"),
]
pages = [
    path("", index.cohort_list, name="cohorts"),
    path("cohorts/import/", files.import_page, name="cohort-import"),
    path("cohorts/<uuid:cohort_id>/", include(cohort_pages)),
    path("sheets/<uuid:result_id>/", include(sheet_pages)),
    path("calls/", calls.call_list, name="calls"),
    path("calls/<uuid:call_id>/", calls.call_page, name="call"),
    path("calls/<uuid:call_id>/delete/", calls.delete_call, name="call-delete"),
    path("exports/calls.jsonl", exports.calls, name="export-calls"),
    path("exports/cohorts/<uuid:cohort_id>/results.jsonl", exports.results, name="export-results"),
]
api = [
    path("calls/export", export_api.CallsExportView.as_view()),
    path("cohorts", cohort_api.CohortsView.as_view()),
    path("cohorts/<uuid:cohort_id>", cohort_api.CohortView.as_view()),
    path("cohorts/import", file_api.CohortImportView.as_view()),
    path("cohorts/<uuid:cohort_id>/export", file_api.CohortExportView.as_view()),
    path("cohorts/<uuid:cohort_id>/run", cohort_api.RunView.as_view()),
    path("cohorts/<uuid:cohort_id>/rescore", cohort_api.RescoreView.as_view()),
    path("cohorts/<uuid:cohort_id>/results", list_api.ResultsView.as_view()),
    path("cohorts/<uuid:cohort_id>/results/export", export_api.ResultsExportView.as_view()),
    path("results/<uuid:result_id>", sheet_api.ResultView.as_view()),
    path("results/<uuid:result_id>/wer-corrections", sheet_api.CorrectionsView.as_view()),
    path("results/<uuid:result_id>/history", team_api.HistoryView.as_view()),
    path("results/<uuid:result_id>/comments", team_api.CommentsView.as_view()),
    path("results/<uuid:result_id>/disputes", team_api.DisputesView.as_view()),
    path("results/<uuid:result_id>/disputes/<uuid:dispute_id>", team_api.DisputeView.as_view()),
    path("metrics", cohort_api.CatalogueView.as_view()),
]
