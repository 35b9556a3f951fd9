"""The live panels of the cohort form. Each receives the unsaved form, and none changes the cohort."""

from itertools import islice
from uuid import UUID

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from billing.ledger import seconds_this_month
from billing.models import Plan
from cohorts.admin.cohort_form import CohortForm
from cohorts.admin.rubric_forms import CriterionFormSet, MetricFormSet
from cohorts.calls.models import Call
from cohorts.changes import MATCHING_FIELDS
from cohorts.eligibility import CallFacts, Eligibility
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from cohorts.save import draft_rubric
from qaproject.common.form_faults import form_faults
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.drafts.preview import EXACT_UP_TO, preview
from scoring.accuracy.drafts.trials import beside_result, spend_tries, try_rubric
from scoring.accuracy.replays.models import Replay
from scoring.accuracy.replays.report import report_of
from scoring.accuracy.replays.start import replay_draft
from scoring.judge.llm.schema import needs_llm
from scoring.models import Result

MAX_TRIED = 5
OFFERED = 12
PRESELECTED = 3
PREVIEW_FIELDS = {*MATCHING_FIELDS, NON_FIELD_ERRORS}
RUBRIC_FIELDS = {"pass_threshold", "step_prompt", "context", "critical_tags", "judge_model"}


def read_form(request: MemberRequest, cohort_id: UUID | None) -> CohortForm:
    """Its instance holds every valid value of the draft."""
    cohort = get_object_or_404(Cohort, workspace=request.workspace, pk=cohort_id) if cohort_id else Cohort()
    cohort.workspace = request.workspace
    form = CohortForm(request.POST, instance=cohort)
    form.full_clean()
    return form


@require_POST
def matching(request: MemberRequest, cohort_id: UUID | None = None) -> HttpResponse:
    form = read_form(request, cohort_id)
    cohort = form.instance
    context = {"faults": form_faults(form, PREVIEW_FIELDS), "cohort": cohort, "is_off": not cohort.enabled}
    if not context["faults"]:
        cohort.enabled = True
        cohort.boost_since = (cohort.boost_since or timezone.now()) if cohort.boost_new_versions else None
        context["preview"] = preview(cohort)
    return render(request, "accuracy/drafts/preview.html", context)


@roles(read=Role.ADMIN)
def terms(request: MemberRequest) -> HttpResponse:
    price = Plan.of(request.workspace).price
    left = price.free_minutes_left(seconds_this_month(request.workspace))
    return render(request, "accuracy/drafts/terms.html", {"price": price, "free_minutes_left": left})


def recent_matches(cohort: Cohort) -> list[CallFacts]:
    """Whatever the sample rate and the shortest call."""
    cohort.enabled, cohort.sample_rate, cohort.min_duration_seconds = True, 100, None
    eligibility = Eligibility(cohort)
    newest = Call.objects.filter(workspace=cohort.workspace_id).order_by("-started_at", "-id")
    for depth in (500, EXACT_UP_TO):
        matches = (call for call in CallFacts.load(newest[:depth]) if eligibility.skip_reason(call) is None)
        if len(found := list(islice(matches, OFFERED))) == OFFERED:
            break
    return found


@require_POST
def choices(request: MemberRequest, cohort_id: UUID | None = None) -> HttpResponse:
    calls, ticked = recent_matches(read_form(request, cohort_id).instance), request.POST.getlist("try_call")
    chosen = [call.id for call in calls if str(call.id) in ticked] or [call.id for call in calls[:PRESELECTED]]
    has_labels = Audit.objects.filter(workspace=request.workspace, cohort=cohort_id, passed__isnull=False).exists()
    context = {"calls": calls, "chosen": chosen, "cohort_id": cohort_id, "has_labels": has_labels}
    return render(request, "accuracy/drafts/try_choices.html", context)


@require_POST
def try_it(request: MemberRequest, cohort_id: UUID | None = None) -> HttpResponse:
    cohort, rubric, problems = _read_draft(request, cohort_id)
    calls = _chosen_calls(request)
    if not calls:
        problems.append(f"Tick between 1 and {MAX_TRIED} calls.")
    if not problems and (refusal := spend_tries(request.workspace, len(calls))):
        problems.append(refusal)
    if problems:
        return render(request, "accuracy/drafts/trials.html", {"faults": problems})

    results = Result.objects.filter(workspace=request.workspace, cohort=cohort_id, call__in=calls)
    current = {result.call_id: result for result in results.select_related("evaluation", "cohort")}
    trials = try_rubric(cohort=cohort, rubric=rubric, calls=calls)
    comparisons = [beside_result(trial, current.get(trial.call.pk), cohort.pass_threshold) for trial in trials]
    return render(request, "accuracy/drafts/trials.html", {"comparisons": comparisons})


@require_POST
def replay_labels(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    draft, rubric, problems = _read_draft(request, cohort_id)
    cohort = get_object_or_404(request.workspace.cohort_set, pk=cohort_id)
    if not problems:
        try:
            return _show_replay(request, replay_draft(cohort=cohort, draft=draft, rubric=rubric, actor=request.user))
        except forms.ValidationError as error:
            problems = error.messages
    return render(request, "accuracy/drafts/trials.html", {"faults": problems})


@roles(read=Role.ADMIN)
def replay_progress(request: MemberRequest, replay_id: UUID) -> HttpResponse:
    replays = Replay.objects.filter(workspace=request.workspace, cohort__deleting=False)
    return _show_replay(request, get_object_or_404(replays, pk=replay_id))


def _show_replay(request: MemberRequest, replay: Replay) -> HttpResponse:
    model_ignored = replay.judge_model not in ("", replay.model) and needs_llm(Rubric.model_validate(replay.rubric))
    context = {"replay": replay, "report": report_of(replay), "model_ignored": model_ignored}
    return render(request, "accuracy/drafts/replay.html", context)


def _read_draft(request: MemberRequest, cohort_id: UUID | None) -> tuple[Cohort, Rubric, list[str]]:
    """The rubric means nothing while there are faults."""
    form = read_form(request, cohort_id)
    cohort = form.instance
    criteria, metrics = CriterionFormSet(request.POST, instance=cohort), MetricFormSet(request.POST, instance=cohort)
    if problems := form_faults(form, RUBRIC_FIELDS) or _faults_in_rows(criteria) or _faults_in_rows(metrics):
        return cohort, Rubric(), problems
    return cohort, draft_rubric(cohort, criteria.kept(), metrics.kept()), []


def _faults_in_rows(rows: forms.BaseFormSet[forms.BaseForm]) -> list[str]:
    if rows.is_valid():
        return []
    kept = (row for row in rows if not rows._should_delete_form(row))  # type: ignore[attr-defined]
    return [*map(str, rows.non_form_errors())] or [fault for row in kept for fault in form_faults(row)]


def _chosen_calls(request: MemberRequest) -> list[Call]:
    ids = request.POST.getlist("try_call")
    calls = Call.objects.filter(workspace=request.workspace).order_by("-started_at", "-id")
    try:
        return list(forms.ModelMultipleChoiceField(calls).clean(ids)) if len(ids) <= MAX_TRIED else []
    except forms.ValidationError:
        return []
