from django.urls import path

from scoring.accuracy.teaching import api as endpoints
from scoring.accuracy.teaching import pages as views
from scoring.accuracy.teaching.question_page import questions

pages = [
    path("cohorts/<uuid:cohort_id>/teach/", views.tab, name="teach"),
    path("cohorts/<uuid:cohort_id>/teach/answers/", questions, name="teach-questions"),
    path("cohorts/<uuid:cohort_id>/teach/forget/", views.forget_criterion, name="teach-forget"),
    path("cohorts/<uuid:cohort_id>/teach/lessons/", views.lessons, name="teach-lessons"),
    path("teachings/<uuid:teaching_id>/", views.teaching, name="teaching"),
    path("teachings/<uuid:teaching_id>/undo/", views.undo_teaching, name="teaching-undo"),
    path("teachings/<uuid:teaching_id>/replay/", views.replay_again, name="teaching-replay"),
]
api = [
    path("cohorts/<uuid:cohort_id>/teach", endpoints.TeachView.as_view()),
    path("cohorts/<uuid:cohort_id>/forget", endpoints.ForgetView.as_view()),
    path("cohorts/<uuid:cohort_id>/lessons", endpoints.LessonsView.as_view()),
    path("teachings/<uuid:teaching_id>", endpoints.TeachingView.as_view()),
    path("teachings/<uuid:teaching_id>/undo", endpoints.UndoView.as_view()),
    path("teachings/<uuid:teaching_id>/replay", endpoints.ReplayView.as_view()),
]
