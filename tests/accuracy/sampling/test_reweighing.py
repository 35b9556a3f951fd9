from datetime import timedelta

import pytest
from django.utils import timezone

from scoring.accuracy.tasks import reweigh_samples
from scoring.models import Result
from tests.factories import a_call, add_calls, add_cohort, change_cohort, settle

QUIET_WEEK, BUSY_WEEK = "2026-03-03T10:00:00Z", "2026-03-10T10:00:00Z"


def figures(api, cohort):
    settle()
    reweigh_samples()
    overview = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()
    return overview["calls_analyzed"], overview["pass_rate"]


@pytest.fixture
def capped(workspace):
    """Ten calls pass in one week, and thirty fail in the next."""
    cohort = add_cohort(workspace, weekly_max=10)
    add_calls(workspace, *(a_call(index, started_at=QUIET_WEEK) for index in range(10)))
    add_calls(workspace, *(a_call(index, "Yes?", started_at=BUSY_WEEK) for index in range(10, 40)))
    return cohort


def test_a_week_that_was_cut_short_weighs_as_all_its_calls(api, capped):
    assert figures(api, capped) == (20, 25)


def test_checking_the_calls_again_keeps_the_weights(api, capped):
    figures(api, capped)
    assert figures(api, change_cohort(capped, min_duration_seconds=1)) == (20, 25)


def test_lifting_the_maximum_gives_every_call_its_own_weight_back(api, capped):
    figures(api, capped)
    assert figures(api, change_cohort(capped, weekly_max=None)) == (40, 25)
    assert list(Result.objects.values_list("chance", flat=True)) == pytest.approx([1] * 40)


def test_a_capped_release_is_not_outweighed_by_the_sample_before_it(api, workspace):
    cohort = add_cohort(workspace, sample_rate=20, sample_key="seeded", weekly_max=60, boost_new_versions=True)
    release = timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=1)
    before = {"agent_version": "1", "started_at": (release - timedelta(minutes=30)).isoformat()}
    after = {"agent_version": "2", "started_at": release.isoformat()}
    add_calls(workspace, *(a_call(index, **before) for index in range(200)))
    add_calls(workspace, *(a_call(index, "Yes?", **after) for index in range(200, 400)))
    assert figures(api, cohort)[1] == pytest.approx(50, abs=8)
