"""Who may open a workspace's pages. Every route with a `workspace` part passes through here, so access fails closed."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.deprecation import MiddlewareMixin
from django_htmx.middleware import HtmxDetails

from qaproject.workspaces.models import Membership, Role, User, Workspace

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
CURRENT_WORKSPACE = "workspace"
View = TypeVar("View", bound=Callable[..., Any])


class MemberRequest(HttpRequest):
    user: User
    workspace: Workspace
    membership: Membership
    htmx: HtmxDetails


def needed_role(view: object, method: str | None) -> Role:
    """Unless a view says otherwise, any member may read and only an admin may write."""
    if method in SAFE_METHODS:
        return getattr(view, "read_role", Role.VIEWER)
    return getattr(view, "write_role", Role.ADMIN)


def roles(*, read: Role = Role.VIEWER, write: Role = Role.ADMIN) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view).update(read_role=read, write_role=write)
        return view

    return mark


def memberships_of(request: HttpRequest) -> QuerySet[Membership]:
    if not request.user.is_authenticated:
        return Membership.objects.none()
    return Membership.objects.filter(user=request.user.pk).select_related("workspace")


def enter(request: MemberRequest, membership: Membership) -> None:
    request.membership, request.workspace = membership, membership.workspace
    if request.session.get(CURRENT_WORKSPACE) != request.workspace.slug:
        request.session[CURRENT_WORKSPACE] = request.workspace.slug


class WorkspaceMiddleware(MiddlewareMixin):
    def process_view(
        self, request: MemberRequest, view: Callable[..., HttpResponse], args: Any, kwargs: dict[str, Any]
    ) -> None:
        if "workspace" not in kwargs:
            return
        enter(request, get_object_or_404(memberships_of(request), workspace__slug=kwargs.pop("workspace")))
        role = needed_role(view, request.method)
        if not request.membership.may(role):
            raise PermissionDenied(f"This needs the {role} role. Ask an admin of {request.workspace}.")
