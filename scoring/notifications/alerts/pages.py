from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.notifications.alerts import actions
from scoring.notifications.alerts.forms import AlertForm
from scoring.notifications.alerts.models import Alert
from scoring.notifications.alerts.overview import alerts_of, incidents_of, state_of
from scoring.notifications.deliveries.models import Channel
from scoring.notifications.deliveries.pages import log_context, report_test

PAGE_SIZE = 20


@require_safe
def index(request: MemberRequest) -> HttpResponse:
    context = {
        "alerts": [(alert, state_of(alert)) for alert in alerts_of(request.workspace)],
        "incidents": Paginator(incidents_of(request.workspace), PAGE_SIZE).get_page(request.GET.get("page")),
        "has_cohorts": request.workspace.cohort_set.exists(),
    }
    return render(request, "notifications/alerts/index.html", context)


@require_safe
def detail(request: MemberRequest, alert_id: UUID) -> HttpResponse:
    return _detail(request, alert_id)


@roles(read=Role.ADMIN)
def edit(request: MemberRequest, alert_id: UUID | None = None) -> HttpResponse:
    alert = _alert(request, alert_id) if alert_id else Alert(workspace=request.workspace)
    posted = request.POST if request.method == "POST" else None
    form = AlertForm(posted, alert=alert, chosen=request.GET if posted is None else posted)
    context = {"form": form, "alert_id": alert_id, "name": alert.name}
    if form.is_valid():
        try:
            secret = actions.save_alert(alert=alert, changes=form.changes(), actor=request.user)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The alert is saved.")
            # A secret is shown in this reply and nowhere else: a redirect would have to keep it in the session.
            return _detail(request, alert.pk, secret) if secret else redirect("alert", request.workspace.slug, alert.pk)
    return render(request, "notifications/alerts/form.html", context)


@require_POST
def test(request: MemberRequest, alert_id: UUID) -> HttpResponse:
    alert = _alert(request, alert_id)
    report_test(request, lambda: actions.try_alert(alert))
    return redirect("alert", request.workspace.slug, alert_id)


@require_POST
def renew_secret(request: MemberRequest, alert_id: UUID) -> HttpResponse:
    try:
        return _detail(request, alert_id, actions.renew_secret(alert=_alert(request, alert_id), actor=request.user))
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("alert", request.workspace.slug, alert_id)


@require_POST
def delete(request: MemberRequest, alert_id: UUID) -> HttpResponse:
    alert = _alert(request, alert_id)
    actions.delete_alert(alert=alert, actor=request.user)
    messages.success(request, f"“{alert}” is deleted.")
    return redirect("alerts", request.workspace.slug)


def _alert(request: MemberRequest, alert_id: UUID) -> Alert:
    return get_object_or_404(alerts_of(request.workspace), pk=alert_id)


def _detail(request: MemberRequest, alert_id: UUID, secret: str | None = None) -> HttpResponse:
    alert = _alert(request, alert_id)
    history = incidents_of(request.workspace).filter(alert=alert)
    context = {
        "alert": alert,
        "state": state_of(alert),
        "secret": secret,
        "has_webhook": bool(actions.destinations_of(alert, Channel.WEBHOOK)),
        "incidents": Paginator(history, PAGE_SIZE).get_page(request.GET.get("page")),
        **(log_context(request, alert=alert.pk) if request.membership.is_admin else {}),
    }
    return render(request, "notifications/alerts/detail.html", context)
