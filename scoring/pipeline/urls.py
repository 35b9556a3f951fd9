from django.urls import path

from scoring.pipeline.own_judge import pages as views

pages = [
    path("settings/judge/", views.judge_settings, name="judge-settings"),
    path("settings/judge/test/", views.test, name="judge-test"),
    path("settings/judge/remove/", views.remove, name="judge-remove"),
]
