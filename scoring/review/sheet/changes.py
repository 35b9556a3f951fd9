"""What people change on a sheet. Each answer holds only the parts of the page that the change can alter."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from qaproject.common.form_faults import form_faults
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.judge.corrected_findings import VERDICTS_ON, FindingKind
from scoring.models import Result
from scoring.results.locks import find_result
from scoring.review.lists.trail import trail_of
from scoring.review.sheet.actions import MAX_CORRECTION_LENGTH, remove_correction, save_corrections, set_override
from scoring.review.sheet.disputes import open_dispute, settle_dispute
from scoring.review.sheet.findings import MAX_NOTE_LENGTH, FindingChange, correct_findings
from scoring.review.sheet.pages import SheetPage
from scoring.review.sheet.thread import add_comment


class Saved(NamedTuple):
    """The parts of the page to show again, and the changed result if it need not be loaded afresh."""

    parts: Sequence[str]
    result: Result | None = None


Given = dict[str, Any]
Change = Callable[[MemberRequest, Result, Given], Saved]
VERDICT = ("verdict", "findings", "history")


def one_of(*values: str, required: bool = True) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(value, value) for value in values], required=required)


def typed(*, required: bool) -> forms.CharField:
    return forms.CharField(max_length=MAX_NOTE_LENGTH, required=required)


class CommentForm(forms.Form):
    note = typed(required=True)
    shared = forms.BooleanField(required=False)


class MarkForm(CommentForm):
    verdict = one_of("pass", "fail", "clear")
    note = typed(required=False)
    shown = one_of("pass", "fail", "none", required=False)


class FindingForm(forms.Form):
    kind = one_of(FindingKind.CRITERION, FindingKind.TAG, FindingKind.RESOLVED)
    key = forms.CharField(max_length=255, required=False, strip=False)
    verdict = one_of("pass", "fail", "not_applicable", "yes", "no", "withdraw")
    turns = forms.RegexField(r"^[0-9]{1,6}( [0-9]{1,6})*$", required=False)
    why = typed(required=False)


class TurnForm(forms.Form):
    turn = forms.IntegerField(min_value=0)
    text = forms.CharField(max_length=MAX_CORRECTION_LENGTH, required=False)
    undo = forms.BooleanField(required=False)


class DisputeForm(forms.Form):
    criterion = forms.CharField(max_length=255, required=False)
    reason = typed(required=True)


class SettlementForm(forms.Form):
    dispute = forms.UUIDField()
    verdict = one_of(*VERDICTS_ON[FindingKind.CRITERION])
    reply = typed(required=False)


def saves(form_class: type[forms.Form], role: Role = Role.REVIEWER) -> Callable[[Change], Callable[..., HttpResponse]]:
    """Makes a view of a function that changes a result."""

    def as_view(change: Change) -> Callable[..., HttpResponse]:
        @roles(write=role)
        @require_POST
        @wraps(change)
        def view(request: MemberRequest, result_id: UUID) -> HttpResponse:
            # Every change loads the rest once it holds the lock.
            result = get_object_or_404(Result.objects.of(request.workspace).only("workspace"), pk=result_id)
            form = form_class(request.POST)
            if not form.is_valid():
                return _refuse(form_faults(form))
            try:
                saved = change(request, result, form.cleaned_data)
            except ValidationError as error:
                return _refuse(error.messages)
            result = saved.result or find_result(request.workspace.pk, result_id)
            trail = trail_of(request, result.cohort, result)
            if not request.htmx:
                return redirect(trail.sheet_url(result_id))
            page = SheetPage(request, result, trail)
            return render(request, "review/parts/saved.html", page.context() | {"parts": saved.parts})

        return view

    return as_view


@saves(MarkForm)
def mark(request: MemberRequest, result: Result, given: Given) -> Saved:
    result = set_override(
        result=result,
        verdict=None if given["verdict"] == "clear" else given["verdict"],
        note=given["note"] or None,
        internal=not given["shared"],
        shown=given["shown"] or None,
        actor=request.user,
    )
    return Saved(("verdict", "marks", "history", *(["thread"] if given["note"] else [])), result)


@saves(CommentForm)
def comment(request: MemberRequest, result: Result, given: Given) -> Saved:
    add_comment(result=result, text=given["note"], internal=not given["shared"], actor=request.user)
    return Saved(["thread"])


@saves(FindingForm)
def finding(request: MemberRequest, result: Result, given: Given) -> Saved:
    kind, verdict = FindingKind(given["kind"]), None if given["verdict"] == "withdraw" else given["verdict"]
    # The judge's turns were highlighted, so agreeing with its verdict and ticking none agrees with them.
    turns = [int(turn) for turn in given["turns"].split()] or None
    change = FindingChange(kind, given["key"], verdict, turns, given["why"])
    result = correct_findings(result=result, changes=[change], actor=request.user)
    return Saved((*VERDICT, "turns") if kind == FindingKind.TAG else VERDICT, result)


@saves(TurnForm)
def turn(request: MemberRequest, result: Result, given: Given) -> Saved:
    call = find_result(result.workspace_id, result.pk).call
    if given["undo"]:
        remove_correction(call=call, turn=given["turn"], actor=request.user)
    else:
        save_corrections(call=call, texts={given["turn"]: given["text"]}, actor=request.user, replace=False)
    return Saved([*VERDICT, "turns", "evaluations"])


@saves(DisputeForm, Role.VIEWER)
def dispute(request: MemberRequest, result: Result, given: Given) -> Saved:
    open_dispute(result=result, criterion=given["criterion"], reason=given["reason"], actor=request.user)
    return Saved(["disputes"])


@saves(SettlementForm)
def settle(request: MemberRequest, result: Result, given: Given) -> Saved:
    settle_dispute(
        result=result, dispute_id=given["dispute"], verdict=given["verdict"], reply=given["reply"], actor=request.user
    )
    return Saved([*VERDICT, "marks", "disputes"])


def _refuse(faults: Sequence[str]) -> HttpResponse:
    """Plain text is shown as a message, and what was typed stays on the page."""
    return HttpResponse(" ".join(faults), content_type="text/plain; charset=utf-8", status=400)
