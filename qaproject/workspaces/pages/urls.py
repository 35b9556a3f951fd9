from django.urls import path

from qaproject.workspaces.pages import notices

urlpatterns = [
    path("notices/<uuid:notice_id>/dismiss/", notices.dismiss, name="notice-dismiss"),
]
