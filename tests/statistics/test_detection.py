import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.statistics.detection import chance_of_seeing, rule_of_three, slices
from scoring.statistics.samples import Sample


@given(st.integers(4, 10**6))
def test_a_problem_at_the_rule_of_three_bound_is_seen_nineteen_times_in_twenty(calls):
    assert 0.95 <= chance_of_seeing(rule_of_three(calls), calls) < 1


def test_three_calls_rule_nothing_out():
    assert rule_of_three(3) is None and chance_of_seeing(0.5, 0) == 0


@pytest.mark.parametrize(("day", "night", "skewed"), [(90, 10, True), (7, 3, False), (52_000, 48_000, False)])
def test_a_skew_must_be_both_large_and_more_than_luck(day, night, skewed):
    found = slices({"day": 10**6, "night": 10**6}, {"day": Sample.of(1, count=day), "night": Sample.of(1, count=night)})
    assert [each.skewed for each in found] == [skewed, skewed]


def test_fair_samples_are_seldom_flagged():
    calls, flagged = dict.fromkeys("abcdefg", 1000), 0
    for counts in np.random.default_rng(1).multinomial(100, [1 / 7] * 7, size=2000):
        sample = {name: Sample.of(1, count=count) for name, count in zip(calls, counts, strict=True)}
        flagged += any(each.skewed for each in slices(calls, sample))
    assert flagged / 2000 <= 0.05
