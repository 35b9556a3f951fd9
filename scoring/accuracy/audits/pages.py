"""The Audit tab, the page on which a call is labelled, and the overview's tile."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from cohorts.rubric import CriterionSpec
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.accuracy.audits.accuracy import accuracy
from scoring.accuracy.audits.actions import carry_labels_over, save_label
from scoring.accuracy.audits.draw import NOTHING_LEFT, draw, open_audit
from scoring.accuracy.audits.labels import Labels
from scoring.accuracy.audits.models import Audit
from scoring.judge.verdicts import CriterionVerdict
from scoring.results.filters import VERDICTS
from scoring.review.cohort.frame import cohort_frame, find_cohort
from scoring.review.transcript import sections_of

ANSWERS = {"pass": True, "fail": False, "unsure": None}
PAGE_SIZE = 50
# The share of calls, out of 100, that must be newer than the labels before the page says so.
MANY_NEWER = 30


@dataclass(frozen=True)
class AskedCriterion:
    criterion: CriterionSpec
    answer: str | None
    finding: CriterionVerdict | None

    @property
    def disputed(self) -> bool:
        if not self.finding or self.finding.verdict == "unsure":
            return False
        return bool(self.answer and (self.answer == "fail") != (self.finding.verdict == "fail"))


def tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    frame = cohort_frame(request, cohort_id, "audit")
    cohort = frame["cohort"]
    labels = Labels(cohort)
    found = accuracy(labels)
    context = {
        "accuracy": found,
        "changes": [change for change in labels.changes.values() if change.alters_the_call],
        "has_labels": bool(labels.all),
        "labels_lag": found.calls_since_labels >= MANY_NEWER,
        "unsure": cohort.audits.filter(passed=None, labelled_at__isnull=False).count(),
        "unfinished": open_audit(cohort, request.user),
        "may_label": request.membership.may(Role.REVIEWER),
    }
    return render(request, "accuracy/audits/tab.html", frame | context)


def summary(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    context = {"cohort": cohort, "accuracy": accuracy(Labels(cohort), with_criteria=False)}
    return render(request, "accuracy/audits/summary.html", context)


def disagreements(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    frame = cohort_frame(request, cohort_id, "audit")
    labels, name = Labels(frame["cohort"]), request.GET.get("criterion", "")
    criteria = {each.name: each for each in labels.cohort.rubric.criteria}
    if name and name not in criteria:
        raise Http404
    compared = labels.on_criterion(criteria[name]) if name else labels.on_the_call()
    kind = request.GET.get("kind", "")
    wanted = {"misses": [False], "false_alarms": [True]}.get(kind, [False, True])
    disputed = [each for each in compared if not each.pair.agrees and each.pair.judge_fails in wanted]
    page = Paginator(disputed, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(
        request, "accuracy/audits/disagreements.html", frame | {"page": page, "criterion": name, "kind": kind}
    )


@roles(write=Role.REVIEWER)
@require_POST
def next_call(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    if audit := draw(cohort=find_cohort(request, cohort_id), reviewer=request.user, resume=True):
        return redirect("audit-call", request.workspace.slug, audit.pk)
    messages.info(request, NOTHING_LEFT)
    return redirect("audit", request.workspace.slug, cohort_id)


@require_POST
def keep_labels(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    count = carry_labels_over(cohort=find_cohort(request, cohort_id), actor=request.user)
    messages.success(request, f"Kept {count:,} label{pluralize(count)} for the current rubric.")
    return redirect("audit", request.workspace.slug, cohort_id)


@roles(write=Role.REVIEWER)
def call(request: MemberRequest, audit_id: UUID) -> HttpResponse:
    """Blind until it is labelled, and until then only its own reviewer may open it."""
    audit = get_object_or_404(Audit, workspace=request.workspace, cohort__deleting=False, pk=audit_id)
    is_own = audit.reviewer == str(request.user)
    if not is_own and (request.method == "POST" or not audit.labelled_at):
        raise Http404
    if request.method == "POST":
        return _label(request, audit)
    cohort, result, may_label = audit.cohort, audit.result, request.membership.may(Role.REVIEWER)
    asking = not audit.labelled_at or (is_own and may_label and "change" in request.GET)
    judgement = None if asking else result.ai_judgement
    findings = {each.key: each for each in judgement.criteria} if judgement else {}
    context = {
        "audit_id": audit.pk,
        "cohort": cohort,
        "call": result.call,
        "sections": sections_of(result.call, judgement.steps if judgement else ()),
        "questions": [
            AskedCriterion(each, audit.criteria.get(each.key), findings.get(each.key))
            for each in cohort.rubric.criteria
        ],
        "labels": cohort.audits.filter(passed__isnull=False).count(),
        "may_label": may_label,
    }
    if asking:
        return render(request, "accuracy/audits/ask.html", context | {"changing": bool(audit.labelled_at)})
    return render(
        request, "accuracy/audits/reveal.html", context | {"audit": audit, "result": result, "is_own": is_own}
    )


def _label(request: MemberRequest, audit: Audit) -> HttpResponse:
    given, cohort = request.POST, audit.cohort
    answers = {each.name: given.get(f"criterion-{n}", "") for n, each in enumerate(cohort.rubric.criteria, start=1)}
    if given.get("verdict") not in ANSWERS or not set(answers.values()) <= {"", *dict(VERDICTS)}:
        return HttpResponseBadRequest("Choose Pass, Fail or Can't tell.", content_type="text/plain")
    if "blind" in given and audit.labelled_at:
        messages.info(request, "You had already labelled this call, and that label stands.")
    elif given.get("rubric_version") == str(cohort.rubric_version):
        criteria = {name: answer for name, answer in answers.items() if answer}
        save_label(audit=audit, passed=ANSWERS[given["verdict"]], criteria=criteria)
    else:
        messages.warning(request, "The rubric changed while you were reading. Check the criteria and label it again.")
    return redirect("audit-call", request.workspace.slug, audit.pk)
