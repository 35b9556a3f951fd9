from random import Random

import pytest

from scoring.accuracy.audits import draw
from scoring.accuracy.audits.actions import save_label
from tests.factories import a_call, add_calls, add_cohort, settle


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    monkeypatch.setattr(draw, "random", Random(1))


@pytest.fixture
def cohort(workspace):
    """Of 30 calls the judge fails 12. Six of those say "Hi", and are good after all."""
    cohort = add_cohort(workspace, step_review_enabled=False)
    add_calls(workspace, *(a_call(n, ["Bye", "Hi", "Hello", "Hello", "Hello"][n % 5]) for n in range(30)))
    settle()
    return cohort


@pytest.fixture
def labelled(cohort):
    while audit := draw.draw(cohort=cohort, reviewer="Test"):
        good = int(audit.result.call.external_id) % 5 != 0
        save_label(audit=audit, passed=good, criteria={"hello": "pass" if good else "fail"})
    return cohort
