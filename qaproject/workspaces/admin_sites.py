"""The two admin sites. Neither has a sign-in form of its own, so neither can bypass throttling or two-factor."""

from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, reverse
from django.utils.decorators import method_decorator

from qaproject.common.edit_forms import EditAdmin
from qaproject.workspaces.access import memberships_of
from qaproject.workspaces.models import Membership, Role


def admin_memberships(request: HttpRequest) -> QuerySet[Membership]:
    return memberships_of(request).filter(role=Role.ADMIN)


class ReadOnlyAdmin(ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class Site(AdminSite):
    site_title = "CallQA"
    refusal: str
    own_routes: tuple[str, ...]

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        guarded = type(admin_class.__name__, (EditAdmin, admin_class), {"__module__": admin_class.__module__})
        super().register(model_or_iterable, guarded, **options)

    def get_urls(self) -> list[URLResolver | URLPattern]:
        """Django's other routes change passwords, or look up objects of any model with no regard to the workspace."""
        return [url for url in super().get_urls() if isinstance(url, URLResolver) or url.name in self.own_routes]

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        index = reverse(f"{self.name}:index")
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next", index))
        if not self.has_permission(request):
            raise PermissionDenied(self.refusal)
        return redirect(index)

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_logout")


class OperatorSite(Site):
    site_header = "CallQA operator"
    index_title = "Operator site"
    refusal = "This site is for the operators of the service."
    own_routes = ("index", "login", "logout", "jsi18n", "app_list", "autocomplete")
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser


class WorkspaceSite(Site):
    refusal = "Cohorts are edited by a workspace's admins. Ask one of them."
    own_routes = ("index", "login", "logout")

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and admin_memberships(request).exists()

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("admin:cohorts_cohort_changelist")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The product's sidebar stands in for Django's list of apps."""
        return []


operator_site = OperatorSite(name="operator")
workspace_site = WorkspaceSite(name="admin")
