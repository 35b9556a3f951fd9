from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import Stage, audit
from scoring.statistics.audit_design import Draw, Label, draws_from_failed, label_weights
from scoring.statistics.audited_rate import audited_rate, gather, labels_to_halve


def labelled(standing, good, bad, share, threshold=70):
    draw = Draw(standing < threshold, share, threshold)
    return [Label(draw, standing, True)] * good + [Label(draw, standing, False)] * bad


LABELS = labelled(0, 20, 20, 0.2) + labelled(100, 57, 3, 0.8)
CALLS = {0: 2000, 100: 8000}


def rate(labels=LABELS, calls=CALLS, threshold=70, unseen=0):
    return audited_rate(gather(labels, calls, threshold, unseen=unseen))


def test_labels_are_weighted_back_to_the_judges_verdicts():
    assert rate().estimate == pytest.approx(0.2 * 0.5 + 0.8 * 0.95)


@given(
    st.lists(st.integers(0, 30), min_size=4, max_size=4),
    st.integers(60, 10**6),
    st.integers(60, 10**6),
    st.floats(0, 1),
)
def test_the_interval_is_a_range_of_rates_around_the_estimate(counts, failed, passed, unseen):
    labels = labelled(0, *counts[:2], 0.3) + labelled(100, *counts[2:], 0.7)
    found = rate(labels, {0: failed, 100: passed}, unseen=unseen)
    if sum(counts[:2]) and sum(counts[2:]):
        assert -1e-9 <= found.low <= found.estimate <= found.high <= 1 + 1e-9
    else:
        assert found is None


def test_a_judge_that_passes_everything_can_be_audited():
    found = rate(labelled(100, 45, 5, 1), {100: 5000})
    assert found.low < found.estimate == pytest.approx(0.9) and found.high < 1


def test_labelling_every_call_gives_the_exact_rate():
    labels = labelled(0, 3, 1, 0.9) + labelled(0, 0, 4, 0.1) + labelled(100, 11, 1, 0.5)
    evidence = gather(labels, {0: 8, 100: 12}, 70, unseen=0.5)
    found = audited_rate(evidence)
    assert (found.low, found.estimate, found.high) == pytest.approx((0.7, 0.7, 0.7))
    assert labels_to_halve(evidence) is None


def test_a_label_keeps_its_weight_when_the_threshold_moves_it_to_the_other_verdict():
    labels = labelled(0, 0, 40, 0.1) + labelled(80, 20, 0, 0.9) + labelled(100, 40, 0, 0.9)
    calls = {0: 1000, 80: 3000, 100: 6000}
    assert sum(label_weights(labels, calls, 90)) == pytest.approx(10_000)
    assert rate(labels, calls, threshold=90).estimate == rate(labels, calls).estimate == pytest.approx(0.9)


def test_a_label_keeps_its_weight_when_rescoring_moves_it_to_the_other_verdict():
    cleared = [Label(Draw(True, 0.2, 70), 100, True)] * 20
    labels = cleared + labelled(0, 0, 20, 0.2) + labelled(100, 57, 3, 0.8)
    assert rate(labels, {0: 1000, 100: 9000}).estimate == pytest.approx(0.86, abs=0.001)


def test_new_calls_widen_the_interval_only_if_they_are_judged_differently():
    assert rate(calls={0: 4000, 100: 16_000}, unseen=0.5).width == pytest.approx(rate().width, abs=0.002)
    drifted = rate(calls={0: 8000, 100: 12_000}, unseen=0.5)
    assert drifted.width > 2 * rate().width and drifted.estimate < 0.4 * 0.5 + 0.6 * 0.95


def test_the_labels_asked_for_do_halve_the_interval():
    calls = {0: 200_000, 100: 800_000}
    more = labels_to_halve(gather(LABELS, calls, 70, unseen=0))
    assert 250 < more < 350
    assert rate(LABELS * 4, calls).width == pytest.approx(rate(LABELS, calls).width / 2, rel=0.06)
    assert labels_to_halve(gather(LABELS, {0: 41, 100: 70}, 70, unseen=0)) <= 11


@pytest.mark.parametrize(("failing", "share"), [(0.01, 0.4), (0.5, 0.5), (0.95, 0.6)])
def test_both_verdicts_get_their_share_of_the_draws(failing, share):
    random = Random(1)
    assert sum(draws_from_failed(failing, random) for _ in range(4000)) / 4000 == pytest.approx(share, abs=0.03)


def test_simulated_audits_cover_the_truth_and_beat_the_judge():
    found = audit([Stage(10_000, 0.08, 100)], runs=150)
    assert found.coverage >= 0.93 and found.error <= 0.02 < found.judged_error
