from decimal import Decimal
from random import Random

import pytest

from billing.invoices.models import Invoice
from billing.tasks import roll_up_months
from qaproject.workspaces.models import User, Workspace
from scoring.operations.workspaces.deletion import delete_workspace, purge_some
from tests.billing.charges import charge, set_terms, statement
from tests.clients import signed_in
from tests.parallel import in_parallel

PAGE, DETAILS = "/w/clinic/usage/2031-03/invoice", "/w/clinic/usage/details/"
SELLER = {"name": "Review Co", "address": "1 Quay St", "prefix": "RC-", "days_to_pay": 14, "terms": "By transfer."}


@pytest.fixture(autouse=True)
def lasting_sessions(settings):
    settings.SESSION_COOKIE_AGE = 10**9


@pytest.fixture
def operator(db):
    return signed_in(User.objects.create_superuser("operator@example.com"))


def test_an_invoice_agrees_with_its_statement_to_the_cent(api, pages, workspace, clock):
    random = Random(7)
    for month in range(3, 9):
        clock(month, 10)
        set_terms(workspace, f"{random.uniform(0.01, 2):.4f}", free=f"{random.uniform(0, 30):.2f}")
        charge(workspace, *(f"{random.uniform(1, 400):.3f}" for _ in range(25)))
    clock(9, 2)
    roll_up_months()
    for month in range(3, 9):
        name = f"2031-{month:02}"
        total = sum(Decimal(line["amount"]) for line in statement(api, name))
        invoice = api.get(f"/qa/usage/months/{name}/invoice").json()
        assert total > 0 and (invoice["total"], invoice["number"]) == (float(total), f"INV-{month - 2:06}")
        assert f"${total:,}" in pages.get(f"/w/clinic/usage/{name}/invoice").text


def test_an_open_month_has_none_and_a_closed_one_shows_its_arithmetic(api, pages, workspace, clock):
    charge(workspace, "7830.5")
    roll_up_months()
    assert api.get("/qa/usage/months/2031-03/invoice").status_code == 400
    assert "no invoice yet" in pages.get(PAGE, follow=True).text
    clock(4, 1, 2)
    roll_up_months()
    roll_up_months()
    text = pages.get(PAGE).text
    assert all(part in text for part in ("130 min 30.5 s", "100 min", "30 min 30.5 s", "$0.15", "$4.58"))
    assert Invoice.objects.count() == 1 and "INV-000001" in pages.get("/w/clinic/usage/").text


def test_details_are_taken_once_and_changed_only_by_the_operators_correction(pages, operator, workspace, clock):
    charge(workspace, 7200)
    clock(4, 2)
    roll_up_months()
    assert "name and address are missing" in pages.get(PAGE).text
    assert "at most 6 lines" in pages.post(DETAILS, {"name": "A", "address": "x\n" * 7}).text
    pages.post(DETAILS, {"name": "Clinic <Ltd>", "address": "2 Old Rd", "tax_id": "GB1", "reference": "PO-7"})
    operator.post("/operator/invoices/seller/add/", SELLER)
    pages.post(DETAILS, {"name": "Clinic Group", "address": "3 New Rd"})
    text = pages.get(PAGE).text
    assert all(part in text for part in ("Clinic &lt;Ltd&gt;", "2 Old Rd", "GB1", "PO-7", "Review Co", "By transfer."))
    assert "missing" not in text and "INV-000001" in text

    clock(5, 2)
    roll_up_months()
    april = Invoice.objects.get(serial=2)
    assert (april.number, april.buyer["address"], str(april.due_on)) == ("RC-000002", "3 New Rd", "2031-05-16")
    operator.post("/operator/invoices/invoice/", {"action": "take_present_details", "_selected_action": 1})
    assert "3 New Rd" in pages.get(PAGE).text


def test_a_deleted_workspace_is_invoiced_so_far_and_the_operator_keeps_that(operator, owner, workspace, clock):
    set_terms(workspace, 1)
    charge(workspace, 60)
    clock(4, 1, 0, 30)
    charge(workspace, 120)
    delete_workspace(workspace=workspace, actor=owner)
    while purge_some():
        pass
    assert not Workspace.with_deleted.exists()
    kept = Invoice.objects.order_by("serial")
    assert [(str(each.last_day), each.total) for each in kept] == [("2031-03-31", 1), ("2031-04-01", 2)]
    assert "Clinic" in operator.get("/operator/invoices/invoice/2/change/").text
    assert operator.post("/operator/invoices/invoice/2/delete/", {"post": "yes"}).status_code == 403


@pytest.mark.django_db(transaction=True)
def test_workers_that_run_at_once_leave_no_gap_and_no_double(workspace, other_workspace, clock):
    charge(workspace, 60), charge(other_workspace, 60)
    clock(6, 2)
    in_parallel(*[roll_up_months] * 3)
    assert sorted(Invoice.objects.values_list("serial", flat=True)) == [1, 2, 3, 4, 5, 6]


def test_the_demo_takes_no_number(api, owner, workspace, clock):
    workspace.is_demo = True
    workspace.save()
    charge(workspace, 7200)
    clock(4, 2)
    roll_up_months()
    assert "never invoiced" in api.get("/qa/usage/months/2031-03/invoice").text
    delete_workspace(workspace=workspace, actor=owner)
    assert not Invoice.objects.exists()
