import re
from string import Template
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_POST

from cohorts.calls.platforms.sources import SOURCES
from qaproject.common import rate_limits
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.intake.connections import actions, inbox
from scoring.intake.connections.diagnosis import Diagnosis, check
from scoring.intake.connections.forms import ConnectionForm
from scoring.intake.connections.models import Connection, Method, Waiting
from scoring.results.documents import HEAVY_CALL_FIELDS

TESTS_PER_MINUTE = 10
FAILURES_SHOWN = 5
CONNECTABLE = {name: source for name, source in SOURCES.items() if source.webhook}


def _connections(request: MemberRequest) -> QuerySet[Connection]:
    own = Connection.objects.filter(workspace=request.workspace).select_related("workspace", "last_call")
    return own.defer(*(f"last_call__{name}" for name in HEAVY_CALL_FIELDS)).prefetch_related("polls")


def _find(request: MemberRequest, connection_id: UUID) -> Connection:
    return get_object_or_404(_connections(request), pk=connection_id)


def index(request: MemberRequest) -> HttpResponse:
    context = {"connections": _connections(request).order_by("pk"), "sources": CONNECTABLE}
    return render(request, "intake/connections/index.html", context)


@roles(read=Role.ADMIN)
def add(request: MemberRequest) -> HttpResponse:
    source = request.GET.get("source", "")
    if source not in CONNECTABLE:
        return redirect("connections", request.workspace.slug)
    pulls = SOURCES[source].pull and request.GET.get("method") != Method.WEBHOOK
    connection = Connection(workspace=request.workspace, source=source, method=Method.PULL if pulls else Method.WEBHOOK)
    form = ConnectionForm(request.POST or None, connection=connection)
    if not form.is_valid():
        return render(request, "intake/connections/add.html", {"form": form, "connection": connection})
    form.apply()
    actions.add_connection(connection=connection, history_days=form.history_wanted, actor=request.user)
    return _page(request, connection, reveal=True) if connection.issues_secret else redirect(connection)


def detail(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    if request.htmx:
        return render(request, "intake/connections/status.html", _status(connection))
    form = ConnectionForm(request.POST or None, connection=connection)
    if not form.is_valid():
        return _page(request, connection, form=form)
    form.apply()
    actions.change_connection(connection=connection, history_days=form.history_wanted, actor=request.user)
    messages.success(request, "The connection is saved.")
    return redirect(connection)


def _page(
    request: MemberRequest, connection: Connection, *, form: ConnectionForm | None = None, reveal: bool = False
) -> HttpResponse:
    """A new secret is shown in this reply and nowhere else: a redirect would have to keep it in the session."""
    context = {
        "form": form or ConnectionForm(None, connection=connection),
        "secret": connection.webhook_secret if reveal else "",
        "steps": _steps(connection, connection.webhook_secret if reveal else "THE_SECRET"),
    }
    return render(request, "intake/connections/detail.html", context | _status(connection))


def _steps(connection: Connection, secret: str) -> list[tuple[SafeString, str]]:
    return [
        (
            mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(step.text))),
            Template(step.snippet).substitute(url=connection.webhook_url, secret=secret),
        )
        for step in connection.webhook.steps
    ]


def _status(connection: Connection) -> dict[str, object]:
    polls = list(connection.polls.all())
    failed = connection.arrivals.exclude(error="").defer("body", "call_keys").order_by("-received_at")
    return {
        "connection": connection,
        "history": next((poll for poll in polls if poll.is_history), None),
        "next_try": min(filter(None, (poll.due_at for poll in polls if poll.tries and not poll.lease)), default=None),
        "gaps": [(kind, count, failed.filter(kind=kind)[:FAILURES_SHOWN]) for kind, count in connection.gaps.items()],
        "has_cohorts": connection.workspace.cohort_set.filter(enabled=True).exists(),
    }


def _kind(request: MemberRequest) -> Waiting:
    if (kind := request.POST.get("kind", Waiting.DELIVERY)) not in Waiting.values:
        raise Http404
    return Waiting(kind)


@require_POST
def test(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    wait = rate_limits.spend(f"connection-test:{request.workspace.pk}", limit=TESTS_PER_MINUTE)
    refusal = Diagnosis("error", f"That is enough tests for one minute. Try again in {wait} s.")
    return render(request, "intake/connections/findings.html", {"findings": [refusal] if wait else check(connection)})


@require_POST
def new_secret(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    if not connection.issues_secret:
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
    count = inbox.replay(connection, _kind(request))
    messages.success(request, f"Trying {count:,} again.")
    return redirect(connection)


@require_POST
def keep_both(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.keep_both(connection=connection, actor=request.user)
    return redirect(connection)


@require_POST
def discard(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.discard_failed(connection=connection, kind=_kind(request), actor=request.user)
    return redirect(connection)


@require_POST
def remove(request: MemberRequest, connection_id: UUID) -> HttpResponse:
    connection = _find(request, connection_id)
    actions.remove_connection(connection=connection, actor=request.user)
    messages.success(request, f"“{connection}” is removed. Its calls stay.")
    return redirect("connections", request.workspace.slug)
