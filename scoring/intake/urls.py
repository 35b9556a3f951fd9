from django.urls import path

from scoring.intake.api import CallsView, CallView, DeletionsView
from scoring.intake.connections import urls as connections
from scoring.intake.uploads import urls as uploads

pages = [*connections.pages, *uploads.pages]
api = [
    path("calls", CallsView.as_view()),
    path("calls/<uuid:call_id>", CallView.as_view()),
    path("deletions", DeletionsView.as_view()),
]
public = connections.public
