from django.urls import path

from scoring.retention.views import retention

pages = [path("settings/retention/", retention, name="retention")]
