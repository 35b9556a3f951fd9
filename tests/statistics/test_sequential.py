import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import simulation
from scoring.statistics.samples import Sample
from scoring.statistics.sequential import WORTH_FINDING, Verdict, calls_to_narrow, difference

sides = st.integers(30, 100_000).flatmap(lambda n: st.integers(0, n).map(lambda hits: Sample.of_share(hits, n)))


@given(sides, sides)
def test_swapping_the_sides_mirrors_the_interval(old, new):
    forth, back = difference(old, new).interval, difference(new, old).interval
    assert -1 <= forth.low <= forth.estimate <= forth.high <= 1
    assert (forth.low, forth.high) == pytest.approx((-back.high, -back.low))


@given(sides, sides)
def test_a_verdict_is_given_exactly_when_the_interval_leaves_out_zero(old, new):
    found = difference(old, new)
    assert (found.verdict == Verdict.BETTER, found.verdict == Verdict.WORSE) == (
        found.interval.low > 0,
        found.interval.high < 0,
    )


@given(sides, sides, st.integers(2, 200))
def test_many_comparisons_never_narrow_an_interval(old, new, comparisons):
    assert difference(old, new, comparisons=comparisons).interval.width >= difference(old, new).interval.width


def test_a_change_that_is_clear_alone_is_not_clear_as_one_of_fifty():
    old, new = Sample.of_share(270, 300), Sample.of_share(240, 300)
    assert difference(old, new).verdict == Verdict.WORSE
    assert difference(old, new, comparisons=50).verdict == Verdict.NO_CLEAR_DIFFERENCE


@pytest.mark.parametrize(("calls", "verdict"), [(0, "not_enough_data"), (29, "not_enough_data"), (30, "worse")])
def test_a_verdict_needs_thirty_calls_a_side(calls, verdict):
    assert difference(Sample.of_share(500, 500), Sample.of_share(0, calls)).verdict == verdict


def test_a_short_side_with_no_failure_is_not_taken_as_certain():
    assert difference(Sample.of_share(9000, 10_000), Sample.of_share(30, 30)).verdict == Verdict.NO_CLEAR_DIFFERENCE


def test_uneven_weights_count_as_fewer_calls():
    uneven = Sample.of(1, count=100) + Sample.of(0, count=5, weight=20)
    assert (uneven.count, uneven.mean, uneven.effective_size) == (105, 0.5, pytest.approx(200**2 / 2100))
    baseline = Sample.of_share(800, 1000)
    assert (
        difference(baseline, uneven).interval.width > 2 * difference(baseline, Sample.of_share(52, 104)).interval.width
    )


@given(st.integers(3, 3000), st.integers(3, 3000), st.integers(1, 9))
def test_the_calls_asked_for_do_narrow_the_margin(old, new, tenths):
    def side(calls):
        return Sample.of(1, count=calls * tenths / 10) + Sample.of(0, count=calls * (10 - tenths) / 10)

    more = calls_to_narrow(side(10 * old), side(10 * new))
    margin = difference(side(10 * old + more[0]), side(10 * new + more[1])).interval.width / 2
    assert margin <= WORTH_FINDING * 1.01
    assert more == (0, 0) or margin > WORTH_FINDING * 0.85


def test_repeated_looks_seldom_tell_identical_versions_apart_and_still_find_a_regression():
    assert simulation.false_verdicts(0.1, runs=150) <= 0.05
    assert simulation.power(0.1, 0.2, 500, runs=300) >= 0.85
