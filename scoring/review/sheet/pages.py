"""The QA sheet, and what a reviewer changes on it."""

from collections.abc import Sequence
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from qaproject.common.edit_forms import CONFLICT, EditForm
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.judge.evidence import Evidence
from scoring.judge.llm.schema import needs_llm
from scoring.judge.metrics.word_error_rate import word_error_rate
from scoring.judge.verdicts import Judgement
from scoring.models import Evaluation, Job, Result
from scoring.results.corrected_turns import corrections_of
from scoring.results.locks import find_result
from scoring.review.lists.trail import trail_of
from scoring.review.sheet.actions import MAX_CORRECTION_LENGTH, remove_correction, save_corrections, set_override
from scoring.review.transcript import sections_of

EVALUATIONS_SHOWN = 30
FAILURES_FIRST = {"fail": 0, False: 0, "unsure": 1, "pass": 2, True: 2}


class OverrideForm(EditForm, forms.Form):
    verdict = forms.ChoiceField(choices=[(name, name) for name in ("pass", "fail", "clear")])
    note = forms.CharField(max_length=2000, required=False)

    def __init__(self, data: QueryDict | None, *, result: Result) -> None:
        super().__init__(data, initial={"verdict": result.override, "note": result.override_note})


class CorrectionForm(forms.Form):
    turn = forms.IntegerField(min_value=0)
    text = forms.CharField(max_length=MAX_CORRECTION_LENGTH, required=False)
    undo = forms.BooleanField(required=False)


@require_safe
def sheet(request: MemberRequest, result_id: UUID) -> HttpResponse:
    result = _find(request, result_id)
    evaluations = list(result.evaluations.defer("replies").order_by("-created_at")[:EVALUATIONS_SHOWN])
    evaluation = _asked_for(request, evaluations) or result.evaluation
    judgement = result.judgement
    if evaluation and evaluation != result.evaluation:
        judgement = evaluation.judgement.named_by(result.cohort.rubric)
    context = {
        "result": result,
        "cohort": result.cohort,
        "call": result.call,
        "trail": trail_of(request, result),
        "evaluation": evaluation,
        "evaluations": evaluations,
        "earlier": evaluation != result.evaluation,
        "judgement": judgement,
        "sections": sections_of(result.call, judgement.steps if judgement else ()),
        "queued": Job.objects.filter(result=result).exists(),
        "may_review": request.membership.may(Role.REVIEWER),
        "override_form": OverrideForm(None, result=result),
        "longest_correction": MAX_CORRECTION_LENGTH,
    }
    if evaluation and judgement:
        context |= {
            "rules_only": not needs_llm(result.cohort.rubric_at(evaluation.rubric_version)),
            **_findings(judgement),
        }
    if corrections := corrections_of([result.call])[result.call_id]:
        context["error_rate"] = word_error_rate(Evidence(result.call.transcript, corrections)).value
    return render(request, "review/sheet.html", context)


@roles(write=Role.REVIEWER)
@require_POST
def override(request: MemberRequest, result_id: UUID) -> HttpResponse:
    result = _find(request, result_id)
    form = OverrideForm(request.POST, result=result)
    if form.is_stale():
        return _refuse([CONFLICT, "Reload the page to see their verdict."])
    if not form.is_valid():
        return _refuse_form(form)
    verdict, note = form.cleaned_data["verdict"], form.cleaned_data["note"]
    try:
        set_override(result=result, verdict=None if verdict == "clear" else verdict, note=note, actor=request.user)
    except ValidationError as error:
        return _refuse(error.messages)
    return _back_to_sheet(request, result)


@roles(write=Role.REVIEWER)
@require_POST
def correct(request: MemberRequest, result_id: UUID) -> HttpResponse:
    result, form = _find(request, result_id), CorrectionForm(request.POST)
    if not form.is_valid():
        return _refuse_form(form)
    turn, text = form.cleaned_data["turn"], form.cleaned_data["text"]
    try:
        if form.cleaned_data["undo"]:
            remove_correction(call=result.call, turn=turn, actor=request.user)
        else:
            save_corrections(call=result.call, texts={turn: text}, actor=request.user, replace=False)
    except ValidationError as error:
        return _refuse(error.messages)
    return _back_to_sheet(request, result)


def _find(request: MemberRequest, result_id: UUID) -> Result:
    return find_result(request.workspace.pk, result_id)


def _asked_for(request: MemberRequest, evaluations: Sequence[Evaluation]) -> Evaluation | None:
    if not (wanted := request.GET.get("evaluation")):
        return None
    for evaluation in evaluations:
        if str(evaluation.pk) == wanted:
            return evaluation
    raise Http404


def _findings(judgement: Judgement) -> dict[str, object]:
    return {
        "criteria": sorted(judgement.criteria, key=lambda each: FAILURES_FIRST.get(each.verdict, 3)),
        "metrics": sorted(judgement.metrics, key=lambda each: FAILURES_FIRST.get(each.passed, 3)),
        "tags": [(step, tag) for step in judgement.steps for tag in step.tags],
    }


def _back_to_sheet(request: MemberRequest, result: Result) -> HttpResponse:
    return redirect(f"{reverse('sheet', args=[request.workspace.slug, result.pk])}?{request.GET.urlencode()}")


def _refuse_form(form: forms.Form) -> HttpResponse:
    return _refuse([f"{form[name].label}: {error}" for name, errors in form.errors.items() for error in errors])


def _refuse(faults: Sequence[str]) -> HttpResponse:
    """Plain text is shown as a message, and what was typed stays on the page."""
    return HttpResponse(" ".join(faults), content_type="text/plain; charset=utf-8", status=400)
