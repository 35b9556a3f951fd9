"""A theme's suggested fix."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from qaproject.workspaces.access import MemberRequest
from scoring.insights.fixes.actions import ask_for_fix
from scoring.insights.fixes.documents import fix_document, fix_state
from scoring.insights.themes.pages import find_theme


@require_http_methods(["GET", "HEAD", "POST"])
def fix_page(request: MemberRequest, theme_id: UUID) -> HttpResponse:
    theme = find_theme(request, theme_id)
    if request.method == "POST":
        try:
            ask_for_fix(theme=theme, actor=request.user)
        except ValidationError as error:
            messages.warning(request, error.messages[0])
        return redirect(request.path)
    if request.headers.get("HX-Target") == "advice":
        return render(request, "insights/fixes/advice.html", {"theme": theme, "fix": fix_state(theme)})
    return render(
        request, "insights/fixes/fix.html", {"cohort": theme.cohort, "theme": theme, "fix": fix_document(theme)}
    )
