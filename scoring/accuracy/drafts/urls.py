from django.urls import include, path

from scoring.accuracy.drafts import pages
from scoring.accuracy.drafts.methods import methods

panels = [
    path("preview/", pages.matching, name="draft-preview"),
    path("calls/", pages.choices, name="draft-calls"),
    path("try/", pages.try_it, name="draft-try"),
]

urlpatterns = [
    path("terms/", pages.terms, name="draft-terms"),
    path("methods/", methods, name="draft-methods"),
    path("replays/<uuid:replay_id>/", pages.replay_progress, name="replay"),
    path("new/", include(panels)),
    path("<uuid:cohort_id>/replay/", pages.replay_labels, name="draft-replay"),
    path("<uuid:cohort_id>/", include(panels)),
]
