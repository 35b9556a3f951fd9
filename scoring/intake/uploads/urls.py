from django.urls import path

from scoring.intake.uploads import pages as views

pages = [
    path("imports/", views.index, name="imports"),
    path("imports/<uuid:upload_id>/", views.detail, name="import"),
    path("imports/<uuid:upload_id>/rejected.csv", views.rejected_rows, name="import-rejected"),
    path("imports/<uuid:upload_id>/mapping/", views.change_mapping, name="import-mapping"),
    path("imports/<uuid:upload_id>/start/", views.start, name="import-start"),
    path("imports/<uuid:upload_id>/cancel/", views.cancel, name="import-cancel"),
    path("imports/<uuid:upload_id>/forget/", views.forget, name="import-forget"),
]
