from decimal import Decimal

from billing.models import MonthlyUsage, UsageEntry
from billing.tasks import roll_up_months
from tests.billing.charges import charge, set_terms, statement


def months(api):
    return [(each["month"], each["closed"], each["cost"]) for each in api.get("/qa/usage/months").json()["results"]]


def test_a_rollup_is_recomputed_from_the_ledger(api, workspace):
    charge(workspace, 60, 120)
    MonthlyUsage.objects.update(seconds=5, results=9)
    roll_up_months()
    roll_up_months()
    assert MonthlyUsage.objects.values_list("seconds", "results").get() == (180, 2)


def test_each_month_has_its_own_allowance_and_ends_at_utc_midnight(api, workspace, clock):
    workspace.time_zone = "Asia/Tokyo"
    workspace.save()
    set_terms(workspace, 1, free=1)
    clock(3, 31, 23, 59, 59)
    charge(workspace, 180)
    clock(4, 1)
    charge(workspace, 120)
    roll_up_months()
    assert months(api) == [("2031-04-01", False, 1), ("2031-03-01", False, 2)]


def test_missed_months_are_caught_up_at_the_price_that_applied(api, workspace, clock):
    set_terms(workspace, 1)
    charge(workspace, 600)
    clock(6, 5)
    set_terms(workspace, 2)
    roll_up_months()
    assert months(api) == [
        ("2031-06-01", False, 0),
        ("2031-05-01", True, 0),
        ("2031-04-01", True, 0),
        ("2031-03-01", True, 10),
    ]


def test_a_closed_month_never_changes(api, settings, workspace, clock):
    charge(workspace, 7200)
    clock(4, 1, 2)
    roll_up_months()
    closed = api.get("/qa/usage/months/2031-03").json(), statement(api)
    assert (closed[0]["closed"], closed[0]["cost"]) == (True, 3)

    settings.PRICE_PER_MINUTE, settings.FREE_MINUTES = Decimal(9), Decimal(0)
    roll_up_months()
    clock(3, 31)  # A machine whose clock is behind.
    set_terms(workspace, 5)
    charge(workspace, 60)
    clock(4, 2)
    roll_up_months()
    assert (api.get("/qa/usage/months/2031-03").json(), statement(api)) == closed
    assert UsageEntry.objects.count() == 2
    assert api.get("/qa/usage").json()["cost_this_month"] == 5


def test_an_operators_terms_cover_the_whole_open_month_of_one_workspace(api, workspace, other_workspace):
    charge(workspace, 600), charge(other_workspace, 600)
    set_terms(workspace, "0.5", free=2)
    assert api.get("/qa/usage").json()["cost_this_month"] == 4
    assert api.get("/qa/metrics").json()["pricing"] == {"free_minutes": 2, "price_per_minute": 0.5}
    assert other_workspace.monthlyusage_set.get().price.cost(Decimal(600)) == 0
