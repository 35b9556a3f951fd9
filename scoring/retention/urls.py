from django.urls import path

from scoring.retention.pages import retention

pages = [path("settings/retention/", retention, name="retention")]
