"""The Calibrate page."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.accuracy.calibration.threshold import calibrate
from scoring.review.cohort.frame import find_cohort
from scoring.review.formats import counted


@roles(read=Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def calibrate_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    try:
        preview = calibrate(cohort=cohort, apply=False, actor=request.user)
    except ValidationError as error:
        return render(request, "accuracy/calibrate.html", {"cohort": cohort, "refusal": error.messages[0]})
    if request.method == "POST":
        if request.POST.get("threshold") == f"{preview.threshold:g}":
            applied = calibrate(cohort=cohort, apply=True, actor=request.user)
            changed = counted(applied.flips, "verdict")
            messages.success(request, f"The threshold is now {applied.threshold:g}. {changed} changed.")
            return redirect("cohort", request.workspace.slug, cohort.pk)
        messages.warning(
            request, "The overrides changed since that preview, so nothing was applied. Here is a new one."
        )
    return render(request, "accuracy/calibrate.html", {"cohort": cohort, "preview": preview})
