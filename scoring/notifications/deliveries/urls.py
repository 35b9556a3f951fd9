from django.urls import path

from scoring.notifications.deliveries import api as endpoints
from scoring.notifications.deliveries import pages as views

pages = [
    path("settings/webhooks/", views.index, name="webhooks"),
    path("settings/webhooks/<uuid:destination_id>/", views.endpoint, name="webhook"),
    path("settings/webhooks/<uuid:destination_id>/test/", views.test, name="webhook-test"),
    path("settings/webhooks/<uuid:destination_id>/secret/", views.renew_secret, name="webhook-secret"),
    path("settings/webhooks/<uuid:destination_id>/resend/", views.resend_failed, name="webhook-resend"),
    path("settings/webhooks/<uuid:destination_id>/remove/", views.remove, name="webhook-remove"),
    path("settings/webhooks/deliveries/<uuid:delivery_id>/", views.delivery, name="delivery"),
]
api = [
    path("webhooks", endpoints.WebhooksView.as_view()),
    path("webhooks/<uuid:destination_id>", endpoints.WebhookView.as_view()),
    path("webhooks/<uuid:destination_id>/test", endpoints.WebhookTestView.as_view()),
    path("webhooks/<uuid:destination_id>/secret", endpoints.WebhookSecretView.as_view()),
    path("webhooks/<uuid:destination_id>/resend-failed", endpoints.ResendFailedView.as_view()),
    path("deliveries", endpoints.DeliveriesView.as_view()),
    path("deliveries/<uuid:delivery_id>", endpoints.DeliveryView.as_view()),
    path("deliveries/<uuid:delivery_id>/resend", endpoints.ResendView.as_view()),
]
