"""Run now, and the progress that the cohort's header polls for."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from qaproject.workspaces.access import MemberRequest
from scoring.pipeline.run_now import Progress, progress, rescoring_progress, start_run
from scoring.results.filters import instant
from scoring.review.cohort.frame import find_cohort
from scoring.review.formats import counted


class RunQuery(forms.Form):
    since = instant("When the run began.")
    rescoring = forms.IntegerField(min_value=0, required=False, help_text="How many results a re-score took.")


@require_http_methods(["GET", "HEAD", "POST"])
def run(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort, query = find_cohort(request, cohort_id), RunQuery(request.GET)
    overview = reverse("cohort", args=[request.workspace.slug, cohort.pk])
    if request.method != "POST":
        since = (query.is_valid() and query.cleaned_data["since"]) or timezone.now()
    elif cohort.enabled:
        since = start_run(cohort)
    else:
        return HttpResponse("The cohort is off. Turn it on to score calls.", content_type="text/plain", status=400)
    if not request.htmx:
        return redirect(overview)
    rescoring = query.is_valid() and query.cleaned_data["rescoring"]
    state = rescoring_progress(cohort, rescoring) if rescoring else progress(cohort, since)
    if state.active:
        context = {"cohort": cohort, "since": since.isoformat(), "state": state, "all": state.scored + state.queued}
        return render(request, "review/parts/run.html", context | {"rescoring": rescoring})
    level, text = _ending(state)
    # Only the overview reloads by itself: on another tab somebody may be typing.
    waited = request.method != "POST"
    if (waited or state.scored) and (request.htmx.current_url_abs_path or "").partition("?")[0] == overview:
        getattr(messages, level)(request, text)
        # After a re-score the address still asks for its progress.
        return HttpResponseClientRedirect(overview) if rescoring else HttpResponseClientRefresh()
    return render(request, "partials/message.html", {"level": level, "text": text})


def _ending(state: Progress) -> tuple[str, str]:
    scored = f"Scored {counted(state.scored, 'call')}."
    left = []
    if state.queued:
        left.append(f"The judge failed on {counted(state.queued, 'call')}. Each one's sheet says why.")
    if state.over_spend_limit:
        unscored = counted(state.over_spend_limit, "call")
        left.append(f"The spend limit leaves {unscored} unscored. Raise it on the Usage page, then run again.")
    if left:
        return "warning", " ".join([scored, *left])
    return "success", scored if state.scored else "No call is waiting to be scored."
