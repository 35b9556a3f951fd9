import pytest

from benchmarks import simulation
from scoring.statistics.releases import release_differences, release_verdict
from scoring.statistics.samples import Sample


def pair(before, after, calls=40):
    return Sample.of_share(round(before * calls), calls), Sample.of_share(round(after * calls), calls)


SAME, UP, DOWN, FEW = pair(0.8, 0.8), pair(0.1, 1), pair(1, 0.1), pair(1, 0, calls=5)


@pytest.mark.parametrize(
    ("pairs", "verdict"),
    [
        ([SAME, SAME, FEW], "no_clear_difference"),
        ([FEW, SAME], "not_enough_data"),
        ([FEW, DOWN], "worse"),
        ([SAME, UP], "better"),
        ([SAME, UP, DOWN], "mixed"),
        ([UP, DOWN], "mixed"),
        ([DOWN, UP], "worse"),
        ([SAME, pair(1, 0.2, calls=30), *[SAME] * 200], "worse"),
    ],
)
def test_the_verdict_speaks_for_every_measure(pairs, verdict):
    passes, *others = release_differences(pairs)
    assert release_verdict(passes, others) == verdict


def test_many_measures_share_one_error_rate():
    assert simulation.false_verdicts_on_everything(100, sampled=True, up_to=400) <= 0.05
