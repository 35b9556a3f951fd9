from django.urls import path

from scoring.api import calls, cohorts, insights, results

urlpatterns = [
    path("calls", calls.CallsView.as_view()),
    path("calls/<uuid:call_id>", calls.CallView.as_view()),
    path("cohorts", cohorts.CohortsView.as_view()),
    path("cohorts/<uuid:cohort_id>", cohorts.CohortView.as_view()),
    path("cohorts/<uuid:cohort_id>/run", cohorts.RunView.as_view()),
    path("cohorts/<uuid:cohort_id>/rescore", cohorts.RescoreView.as_view()),
    path("cohorts/<uuid:cohort_id>/overview", insights.OverviewView.as_view()),
    path("cohorts/<uuid:cohort_id>/top-questions", insights.TopQuestionsView.as_view()),
    path("cohorts/<uuid:cohort_id>/calibrate", insights.CalibrateView.as_view()),
    path("cohorts/<uuid:cohort_id>/results", results.ResultsView.as_view()),
    path("results/<uuid:result_id>", results.ResultView.as_view()),
    path("results/<uuid:result_id>/wer-corrections", results.CorrectionsView.as_view()),
    path("metrics", cohorts.CatalogueView.as_view()),
]
