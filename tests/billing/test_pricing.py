import math
from decimal import Decimal
from fractions import Fraction

from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from billing.pricing import Price, billable_length
from tests.billing.charges import charge, set_terms, statement

SECONDS = st.decimals(0, 4000, places=3)
FREE_MINUTES = st.decimals(0, 100, places=2)
PRICES = st.decimals(0, 20, places=4)


@given(st.decimals(0, 10**10, places=3) | SECONDS, FREE_MINUTES, PRICES)
@example(Decimal(2), Decimal(0), Decimal("0.15"))
def test_the_cost_is_the_exact_fraction_rounded_half_up_once(seconds, free, price):
    exact = max(0, Fraction(seconds) / 60 - Fraction(free)) * Fraction(price)
    assert Price(free, price).cost(seconds) * 100 == math.floor(exact * 100 + Fraction(1, 2))


@given(SECONDS, SECONDS, FREE_MINUTES, PRICES)
def test_more_time_never_costs_less_and_nothing_is_due_while_free_minutes_last(seconds, more, free, per_minute):
    price = Price(free, per_minute)
    assert price.cost(seconds) <= price.cost(seconds + more)
    assert price.free_minutes_left(seconds) == 0 or price.cost(seconds) == 0


def test_only_a_call_with_no_timing_is_estimated():
    assert vars(billable_length(None, words=300)) == {"seconds": 120, "estimated": True}
    assert vars(billable_length(0.0, words=300)) == {"seconds": 0, "estimated": False}


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(SECONDS, min_size=1, max_size=30), FREE_MINUTES, PRICES)
@example([Decimal(1)] * 30, Decimal(0), Decimal("0.15"))
def test_the_statement_adds_up_to_the_cent(api, workspace, lengths, free, price):
    with transaction.atomic():
        set_terms(workspace, price, free)
        charge(workspace, *lengths)
        lines, cost = statement(api), api.get("/qa/usage").json()["cost_this_month"]
        transaction.set_rollback(True)
    amounts = [Decimal(line["amount"]) for line in lines]
    assert (len(lines), sum(amounts)) == (len(lengths), Decimal(str(cost)))
    assert sum(Decimal(line["free_seconds"]) for line in lines) == min(sum(lengths), free * 60)
    for line, amount in zip(lines, amounts, strict=True):
        exact = (Decimal(line["seconds"]) - Decimal(line["free_seconds"])) * price / 60
        assert amount >= 0 and abs(amount - exact) <= Decimal("0.01")
