from datetime import timedelta
from decimal import Decimal

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from billing.models import Plan
from qaproject.workspaces.new_workspace import create_workspace
from scoring.notifications.alerts.models import Alert, Incident
from scoring.results.rollups import fold_some
from scoring.results.themes.models import Theme
from tests.factories import a_call, add_calls, add_cohort, settle


def busy(workspace):
    """Three recent calls, of which two say hello, and an old one that does not. One cohort passes them all."""
    cohort = add_cohort(workspace)
    add_cohort(workspace, "Lenient", pass_threshold=0)
    old = (timezone.now() - timedelta(days=40)).isoformat()
    add_calls(workspace, a_call(1), a_call(2), a_call(3, "Yes?"), a_call(4, "Yes?", started_at=old))
    Plan.objects.create(workspace=workspace, free_minutes=0, price_per_minute=Decimal("0.25"), spend_limit=50)
    settle()
    for state in ("open", "regressed", "fixed"):
        Theme.objects.create(workspace=workspace, cohort=cohort, calls=3, status=state)
    alert = Alert.objects.create(workspace=workspace, cohort=cohort, name="Worse", metric="worse_release")
    for release in "ab":
        Incident.objects.create(workspace=workspace, alert=alert, key=release, opened_at=timezone.now())


def test_each_of_the_users_workspaces_has_its_figures(pages, owner, workspace, other_workspace):
    busy(workspace)
    fold_some()
    busy(other_workspace)
    create_workspace(name="bank", admin=owner)
    page = pages.get("/workspaces/")
    bank, clinic = page.context["summaries"]
    assert (bank.calls, bank.pass_rate, bank.firing_alerts, bank.spend) == (0, None, 0, 0)
    assert (clinic.calls, clinic.pass_rate, clinic.firing_alerts, clinic.spend) == (6, 83.3, 1, 2)
    assert (bank.open_themes, clinic.open_themes) == (0, 2)
    assert "Airline" not in page.text and "of $50.00" in page.text
    ever = pages.get("/workspaces/?days=all").context["summaries"][1]
    assert (ever.calls, ever.pass_rate) == (8, 75)


def test_the_queries_do_not_grow_with_the_workspaces(pages, owner, workspace):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert pages.get("/workspaces/").status_code == 200
        return len(made)

    busy(workspace)
    for_one = queries()
    for number in range(4):
        busy(create_workspace(name=f"Client {number}", admin=owner))
    assert queries() == for_one
