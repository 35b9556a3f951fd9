from django.urls import include, path

from scoring.pages import calls, cohort_actions, cohort_list, overview, result_list, rubric, run, sheet

cohort_pages = [
    path("", overview.overview_tab, name="cohort"),
    path("calls/", result_list.calls_tab, name="cohort-calls"),
    path("calls.csv", result_list.calls_csv, name="cohort-csv"),
    path("skipped/", result_list.skipped_calls, name="cohort-skipped"),
    path("questions/", overview.questions_tab, name="cohort-questions"),
    path("rubric/", rubric.rubric_tab, name="cohort-rubric"),
    path("delete/", cohort_actions.delete_page, name="cohort-delete"),
    path("calibrate/", cohort_actions.calibrate_page, name="cohort-calibrate"),
    path("rescore/", cohort_actions.rescore_page, name="cohort-rescore"),
    path("run/", run.run, name="cohort-run"),
]

urlpatterns = [
    path("", cohort_list.cohort_list, name="cohorts"),
    path("cohorts/<uuid:cohort_id>/", include(cohort_pages)),
    path("sheets/<uuid:result_id>/", sheet.sheet, name="sheet"),
    path("sheets/<uuid:result_id>/override/", sheet.override, name="sheet-override"),
    path("sheets/<uuid:result_id>/correction/", sheet.correct, name="sheet-correction"),
    path("calls/", calls.call_list, name="calls"),
    path("calls/<uuid:call_id>/", calls.call_page, name="call"),
    path("calls/<uuid:call_id>/delete/", calls.delete_call, name="call-delete"),
]
