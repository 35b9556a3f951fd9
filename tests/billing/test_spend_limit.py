from decimal import Decimal
from functools import partial

import pytest

from billing.models import Plan, UsageEntry
from billing.tasks import roll_up_months
from qaproject.workspaces.models import User
from qaproject.workspaces.tasks import mail_notices
from scoring.models import Result, Skip
from scoring.pipeline.claims import claim
from scoring.pipeline.completion import finish
from scoring.pipeline.run_now import start_run
from scoring.pipeline.work import conclude
from tests.billing.charges import charge, set_terms
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, backfill, settle
from tests.html import hidden_fields
from tests.parallel import in_parallel


@pytest.fixture(autouse=True)
def five_minutes_allowed(api, workspace, clock):
    set_terms(workspace, 1)
    api.patch("/qa/usage", {"spend_limit": 5})


def test_calls_beyond_the_limit_are_skipped_and_can_be_scored_later(api, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, *map(a_call, range(8)))
    settle()
    counts = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()["counts"]
    assert (counts["scored"], counts["skipped"]) == (5, {"spend_limit": 3})
    api.patch("/qa/usage", {"spend_limit": None})
    start_run(cohort)
    settle()
    assert (Result.objects.scored().count(), api.get("/qa/usage").json()["cost_this_month"]) == (8, 8)


@pytest.mark.django_db(transaction=True)
def test_workers_that_finish_together_cannot_overshoot(workspace):
    add_cohort(workspace)
    add_calls(workspace, *map(a_call, range(12)))
    backfill()
    # A limit that is set while they work is one that their claims could not count with.
    limit = Plan.of(workspace).spend_limit
    Plan.objects.update(spend_limit=None)
    claimed = claim(12)
    Plan.objects.update(spend_limit=limit)
    for work in claimed:
        conclude(work)
    in_parallel(*(partial(finish, claimed[first::4]) for first in range(4)))
    assert UsageEntry.objects.count() == Result.objects.scored().count() == 5
    assert (Skip.objects.filter(reason="spend_limit").count(), workspace.monthlyusage_set.get().seconds) == (7, 300)


def test_admins_are_told_once_at_80_and_once_at_100_percent(pages, workspace, teammate, mailoutbox):
    told = []
    for seconds in (230, 10, 30, 30, 30):
        charge(workspace, seconds)
        mail_notices()
        told.append(len(mailoutbox))
    assert told == [0, 1, 1, 2, 2]
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [
        (["owner@example.com"], f"[Clinic] The $5.00 spend limit for March is {state}")
        for state in ("80% used", "reached")
    ]
    page = pages.get("/w/clinic/usage/").text
    assert "is reached" in page and "80% used" not in page


def test_a_short_call_that_still_fits_brings_no_lesser_warning(workspace):
    assert (charge(workspace, 200, 200), charge(workspace, 50)) == (1, 0)
    assert workspace.notice_set.get().subject.endswith("is reached")


def test_a_new_limit_or_month_starts_afresh(api, workspace, clock):
    charge(workspace, 300)
    api.patch("/qa/usage", {"spend_limit": 6})
    assert workspace.notice_set.get().subject == "The $6.00 spend limit for March is 80% used"
    clock(4, 1)
    roll_up_months()
    assert (charge(workspace, 60), workspace.notice_set.count()) == (0, 0)


def test_more_free_minutes_clear_the_notice_and_the_next_stop_is_told(workspace, mailoutbox):
    assert charge(workspace, 300, 60) == 1
    mail_notices()
    operator = signed_in(User.objects.create_superuser("operator@example.com"))
    url = f"/operator/workspaces/workspace/{workspace.pk}/change/"
    terms = {"name": "Clinic", "plan-0-price_per_minute": 1, "plan-0-free_minutes": 10}
    operator.post(url, hidden_fields(operator.get(url)) | terms)
    assert not workspace.notice_set.exists()
    assert charge(workspace, 1200) == 1
    mail_notices()
    assert [mail.subject.endswith("is reached") for mail in mailoutbox] == [True, True]


def test_a_new_allowance_for_the_whole_service_clears_the_notice(workspace, settings):
    Plan.objects.update(free_minutes=None)
    settings.FREE_MINUTES = Decimal(0)
    assert charge(workspace, 300, 60) == 1
    settings.FREE_MINUTES = Decimal(100)
    roll_up_months()
    assert not workspace.notice_set.exists()


def test_a_limit_of_zero_allows_the_free_minutes(api, workspace):
    set_terms(workspace, 1, free=2)
    api.patch("/qa/usage", {"spend_limit": 0})
    assert charge(workspace, 60, 60, Decimal("0.001")) == 1


def test_a_limit_that_is_no_amount_is_refused(api):
    for limit in (-1, "much", 0.001, 1e30):
        assert list(api.patch("/qa/usage", {"spend_limit": limit}).json()) == ["spend_limit"]
