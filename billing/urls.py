from django.urls import path, register_converter

from billing.api import MonthsView, MonthView, StatementView, UsageView
from billing.months import MonthConverter
from billing.pages import index, statement

register_converter(MonthConverter, "month")

pages = [
    path("usage/", index, name="usage"),
    path("usage/<month:month>/", index, name="usage-month"),
    path("usage/<month:month>/statement", statement, name="statement"),
]
api = [
    path("usage", UsageView.as_view()),
    path("usage/months", MonthsView.as_view()),
    path("usage/months/<month:month>", MonthView.as_view()),
    path("usage/months/<month:month>/statement", StatementView.as_view()),
]
