"""The QA sheet, and moving from one to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect, push_url

from cohorts.tags import TAGS, tag_label
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Role
from scoring.judge.corrected_findings import CorrectedFinding, with_corrections
from scoring.judge.evidence import Evidence
from scoring.judge.llm.schema import needs_llm
from scoring.judge.metrics.word_error_rate import word_error_rate
from scoring.judge.verdicts import Judgement, MetricResult
from scoring.models import Evaluation, Result
from scoring.pipeline.models import Job
from scoring.results.corrected_turns import corrections_of
from scoring.results.locks import find_result
from scoring.results.models import Comment, Visit
from scoring.results.themes.models import SHOWN_FROM, Theme
from scoring.review.cohort.frame import find_cohort
from scoring.review.lists.trail import Trail, trail_of
from scoring.review.sheet.actions import MAX_CORRECTION_LENGTH
from scoring.review.sheet.disputes import DisputeDocument, disputable
from scoring.review.sheet.findings import MAX_NOTE_LENGTH, criterion_name
from scoring.review.sheet.history import HistoryEntry
from scoring.review.sheet.rows import FAILURES_FIRST, FindingRow, criterion_rows, outcome_rows
from scoring.review.sheet.thread import comments_of
from scoring.review.transcript import Section, sections_of

EVALUATIONS_SHOWN, HISTORY_SHOWN = 30, 50


@dataclass
class SheetPage:
    """Each part is loaded when a template asks for it, so that the answer to a save loads only what it shows."""

    request: MemberRequest
    result: Result
    trail: Trail

    def context(self) -> dict[str, Any]:
        return {
            "sheet": self,
            "result": self.result,
            "cohort": self.result.cohort,
            "call": self.result.call,
            "trail": self.trail,
            "evaluation": self.evaluation,
            "earlier": self.earlier,
            "judgement": self.judgement,
            "may_review": self.may_review,
            "may_correct": self.may_review and self.own and not self.earlier,
            "longest_history": HISTORY_SHOWN,
            "longest_note": MAX_NOTE_LENGTH,
            "longest_correction": MAX_CORRECTION_LENGTH,
        }

    @cached_property
    def may_review(self) -> bool:
        return self.request.membership.may(Role.REVIEWER)

    @cached_property
    def url(self) -> str:
        return self.trail.sheet_url(self.result.pk)

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        return list(self.result.evaluations.defer("replies").order_by("-created_at")[:EVALUATIONS_SHOWN])

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if not (wanted := self.request.GET.get("evaluation")):
            return self.result.evaluation
        for evaluation in self.evaluations:
            if str(evaluation.pk) == wanted:
                return evaluation
        raise Http404

    @property
    def earlier(self) -> bool:
        return self.evaluation != self.result.evaluation

    @cached_property
    def own(self) -> Judgement | None:
        return self.evaluation.judgement.named_by(self.result.cohort.rubric) if self.evaluation else None

    @cached_property
    def corrections(self) -> list[CorrectedFinding]:
        return [] if self.earlier else self.result.corrected_findings

    @cached_property
    def judgement(self) -> Judgement | None:
        return self.own and with_corrections(self.own, self.corrections)

    @cached_property
    def heard(self) -> dict[int, str]:
        return corrections_of([self.result.call])[self.result.call_id]

    @cached_property
    def criteria(self) -> list[FindingRow]:
        return criterion_rows(self.own, self.corrections) if self.own else []

    def outcomes(self) -> list[FindingRow]:
        return outcome_rows(self.own, self.corrections) if self.own else []

    def metrics(self) -> list[MetricResult]:
        return sorted(self.own.metrics if self.own else (), key=lambda each: FAILURES_FIRST.get(each.passed, 3))

    def tag_choices(self) -> list[str]:
        return sorted({tag_label(tag) for tag in (*TAGS, *self.result.cohort.rubric.critical_tags)})

    def sections(self) -> list[Section]:
        return sections_of(self.result.call, self.judgement.steps if self.judgement else (), self.heard)

    def rules_only(self) -> bool:
        cohort, version = self.result.cohort, self.evaluation and self.evaluation.rubric_version
        return not needs_llm(
            cohort.rubric_at(version) if version and version != cohort.rubric_version else cohort.rubric
        )

    @cached_property
    def error_rate(self) -> float | None:
        return word_error_rate(Evidence(self.result.call.transcript, self.heard)).value if self.heard else None

    def themes(self) -> list[Theme]:
        """None while a change is being worked in, since they may no longer hold."""
        if self.earlier or self.result.themes_due:
            return []
        own = Theme.objects.filter(pk__in=self.result.occurrences.values("theme"), calls__gte=SHOWN_FROM, ignored=False)
        return list(own.titled().order_by("-calls"))

    def queued(self) -> bool:
        return Job.objects.filter(result=self.result).exists()

    def comments(self) -> list[Comment]:
        return list(comments_of(self.result, internal=self.may_review))

    def disputes(self) -> list[DisputeDocument]:
        return [DisputeDocument.of(self.result, each) for each in self.result.disputes.order_by("pk")]

    @cached_property
    def disputable(self) -> list[tuple[str, str, str]]:
        verdicts = disputable(self.result).items()
        return [(key, criterion_name(self.result, key) if key else "The whole call", said) for key, said in verdicts]

    @cached_property
    def history(self) -> list[HistoryEntry]:
        return [HistoryEntry.of(self.result, each) for each in self.result.history.order_by("-pk")[:HISTORY_SHOWN]]

    def colleagues(self) -> list[Visit]:
        return list(self.trail.colleagues_visits().filter(result=self.result))


@require_safe
def sheet(request: MemberRequest, result_id: UUID) -> HttpResponse:
    result = find_result(request.workspace.pk, result_id)
    if audit_url := _open_audit_url(request, result):
        return redirect(audit_url)
    trail = trail_of(request, result.cohort, result)
    trail.note_visit()
    return render(request, "review/sheet.html", SheetPage(request, result, trail).context())


@require_safe
def neighbour(request: MemberRequest, cohort_id: UUID, *, backwards: bool) -> HttpResponse:
    """Chosen when it is asked for, since colleagues take calls while a sheet is being read."""
    trail = trail_of(request, find_cohort(request, cohort_id))
    place, passed_over = trail.move(backwards=backwards)
    if place is None:
        end = f"That is the {'start' if backwards else 'end'} of the list"
        messages.info(request, f"{end}, apart from calls that colleagues have taken." if passed_over else f"{end}.")
        return HttpResponseClientRedirect(trail.list_url) if request.htmx else redirect(trail.list_url)
    if not request.htmx:
        return redirect(trail.sheet_url(place.id))
    result = find_result(request.workspace.pk, place.id)
    if audit_url := _open_audit_url(request, result):
        return HttpResponseClientRedirect(audit_url)
    page = SheetPage(request, result, trail)
    context = page.context() | {"passed_over": passed_over}
    return push_url(render(request, "review/parts/next_sheet.html", context), page.url)


def _open_audit_url(request: MemberRequest, result: Result) -> str | None:
    """Whoever has drawn a call for a blind label gives that label before they see the judge's findings."""
    if not request.membership.may(Role.REVIEWER):
        return None
    drawn = Result.objects.filter(pk=result.pk, audit__reviewer=str(request.user), audit__labelled_at=None)
    if (audit_id := drawn.values_list("audit", flat=True).first()) is None:
        return None
    messages.info(request, "You drew this call for the audit. Label it first, and its sheet will open again.")
    return reverse("audit-call", args=[request.workspace.slug, audit_id])
