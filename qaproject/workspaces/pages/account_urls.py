"""The routes that lie outside any one workspace."""

from allauth.socialaccount.views import connections
from django.urls import include, path
from django.views.generic import RedirectView

from qaproject.workspaces.pages import home, join, sign_on

urlpatterns = [
    path("", home.home, name="home"),
    path("workspaces/new/", home.create, name="workspace-create"),
    path("invitations/<slug:token>/", join.join, name="invitation"),
    # An account has one address, which invitations rely on and only an operator changes.
    path("accounts/email/", RedirectView.as_view(pattern_name="account_change_password")),
    path("accounts/", include("allauth.account.urls")),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("accounts/sign-on/", connections, name="socialaccount_connections"),
    path("accounts/oidc/<slug:provider_id>/login/", sign_on.leave, name="openid_connect_login"),
    path("accounts/oidc/<slug:provider_id>/login/callback/", sign_on.come_back, name="openid_connect_callback"),
]
