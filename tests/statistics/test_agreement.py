import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.statistics.agreement import CELLS, Pair, agreement


def pairs(*counts):
    """Caught, false alarms, misses and cleared."""
    return [Pair(*cell) for cell, count in zip(CELLS, counts, strict=True) for _ in range(count)]


@given(st.lists(st.integers(1, 30), min_size=4, max_size=4))
def test_kappa_is_agreement_beyond_chance(counts):
    caught, false_alarms, misses, cleared = (count / sum(counts) for count in counts)
    judge, reviewer = caught + false_alarms, caught + misses
    chance = judge * reviewer + (1 - judge) * (1 - reviewer)
    found = agreement(pairs(*counts))
    assert found.kappa == pytest.approx((caught + cleared - chance) / (1 - chance), abs=1e-9)
    assert (found.false_alarms, found.misses) == (counts[1], counts[2])


def test_a_weight_counts_as_that_many_calls_but_as_one_label():
    weighted = agreement([*pairs(5, 5, 0, 0), Pair(False, True, 4), Pair(False, False, 30)])
    assert weighted.kappa == pytest.approx(agreement(pairs(5, 5, 4, 30)).kappa)
    assert (weighted.labels, weighted.misses) == (12, 1)


@pytest.mark.parametrize(
    ("counts", "trust"),
    [
        ((8, 0, 0, 12), "trusted"),
        ((30, 3, 2, 65), "trusted"),
        ((5, 15, 5, 25), "unreliable"),
        ((0, 0, 10, 30), "unreliable"),
        ((8, 0, 0, 11), "too_few_labels"),
        ((4, 0, 0, 96), "too_few_labels"),
        ((4, 2, 1, 15), "too_few_labels"),
        ((0, 0, 0, 0), "too_few_labels"),
    ],
)
def test_a_status_needs_labels_enough_to_support_it(counts, trust):
    assert agreement(pairs(*counts)).trust == trust


def test_kappa_is_undefined_while_nothing_varies():
    assert agreement(pairs(0, 0, 0, 50)).kappa is agreement(pairs(50, 0, 0, 0)).kappa is None
