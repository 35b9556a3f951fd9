from django.urls import path

from scoring.insights.fixes.api import FixView
from scoring.insights.fixes.pages import fix_page
from scoring.insights.overview.api import OverviewView
from scoring.insights.overview.pages import overview_tab
from scoring.insights.questions.api import TopQuestionsView
from scoring.insights.questions.pages import questions_tab
from scoring.insights.regression import api as regression_api
from scoring.insights.regression import pages as regression
from scoring.insights.releases import pages as releases
from scoring.insights.releases.api import CompareView
from scoring.insights.themes import urls as themes

pages = [
    path("cohorts/<uuid:cohort_id>/", overview_tab, name="cohort"),
    path("cohorts/<uuid:cohort_id>/questions/", questions_tab, name="cohort-questions"),
    path("cohorts/<uuid:cohort_id>/releases/", releases.tab, name="releases"),
    path("results/<uuid:result_id>/tests/", regression.call_tests, name="call-tests"),
    *themes.pages,
    path("themes/<uuid:theme_id>/tests/", regression.theme_tests, name="theme-tests"),
    path("themes/<uuid:theme_id>/fix/", fix_page, name="theme-fix"),
]
api = [
    *themes.api,
    path("themes/<uuid:theme_id>/tests", regression_api.ThemeTestsView.as_view()),
    path("themes/<uuid:theme_id>/fix", FixView.as_view()),
    path("cohorts/<uuid:cohort_id>/overview", OverviewView.as_view()),
    path("cohorts/<uuid:cohort_id>/top-questions", TopQuestionsView.as_view()),
    path("cohorts/<uuid:cohort_id>/compare", CompareView.as_view()),
    path("results/<uuid:result_id>/tests", regression_api.CallTestsView.as_view()),
]
