from django.urls import URLPattern, path

from billing.api import UsageView

pages: list[URLPattern] = []
api = [path("usage", UsageView.as_view())]
