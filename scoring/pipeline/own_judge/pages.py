from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from qaproject.common import rate_limits
from qaproject.common.form_faults import form_faults
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.pipeline.models import JudgeHealth
from scoring.pipeline.own_judge.actions import remove_judge, save_judge, try_judge
from scoring.pipeline.own_judge.forms import JudgeForm
from scoring.pipeline.servers import operator_server

TESTS_PER_MINUTE = 10
SAVED = "The judge is saved. It judges new and provisional calls; re-score a cohort to use it on older ones."


@roles(read=Role.ADMIN)
def judge_settings(request: MemberRequest) -> HttpResponse:
    workspace = request.workspace
    form = JudgeForm(request.POST or None, workspace=workspace)
    if form.is_valid():
        save_judge(choice=form.choice(), actor=request.user)
        messages.success(request, SAVED)
        return redirect("judge-settings", workspace.slug)
    context = {
        "form": form,
        "own": form.stored,
        "operators": None if workspace.is_demo else operator_server(),
        "healths": JudgeHealth.objects.filter(workspace=workspace).order_by("-updated_at")[:10],
    }
    return render(request, "pipeline/own_judge/settings.html", context)


@require_POST
def test(request: MemberRequest) -> HttpResponse:
    """Tries what the form holds, saved or not."""
    form, level = JudgeForm(request.POST, workspace=request.workspace), "error"
    if form.is_stale():
        text = "Someone changed the judge after you opened this page. Open it again to test."
    elif not form.is_valid():
        text = " ".join(form_faults(form))
    elif wait := rate_limits.spend(f"judge-test:{request.workspace.pk}", limit=TESTS_PER_MINUTE):
        text = f"That is enough tests for one minute. Try again in {wait} s."
    elif (tried := try_judge(form.choice())).answer.failure:
        text = str(tried.answer.failure)
    else:
        size = f" of {tokens:,} tokens" if (tokens := tried.answer.requests[-1].prompt_tokens) else ""
        level, text = "success", f"{form.choice().model} judged a sample call{size} in {tried.answer.seconds:.1f} s."
        if tried.adaptations:
            text += f" Requests are adapted to this server: {'; '.join(tried.adaptations)}."
    return render(request, "partials/message.html", {"level": level, "text": text})


@require_POST
def remove(request: MemberRequest) -> HttpResponse:
    remove_judge(workspace=request.workspace, actor=request.user)
    messages.success(request, "The judge and its key are removed.")
    return redirect("judge-settings", request.workspace.slug)
