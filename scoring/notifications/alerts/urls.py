from django.urls import path

from scoring.notifications.alerts import api as endpoints
from scoring.notifications.alerts import pages as views

pages = [
    path("alerts/", views.index, name="alerts"),
    path("alerts/new/", views.edit, name="alert-new"),
    path("alerts/<uuid:alert_id>/", views.detail, name="alert"),
    path("alerts/<uuid:alert_id>/edit/", views.edit, name="alert-edit"),
    path("alerts/<uuid:alert_id>/test/", views.test, name="alert-test"),
    path("alerts/<uuid:alert_id>/secret/", views.renew_secret, name="alert-secret"),
    path("alerts/<uuid:alert_id>/delete/", views.delete, name="alert-delete"),
]
api = [
    path("alerts", endpoints.AlertsView.as_view()),
    path("alerts/<uuid:alert_id>", endpoints.AlertView.as_view()),
    path("alerts/<uuid:alert_id>/incidents", endpoints.IncidentsView.as_view()),
    path("alerts/<uuid:alert_id>/test", endpoints.AlertTestView.as_view()),
    path("alerts/<uuid:alert_id>/secret", endpoints.AlertSecretView.as_view()),
]
