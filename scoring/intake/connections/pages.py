from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from cohorts.calls.platforms.sources import SOURCES
from qaproject.common import rate_limits
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.intake.connections import actions, inbox
from scoring.intake.connections.diagnosis import Finding, check
from scoring.intake.connections.forms import ConnectionForm
from scoring.intake.connections.models import Connection, Method
from scoring.results.documents import HEAVY_CALL_FIELDS

TESTS_PER_MINUTE = 10
FAILURES_SHOWN = 10


def _connections(request: MemberRequest) -> QuerySet[Connection]:
    own = Connection.objects.filter(workspace=request.workspace).select_related("workspace", "last_call")
    return own.defer(*(f"last_call__{name}" for name in HEAVY_CALL_FIELDS)).prefetch_related("polls")


def _find(request: MemberRequest, connection_id: UUID) -> Connection:
    return get_object_or_404(_connections(request), pk=connection_id)


def index(request: MemberRequest) -> HttpResponse:
    listed = _connections(request).annotate(unread=Count("arrivals", filter=Q(arrivals__error__gt="")))
    return render(request, "intake/connections/index.html", {"connections": listed.order_by("pk"), "sources": SOURCES})


@roles(read=Role.ADMIN)
def add(request: MemberRequest) -> HttpResponse:
    source = request.GET.get("source", "")
    if source not in SOURCES:
        return redirect("connections", request.workspace.slug)
    pulls = SOURCES[source].pull and request.GET.get("method") != Method.WEBHOOK
    connection = Connection(workspace=request.workspace, source=source, method=Method.PULL if pulls else Method.WEBHOOK)
    form = ConnectionForm(request.POST or None, connection=connection)
    if not form.is_valid():
        return render(request, "intake/connections/add.html", {"form": form, "connection": connection})
    form.apply()
    actions.add_connection(
        connection=connection, history_days=form.cleaned_data.get("history_days", 0), actor=request.user
    )
    return _page(request, connection, reveal=True) if actions.issues_secret(connection) else redirect(connection)


def detail(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    if request.htmx:
        return render(request, "intake/connections/status.html", _status(connection))
    form = ConnectionForm(request.POST or None, connection=connection)
    if not form.is_valid():
        return _page(request, connection, form=form)
    form.apply()
    actions.change_connection(connection=connection, actor=request.user)
    messages.success(request, "The connection is saved.")
    return redirect(connection)


def _page(
    request: MemberRequest, connection: Connection, *, form: ConnectionForm | None = None, reveal: bool = False
) -> HttpResponse:
    """A new secret is shown in this reply and nowhere else: a redirect would have to keep it in the session."""
    context = {
        "form": form or ConnectionForm(None, connection=connection),
        "secret": connection.webhook_secret if reveal else "",
        "issues_secret": actions.issues_secret(connection),
    }
    return render(request, "intake/connections/detail.html", context | _status(connection))


def _status(connection: Connection) -> dict[str, object]:
    failed, polls = connection.arrivals.exclude(error=""), list(connection.polls.all())
    return {
        "connection": connection,
        "history": next((poll for poll in polls if poll.is_history), None),
        "next_try": min(filter(None, (poll.due_at for poll in polls if poll.tries and not poll.lease)), default=None),
        # One failure may be an outage that began between two requests.
        "stuck_on": next((poll.stuck_on for poll in polls if poll.failures > 1 and poll.stuck_on), ""),
        "failed": failed.defer("body", "call_keys").order_by("-received_at")[:FAILURES_SHOWN],
        "has_cohorts": connection.workspace.cohort_set.filter(enabled=True).exists(),
        "failed_count": failed.count(),
    }


@require_POST
def test(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    wait = rate_limits.spend(f"connection-test:{request.workspace.pk}", limit=TESTS_PER_MINUTE)
    refusal = Finding("error", f"That is enough tests for one minute. Try again in {wait} s.")
    return render(request, "intake/connections/findings.html", {"findings": [refusal] if wait else check(connection)})


@require_POST
def new_secret(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    if not actions.issues_secret(connection):
        return redirect(connection)
    actions.replace_secret(connection=connection, actor=request.user)
    return _page(request, connection, reveal=True)


@require_POST
def pause(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    if connection.pulls:
        actions.set_paused(connection=connection, paused=request.POST.get("paused") == "true", actor=request.user)
    return redirect(connection)


@require_POST
def replay(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    count = inbox.replay(connection)
    messages.success(request, f"{count:,} deliver{pluralize(count, 'y is,ies are')} being read again.")
    return redirect(connection)


@require_POST
def skip(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.skip_call(connection=connection, external_id=request.POST.get("call", ""), actor=request.user)
    return redirect(connection)


@require_POST
def discard(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.discard_failed(connection=connection, actor=request.user)
    return redirect(connection)


@require_POST
def remove(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.remove_connection(connection=connection, actor=request.user)
    messages.success(request, f"“{connection}” is removed. Its calls stay.")
    return redirect("connections", request.workspace.slug)
