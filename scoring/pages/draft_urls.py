from django.urls import include, path

from scoring.pages import drafts

panels = [
    path("preview/", drafts.matching, name="draft-preview"),
    path("calls/", drafts.choices, name="draft-calls"),
    path("try/", drafts.try_it, name="draft-try"),
]

urlpatterns = [
    path("terms/", drafts.terms, name="draft-terms"),
    path("new/", include(panels)),
    path("<uuid:cohort_id>/replay/", drafts.replay_labels, name="draft-replay"),
    path("<uuid:cohort_id>/", include(panels)),
]
