"""The Teach tab, and the page of one teaching."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Role
from scoring.accuracy.replays.start import replay_teaching
from scoring.accuracy.teaching.api import find_teaching
from scoring.accuracy.teaching.lessons import review_lessons
from scoring.accuracy.teaching.runs import criterion_to_teach, teach
from scoring.accuracy.teaching.state import teaching_of, teaching_with_replay
from scoring.accuracy.teaching.versions import forget, undo
from scoring.judge.llm.lessons import LESSON_LENGTH
from scoring.review.cohort.frame import cohort_frame, find_cohort


@contextmanager
def refusal_shown(request: MemberRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        messages.error(request, error.messages[0])


def tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    if request.method == "POST":
        with refusal_shown(request):
            cohort, named = find_cohort(request, cohort_id), request.POST.getlist("criterion")
            teach(cohort=cohort, criteria=named, actor=request.user)
        return redirect("teach", request.workspace.slug, cohort_id)
    return _show_tab(request, cohort_id)


def _show_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    frame = cohort_frame(request, cohort_id, "teach")
    state = teaching_of(frame["cohort"])
    # Only the admin's own texts come back after a refusal. The lessons are shown as they stand now.
    for lesson in (each for criterion in state.criteria for each in criterion.lessons if each.state == "proposed"):
        lesson.text = request.POST.get(f"text-{lesson.id}", lesson.text)
    context = {
        "state": state,
        "criteria": [each for each in state.criteria if each.state != "rule"],
        "has_lessons": any(each.lessons for each in state.criteria),
        "has_examples": any(each.examples for each in state.criteria),
        "unlearned": any(each.new_examples for each in state.criteria),
        "measured": state.judge != "llm" and any(each.held_out for each in state.criteria),
        "lesson_length": LESSON_LENGTH,
        "ticked": request.POST.getlist("use"),
        "may_answer": request.membership.may(Role.REVIEWER),
    }
    return render(request, "accuracy/teaching/tab.html", frame | context)


@require_POST
def forget_criterion(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    with refusal_shown(request):
        forget(
            cohort=cohort, criterion=criterion_to_teach(cohort, request.POST.get("criterion", "")), actor=request.user
        )
    return redirect("teach", request.workspace.slug, cohort_id)


@require_POST
def lessons(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    """`use` holds the ticked proposals. `reject` is the button of one lesson, and then nothing is approved."""
    cohort, given = find_cohort(request, cohort_id), request.POST
    with refusal_shown(request):
        reject, use = ([forms.UUIDField().clean(each) for each in given.getlist(name)] for name in ("reject", "use"))
        if not (use or reject):
            raise ValidationError("Tick the lessons to approve.")
        approve = {} if reject else {each: given.get(f"text-{each}", "") for each in use}
        review_lessons(cohort=cohort, approve=approve, reject=reject, actor=request.user)
        if not (reject and request.htmx):
            return redirect("teach", request.workspace.slug, cohort_id)
    return _show_tab(request, cohort_id)


def teaching(request: MemberRequest, teaching_id: UUID) -> HttpResponse:
    found = find_teaching(request.workspace, teaching_id)
    frame = cohort_frame(request, found.cohort_id, "teach")
    return render(request, "accuracy/teaching/teaching.html", frame | {"teaching": teaching_with_replay(found)})


@require_POST
def undo_teaching(request: MemberRequest, teaching_id: UUID) -> HttpResponse:
    found = find_teaching(request.workspace, teaching_id)
    with refusal_shown(request):
        undo(teaching=found, actor=request.user)
        messages.success(request, f"Teaching {found.number} is undone.")
    return redirect("teach", request.workspace.slug, found.cohort_id)


@require_POST
def replay_again(request: MemberRequest, teaching_id: UUID) -> HttpResponse:
    found = find_teaching(request.workspace, teaching_id)
    with refusal_shown(request):
        replay_teaching(found)
    return redirect("teaching", request.workspace.slug, teaching_id)
