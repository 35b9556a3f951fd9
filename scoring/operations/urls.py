from django.urls import path

from scoring.operations import views

public = [
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
]
