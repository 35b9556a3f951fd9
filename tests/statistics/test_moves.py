import pytest

from scoring.statistics.agreement import Pair
from scoring.statistics.moves import Move, gain, sign_test

RIGHT, WRONG = Pair(False, False), Pair(True, False)


@pytest.mark.parametrize(("mended", "clear"), [(0, False), (3, False), (6, True)])
def test_a_few_calls_put_right_could_be_luck(mended, clear):
    before, after = [WRONG] * 10 + [RIGHT] * 25, [RIGHT] * mended + [WRONG] * (10 - mended) + [RIGHT] * 25

    assert sign_test([Move(each) for each in map(gain, before, after)]) == clear
    assert sign_test([Move(each) for each in map(gain, after, before)]) == -clear


@pytest.mark.parametrize(("right", "outcome"), [(90, 1), (64, 0), (30, -1)])
def test_a_verdict_beats_no_verdict_only_if_it_is_seldom_wrong(right, outcome):
    assert sign_test([Move(gain(None, pair)) for pair in [RIGHT] * right + [WRONG] * (100 - right)]) == outcome


def test_many_rare_calls_fixed_do_not_outweigh_a_few_common_ones_broken():
    assert sign_test([Move(3, weight=1)] * 20 + [Move(-3, weight=30)] * 2) == 0
