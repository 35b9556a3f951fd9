import pytest

from scoring.insights.releases.versions import WorseRelease, worse_releases
from scoring.results.rollups import fold_some
from tests.factories import add_calls, add_cohort, settle
from tests.insights.releases.releases import release


@pytest.fixture
def regressed(workspace):
    cohort = add_cohort(workspace, step_review_enabled=False)
    add_calls(workspace, *release("9", 30, 0), *release("10", 30, 8, day=1))
    settle()
    return cohort


def test_a_regression_is_named_in_one_sentence_from_the_rollups(regressed, django_assert_num_queries):
    summary = "desk got worse: the pass rate is 20.0% for version 10, against 100.0% for version 9."
    summary += " Clearly worse: the average score and “hello”."
    assert worse_releases(regressed) == [WorseRelease("desk", "9", "10", summary)]
    while fold_some():
        pass
    with django_assert_num_queries(5):
        assert [each.summary for each in worse_releases(regressed)] == [summary]


def test_a_trial_call_does_not_end_a_regression_but_a_fix_does(workspace, regressed):
    add_calls(workspace, *release("11", 2, 0, day=2))
    settle()
    assert [each.candidate for each in worse_releases(regressed)] == ["10"]
    add_calls(workspace, *release("11", 30, 0, day=3))
    settle()
    assert worse_releases(regressed) == []


def test_a_rollback_ends_a_regression(workspace, regressed):
    add_calls(workspace, *release("9", 1, 0, day=5))
    settle()
    assert worse_releases(regressed) == []
