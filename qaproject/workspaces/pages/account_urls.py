"""The routes that lie outside any one workspace."""

from django.urls import include, path
from django.views.generic import RedirectView

from qaproject.workspaces.pages import home, join

urlpatterns = [
    path("", home.home, name="home"),
    path("workspaces/new/", home.create, name="workspace-create"),
    path("invitations/<slug:token>/", join.join, name="invitation"),
    # An account has one address, which invitations rely on and only an operator changes.
    path("accounts/email/", RedirectView.as_view(pattern_name="account_change_password")),
    path("accounts/", include("allauth.urls")),
]
