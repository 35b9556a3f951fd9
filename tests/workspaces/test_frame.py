from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.template.loader import render_to_string
from django.test import Client
from django.urls import reverse

from qaproject.workspaces.models import Activity, Notice, Workspace
from qaproject.workspaces.new_workspace import create_workspace
from qaproject.workspaces.templatetags.components import unit_price
from tests.clients import signed_in

MEMBERS = "/w/clinic/settings/members/"


def test_home_is_the_last_used_workspace_else_the_demo_else_the_first(pages, owner):
    create_workspace(name="Bank", admin=owner)
    assert pages.get("/").url == "/w/clinic/"
    create_workspace(name="Demo", admin=owner, is_demo=True)
    assert pages.get("/").url == "/w/demo/"
    pages.get(reverse("members", args=["bank"]))
    assert pages.get("/").url == "/w/bank/"


def test_someone_with_no_workspace_is_told_what_to_do_and_cannot_make_one(outsider):
    client = signed_in(outsider)
    assert "ask its admin to invite outsider@example.com" in client.get("/").text
    assert client.post(reverse("workspace-create"), {"name": "Mine", "time_zone": "UTC"}).status_code == 403


def test_only_a_demo_workspace_is_labelled(pages):
    assert "Synthetic demo data" not in pages.get(MEMBERS).text
    Workspace.objects.update(is_demo=True)
    assert "Synthetic demo data" in pages.get(MEMBERS).text


def test_a_notice_shows_to_admins_until_dismissed(pages, workspace, teammate):
    notice = Notice.objects.create(workspace=workspace, topic="key", subject="The key was rejected", body="")
    assert notice.subject in pages.get(MEMBERS).text
    assert notice.subject not in signed_in(teammate).get(MEMBERS).text
    pages.post(reverse("notice-dismiss", args=[workspace.slug, notice.pk]))
    assert notice.subject not in pages.get(MEMBERS).text


@pytest.mark.parametrize(("cookie", "shown"), [("America/New_York", "07:00"), ("", "21:00"), ("../etc", "21:00")])
def test_times_are_in_the_browsers_zone_else_the_workspaces(pages, workspace, cookie, shown):
    Workspace.objects.update(time_zone="Asia/Tokyo")
    Activity.objects.create(workspace=workspace, actor="Test", action="Did", at=datetime(2020, 1, 5, 12, tzinfo=UTC))
    pages.cookies["tz"] = cookie
    assert f"Jan 5 2020, {shown}</time>" in pages.get(reverse("activity", args=[workspace.slug])).text


def test_an_htmx_request_after_sign_out_leaves_for_the_sign_in_page(client, workspace):
    response = client.get(MEMBERS, headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/w/clinic/"})
    assert response["HX-Redirect"] == "/accounts/login/?next=%2Fw%2Fclinic%2F"


def test_error_pages_explain_themselves(pages, teammate):
    assert "Page not found" in pages.get("/nowhere/").text
    assert "This needs the admin role" in signed_in(teammate).post(MEMBERS).text
    assert "This page is out of date" in Client(enforce_csrf_checks=True).post(reverse("account_login")).text
    assert "Something went wrong" in render_to_string("500.html")


def test_a_unit_price_keeps_cents_and_loses_no_digit():
    prices = [unit_price(Decimal(each)) for each in ("0.1500", "0.1", "10", "0.0125", "0")]
    assert prices == ["$0.15", "$0.10", "$10.00", "$0.0125", "$0.00"]
