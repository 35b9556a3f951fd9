import pytest

from scoring.statistics.samples import Sample
from scoring.statistics.shifts import Rate, step_between, steps_along


def stretch(hits, calls, *, checked=None, judging="same"):
    return {judging: Rate(Sample.of_share(hits, calls), Sample.of_share(hits, calls if checked is None else checked))}


def steps(*stretches):
    return [(place, step.fell) for place, step in steps_along(stretches)]


def test_a_fault_comes_goes_and_returns_with_the_versions():
    assert steps(*(stretch(hits, 200) for hits in (0, 40, 44, 1, 0, 38))) == [(1, False), (3, True), (5, False)]


def test_versions_too_short_for_a_verdict_are_taken_together():
    assert steps(stretch(60, 200), stretch(0, 15)) == []
    assert steps(stretch(60, 200), *[stretch(0, 15)] * 5) == [(1, True)]


@pytest.mark.parametrize(
    "after",
    [stretch(0, 1), {}, stretch(1000, 5000), stretch(0, 5000, checked=3), stretch(0, 5000, judging="another judge")],
    ids=["one call", "silence", "only halved", "out of sight", "judged otherwise"],
)
def test_what_proves_no_fix(after):
    assert step_between(stretch(2000, 5000), after) is None


def test_one_failing_call_reopens_nothing():
    assert steps(stretch(40, 200), stretch(0, 200), stretch(1, 1)) == [(1, True)]
