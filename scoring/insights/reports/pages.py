"""The list of reports, one report with its links and note, and the page that a link opens."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.insights.reports import links, logo, making, schedules
from scoring.insights.reports.days import Cadence, Days
from scoring.insights.reports.forms import LinkForm, LogoForm, NoteForm, ReportForm, ScheduleForm
from scoring.insights.reports.models import Link, Logo, Report, Schedule
from scoring.review.cohort.pages import page_with_a_form

PAGE_SIZE = 30


def find_report(request: MemberRequest, report_id: UUID) -> Report:
    return get_object_or_404(request.workspace.report_set, pk=report_id)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@require_safe
def index(request: MemberRequest) -> HttpResponse:
    reports = request.workspace.report_set.defer("content", "note").order_by("-id")
    counted = reports.annotate(open_links=Count("links", filter=Link.works("links__")))
    context = {
        "reports": Paginator(counted, PAGE_SIZE).get_page(request.GET.get("page")),
        "schedules": [(each, schedules.next_send(each)) for each in request.workspace.schedule_set.all()],
    }
    return render(request, "insights/reports/index.html", context)


@roles(read=Role.ADMIN)
@page_with_a_form
def new(request: MemberRequest) -> HttpResponse:
    today = timezone.localdate(timezone=request.workspace.zone)
    suggested = {
        "Last week": Cadence.WEEKLY.last_ended(today),
        "This week so far": Days(Cadence.WEEKLY.around(today).first, today),
        "Last month": Cadence.MONTHLY.last_ended(today),
        "This month so far": Days(today.replace(day=1), today),
    }
    form = ReportForm(posted(request), request.workspace)
    form.fields["start_date"].initial, form.fields["end_date"].initial = vars(suggested["Last week"]).values()
    if form.is_valid():
        with form.showing_refusals():
            return redirect(making.request_report(workspace=request.workspace, actor=request.user, **form.cleaned_data))
    return render(request, "insights/reports/new.html", {"form": form, "suggested": suggested})


@require_safe
def detail(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report = find_report(request, report_id)
    if request.htmx:
        return HttpResponse(status=204, headers={} if report.pending else {"HX-Refresh": "true"})
    return _report_page(request, report, LinkForm())


@require_POST
def share(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report, form = find_report(request, report_id), LinkForm(request.POST)
    if form.is_valid():
        with form.showing_refusals():
            links.share(report=report, actor=request.user, **form.cleaned_data)
            return redirect(report)
    return _report_page(request, report, form)


@require_POST
def revoke(request: MemberRequest, report_id: UUID, link_id: UUID) -> HttpResponse:
    report = find_report(request, report_id)
    links.revoke(link=get_object_or_404(report.links, pk=link_id), actor=request.user)
    messages.success(request, "The link no longer works.")
    return redirect(report)


@roles(read=Role.ADMIN)
@page_with_a_form
def note(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report = find_report(request, report_id)
    form = NoteForm(posted(request), initial={"note": report.note})
    if form.is_valid():
        with form.showing_refusals():
            making.set_note(report=report, note=form.cleaned_data["note"], actor=request.user)
            return redirect(report)
    return render(request, "insights/reports/note.html", {"form": form, "report": report})


@require_POST
def delete(request: MemberRequest, report_id: UUID) -> HttpResponse:
    making.delete_report(report=find_report(request, report_id), actor=request.user)
    messages.success(request, "The report and its links are deleted.")
    return redirect("reports", request.workspace.slug)


@roles(read=Role.ADMIN)
@page_with_a_form
def edit_schedule(request: MemberRequest, schedule_id: UUID | None = None) -> HttpResponse:
    workspace = request.workspace
    schedule = (
        get_object_or_404(workspace.schedule_set, pk=schedule_id) if schedule_id else Schedule(workspace=workspace)
    )
    form = ScheduleForm.of(posted(request), schedule)
    if form.is_valid():
        with form.showing_refusals():
            schedules.save_schedule(schedule=schedule, changes=form.cleaned_data, actor=request.user)
            messages.success(request, f"Saved. The next report will be for {schedule.next_days}.")
            return redirect("reports", workspace.slug)
    return render(request, "insights/reports/schedule.html", {"form": form})


@require_POST
def stop_schedule(request: MemberRequest, schedule_id: UUID) -> HttpResponse:
    schedule = get_object_or_404(request.workspace.schedule_set, pk=schedule_id)
    schedules.delete_schedule(schedule=schedule, actor=request.user)
    messages.success(request, "No more will be sent. The reports so far, and their links, stay.")
    return redirect("reports", request.workspace.slug)


@roles(read=Role.ADMIN)
@page_with_a_form
def edit_logo(request: MemberRequest) -> HttpResponse:
    workspace, form = request.workspace, LogoForm(posted(request), request.FILES or None)
    if "remove" in request.POST:
        logo.remove_logo(workspace=workspace, actor=request.user)
        return redirect("report-logo", workspace.slug)
    if form.is_valid():
        with form.showing_refusals():
            content = form.cleaned_data["file"].read(logo.MAX_BYTES + 1)
            logo.set_logo(workspace=workspace, content=content, actor=request.user)
            messages.success(request, "The logo is on every report now.")
            return redirect("report-logo", workspace.slug)
    context = {"form": form, "logo": Logo.objects.filter(workspace=workspace).first()}
    return render(request, "insights/reports/logo.html", context)


@login_not_required
@never_cache
@require_safe
def shared(request: HttpRequest, token: str) -> HttpResponse:
    """A link that never was, has expired or was revoked gets one answer."""
    if report := links.open_link(token):
        page = render(request, "insights/reports/shared.html", _paper(report))
    else:
        page = render(request, "insights/reports/gone.html", status=404)
    page["Referrer-Policy"], page["X-Robots-Tag"] = "no-referrer", "noindex"
    return page


def _report_page(request: MemberRequest, report: Report, link_form: LinkForm) -> HttpResponse:
    sharing = {"link_form": link_form, "links": report.links.all()} if request.membership.is_admin else {}
    return render(request, "insights/reports/detail.html", _paper(report) | sharing)


def _paper(report: Report) -> dict[str, object]:
    return {
        "report": report,
        "figures": report.figures,
        "quotes": list(report.quotes.all()),
        "logo": Logo.objects.filter(workspace=report.workspace_id).first(),
    }
