"""The page that teaches the offline judge one criterion, a turn and a key at a time."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.accuracy.teaching.examples import teachable
from scoring.accuracy.teaching.models import Answer
from scoring.accuracy.teaching.questions import ENOUGH_TO_START, Sitting, save_answer, take_back
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.offline.learner import FEWEST_EACH_WAY
from scoring.judge.verdicts import Verdict
from scoring.models import Result
from scoring.pipeline.servers import server_for
from scoring.results.percentages import percent
from scoring.review.cohort.frame import find_cohort

ASKED: dict[str, Verdict] = {"pass": "pass", "fail": "fail"}
SHOWS = {"yes": True, "no": False, "skip": None}
CURVE_LENGTH, A_GOOD_START = 60, 20


class AnswerForm(forms.Form):
    result = forms.UUIDField()
    turn = forms.IntegerField(min_value=0)
    digest = forms.CharField()
    rubric_version = forms.IntegerField()
    verdict = forms.ChoiceField(choices=list(ASKED.items()))
    answer = forms.ChoiceField(choices=[(name, name) for name in SHOWS])


@roles(read=Role.REVIEWER, write=Role.REVIEWER)
def questions(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    criterion = cohort.rubric.criterion(request.GET.get("criterion", ""))
    if criterion not in teachable(cohort) or criterion is None or server_for(cohort.workspace, cohort.judge_model):
        tab = redirect("teach", request.workspace.slug, cohort_id)
        return HttpResponse(headers={"HX-Redirect": tab.url}) if request.htmx else tab
    context: dict[str, Any] = {"cohort": cohort, "criterion": criterion, "error": ""}
    saved = None
    if request.method == "POST":
        try:
            saved = _act(request, cohort, criterion)
        except ValidationError as error:
            context["error"] = error.messages[0]
    sitting = Sitting(cohort, criterion, ASKED.get(request.GET.get("shows", "")))
    try:
        context |= _standing(request, sitting, saved)
    except ModelUnavailable as error:
        context["error"] = str(error)
    return render(request, f"accuracy/teaching/{'question' if request.htmx else 'questions'}.html", context)


def _act(request: MemberRequest, cohort: Cohort, criterion: CriterionSpec) -> Answer | None:
    if "take_back" in request.POST:
        own = Answer.objects.filter(cohort=cohort, author=str(request.user))
        if answer := own.filter(pk=forms.UUIDField().clean(request.POST["take_back"])).first():
            take_back(answer=answer, actor=request.user)
        return None
    if not (form := AnswerForm(request.POST)).is_valid():
        raise ValidationError("Choose Yes, No or Skip.")
    given = form.cleaned_data
    if given["rubric_version"] != cohort.rubric_version:
        raise ValidationError("The rubric changed while you were reading, so the answer was not saved.")
    if (result := Result.objects.filter(cohort=cohort, pk=given["result"]).first()) is None:
        raise ValidationError("That call has been deleted.")
    return save_answer(
        result=result,
        criterion=criterion,
        verdict=given["verdict"],
        turn=given["turn"],
        digest=given["digest"],
        shows=SHOWS[given["answer"]],
        actor=request.user,
    )


def _standing(request: MemberRequest, sitting: Sitting, saved: Answer | None) -> dict[str, Any]:
    # A poll asks for nothing more, so a preparation that failed is tried again only by a person.
    if "poll" not in request.GET:
        sitting.replenish(after_answer=saved is not None)
    outlook = sitting.outlook
    for answer in sitting.answers:
        if answer == saved and outlook:
            answer.agreement = outlook.agreement
            Answer.objects.filter(pk=answer.pk).update(agreement=answer.agreement)
    shown = sum(each.verdict == sitting.verdict and not each.denied for each in sitting.examples)
    return {
        "sitting": sitting,
        "question": sitting.question(),
        "agreement": percent(outlook.agreement) if outlook else None,
        "at_least": outlook and outlook.decides_at_least,
        "decided": percent(outlook.decided) if outlook else None,
        "curve": _points([each for each in sitting.curve if each][-CURVE_LENGTH:]),
        "is_early": len(sitting.examples) < A_GOOD_START,
        "enough_to_start": ENOUGH_TO_START,
        "fewest": FEWEST_EACH_WAY,
        "shown": shown,
        "absent": len(sitting.examples) - shown,
        "last": next((each for each in reversed(sitting.answers) if each.author == str(request.user)), None),
    }


def _points(curve: list[float]) -> str:
    """In a square of 100, from a coin's agreement at the bottom to all calls at the top."""
    places = ((100 * n / (len(curve) - 1), 200 * (1 - share)) for n, share in enumerate(curve))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in places) if len(curve) > 1 else ""
