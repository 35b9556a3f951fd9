"""Walks every route with an owner, a teammate and an outsider. A new route is covered without a change here."""

from typing import NamedTuple

import pytest
from django.apps import apps
from django.db import connection
from django.forms import BaseForm
from django.test import Client
from rest_framework.test import APIClient

from qaproject.common.edit_forms import EditForm
from qaproject.workspaces.models import Membership, Role, User
from scoring.operations.mcp.tools import TOOLS
from tests.clients import api_client, call_tool, signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.routes import EVERY_ROUTE, MODELS, PARAMETER, SECRET, WRITES, Rows

PACKAGES = ("qaproject", "cohorts", "scoring", "billing")
# These belong to no workspace, or are opened by a secret of their own. Each has its own tests.
OUTSIDE = (
    "healthz",
    "accounts/",
    "invitations/",
    "hooks/",
    "shared/",
    "workspaces/",
    "admin/log",
    "qa/schema",
    "qa/docs",
)
OPERATORS = ("operator/", "status/", "metrics")
ANYONE_WRITES = ("members/leave/", "/dispute/", "/notices/")
REVIEWERS_WRITE = ("/sheets/", "/teach/answers/", "qa/results/", "audit")
ROUTES = [
    route for route in EVERY_ROUTE if route not in ("", "mcp", "qa/") and not route.startswith(OUTSIDE + OPERATORS)
]


class Visitor(NamedTuple):
    browser: Client
    program: APIClient

    def open(self, method, url):
        client = self.program if url.startswith("/qa/") else self.browser
        reply = getattr(client, method)(url)
        text = b"".join(reply.streaming_content) if reply.streaming else reply.content
        return reply.status_code, text.decode()


class Holdings(Rows):
    def __init__(self, workspace):
        cohort = add_cohort(workspace, SECRET, criteria=[says(SECRET)])
        (call,) = add_calls(workspace, a_call(SECRET, SECRET, agent=SECRET))
        settle()
        super().__init__(workspace, [cohort, call, result_of(cohort, SECRET)])
        for route in ROUTES:
            self.url(route)

    def snapshot(self):
        tables = [model._meta.db_table for model in apps.get_models() if hasattr(model, "workspace_id")]
        with connection.cursor() as cursor:
            every_row = " UNION ALL ".join(f"SELECT t::text FROM {t} t WHERE workspace_id = %(id)s" for t in tables)
            cursor.execute(every_row, {"id": self.workspace.pk})
            return set(cursor.fetchall())


@pytest.fixture
def held(workspace):
    return Holdings(workspace)


def member(workspace, role):
    user = User.objects.create_user(f"{role}@example.com")
    Membership.objects.create(workspace=workspace, user=user, role=role)
    return Visitor(signed_in(user), api_client(workspace, role))


def test_the_owner_finds_every_route(held, pages, api):
    owner = Visitor(pages, api)
    statuses = {route: owner.open("get", held.url(route))[0] for route in ROUTES}
    assert len(statuses) > 100
    assert {route: status for route, status in statuses.items() if status not in (200, 302, 400, 405)} == {}


def test_every_form_that_shows_stored_values_sends_its_stamp(held, pages):
    """A form whose `initial` holds only suggestions for something new is listed here. Any other is an EditForm."""
    only_suggest, checked = {"UploadForm"}, 0
    for route in (route for route in ROUTES if not route.startswith("qa/")):
        page = pages.get(held.url(route))
        form = (page.context or {}).get("form")
        if isinstance(form, BaseForm) and form.initial and not form.is_bound:
            checked += 1
            stamped = isinstance(form, EditForm) and form.stamp() in page.text
            assert stamped or type(form).__name__ in only_suggest, route
    assert checked >= 8


def test_nobody_gets_in_without_signing_in(held):
    stranger = Visitor(Client(), APIClient())
    for route in ROUTES:
        for method in ("get", *WRITES):
            assert stranger.open(method, held.url(route))[0] == (401 if route.startswith("qa/") else 302), route


def test_an_outsider_sees_and_changes_nothing(held, outsider, other_workspace):
    visitor, before = Visitor(signed_in(outsider), api_client(other_workspace)), held.snapshot()
    for route in ROUTES:
        names_a_row = bool(MODELS.keys() & PARAMETER.findall(route))
        for method in ("get", *WRITES):
            if route.startswith("w/"):
                assert visitor.open(method, held.url(route))[0] == 404, (method, route)
            if method == "get" or names_a_row:
                status, text = visitor.open(method, held.url(route, other_workspace))
                assert SECRET not in text and status < 500, (method, route)
                assert not names_a_row or status in (404, 405) or route.endswith("object_id>/"), (method, route)
    assert held.snapshot() == before


@pytest.mark.parametrize(
    ("role", "allowed"), [(Role.VIEWER, ANYONE_WRITES), (Role.REVIEWER, ANYONE_WRITES + REVIEWERS_WRITE)]
)
def test_a_teammate_writes_only_what_the_role_allows(held, workspace, role, allowed):
    teammate, before = member(workspace, role), held.snapshot()
    for route in ROUTES:
        assert teammate.open("get", held.url(route))[0] < 500, route
        if not any(part in route for part in allowed):
            for method in WRITES:
                refusal = 302 if route.startswith("admin/") else 403
                assert teammate.open(method, held.url(route))[0] == refusal, (method, route)
    assert role == Role.REVIEWER or held.snapshot() == before


def test_no_tool_shows_an_outsider_anything_or_writes(held, api, other_workspace):
    outsider, before = api_client(other_workspace), held.snapshot()
    for tool in TOOLS:
        given = {name: str(held.row(MODELS[name]).pk) for name in tool.required}
        given |= {"baseline": "1", "candidate": "2"} if "baseline" in tool.arguments else {}
        assert "/w/clinic/" in call_tool(api, tool.name, **given)["url"], tool.name
        seen = call_tool(outsider, tool.name, **given)
        assert SECRET not in str(seen) and (not given or "has nothing with that id" in seen), tool.name
    assert held.snapshot() == before


def test_an_admin_of_a_workspace_is_no_operator(pages):
    for route in EVERY_ROUTE:
        if route.startswith(OPERATORS) and "logout" not in route:
            assert pages.get("/" + PARAMETER.sub("1", route), follow=True).status_code in (401, 403, 404), route


def test_every_table_of_the_product_names_its_workspace():
    shared = {"user", "workspace", "ratewindow", "submission", "heartbeat", "groupingfault", "seller"}
    ours = [model for model in apps.get_models() if model.__module__.split(".")[0] in PACKAGES]
    assert {model._meta.model_name for model in ours if not hasattr(model, "workspace_id")} == shared
