from django.urls import path

from scoring.intake.connections import pages as views
from scoring.intake.connections import recordings, webhook

pages = [
    path("connections/", views.index, name="connections"),
    path("connections/new/", views.add, name="connection-add"),
    path("connections/<uuid:connection_id>/", views.detail, name="connection"),
    path("connections/<uuid:connection_id>/test/", views.test, name="connection-test"),
    path("connections/<uuid:connection_id>/secret/", views.new_secret, name="connection-secret"),
    path("connections/<uuid:connection_id>/pause/", views.pause, name="connection-pause"),
    path("connections/<uuid:connection_id>/replay/", views.replay, name="connection-replay"),
    path("connections/<uuid:connection_id>/keep-both/", views.keep_both, name="connection-keep-both"),
    path("connections/<uuid:connection_id>/discard/", views.discard, name="connection-discard"),
    path("connections/<uuid:connection_id>/remove/", views.remove, name="connection-remove"),
    path("calls/<uuid:call_id>/recording/", recordings.play, name="call-recording"),
]
public = [path("hooks/<uuid:connection_id>", webhook.receive, name="connection-webhook")]
