from django.urls import path

from scoring.operations import pages as views
from scoring.operations.retention.pages import retention

pages = [path("settings/retention/", retention, name="retention")]
public = [
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
]
