from django.urls import path

from scoring.operations import pages as views

public = [
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
]
