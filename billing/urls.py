from django.urls import path, register_converter

from billing.api import MonthsView, MonthView, StatementView, UsageView
from billing.invoices import pages as invoices
from billing.invoices.api import InvoiceView
from billing.months import MonthConverter
from billing.pages import index, statement

register_converter(MonthConverter, "month")

pages = [
    path("usage/", index, name="usage"),
    path("usage/<month:month>/", index, name="usage-month"),
    path("usage/<month:month>/statement", statement, name="statement"),
    path("usage/<month:month>/invoice", invoices.invoice_page, name="invoice"),
    path("usage/details/", invoices.details, name="billing-details"),
]
api = [
    path("usage", UsageView.as_view()),
    path("usage/months", MonthsView.as_view()),
    path("usage/months/<month:month>", MonthView.as_view()),
    path("usage/months/<month:month>/statement", StatementView.as_view()),
    path("usage/months/<month:month>/invoice", InvoiceView.as_view()),
]
