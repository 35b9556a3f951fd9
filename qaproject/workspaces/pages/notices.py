from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_POST

from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Notice


@require_POST
def dismiss(request: MemberRequest, notice_id: UUID) -> HttpResponse:
    notice = get_object_or_404(Notice, workspace=request.workspace, pk=notice_id)
    notice.dismissed_at = timezone.now()
    notice.save(update_fields=["dismissed_at"])
    return HttpResponse()
