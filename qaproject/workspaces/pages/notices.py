from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_POST

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from qaproject.workspaces.notices import notices_for


@roles(write=Role.VIEWER)
@require_POST
def dismiss(request: MemberRequest, notice_id: UUID) -> HttpResponse:
    notice = get_object_or_404(notices_for(request.membership), pk=notice_id)
    notice.dismissed_at = timezone.now()
    notice.save(update_fields=["dismissed_at"])
    return HttpResponse()
