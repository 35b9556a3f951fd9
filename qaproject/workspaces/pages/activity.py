from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role

PAGE_SIZE = 50


@roles(read=Role.ADMIN)
@require_safe
def index(request: MemberRequest) -> HttpResponse:
    lines = Paginator(request.workspace.activity_set.order_by("-id"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "workspaces/activity.html", {"lines": lines})
