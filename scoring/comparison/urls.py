from django.urls import path

from scoring.comparison.api import CompareView
from scoring.comparison.pages import tab

pages = [path("cohorts/<uuid:cohort_id>/releases/", tab, name="releases")]
api = [path("cohorts/<uuid:cohort_id>/compare", CompareView.as_view())]
