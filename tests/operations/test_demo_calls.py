from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cohorts.calls.transcript import EndKind, read_call
from cohorts.rubric import METRICS, CriterionSpec
from scoring.operations.demo.calls import synthetic_calls
from scoring.operations.demo.rubric import COHORTS

NOW = datetime(2026, 3, 18, 15, tzinfo=UTC)


@pytest.fixture(scope="module")
def calls():
    return list(synthetic_calls(now=NOW))


def agent_speech(call):
    return " ".join(turn.text for turn in call.turns if turn.role == "agent").lower()


def test_a_seed_always_gives_the_same_calls(calls):
    assert calls == list(synthetic_calls(now=NOW))
    assert calls != list(synthetic_calls(now=NOW, seed=8))


def test_every_call_is_valid_distinct_and_marked_synthetic(calls):
    assert len({call.external_id for call in calls}) == 400
    for call in calls:
        assert read_call(call.model_dump(mode="json")) == call
        assert call.metadata == {"synthetic": True}


def test_calls_fill_the_last_30_days_and_have_ended(calls):
    assert len({call.started_at.date() for call in calls}) >= 29
    for call in calls:
        assert NOW - timedelta(days=30) <= call.started_at < NOW - timedelta(seconds=call.duration_seconds)


def test_calls_keep_office_hours_in_the_given_zone():
    zone = ZoneInfo("Asia/Tokyo")
    hours = [call.started_at.astimezone(zone).hour for call in synthetic_calls(now=NOW.astimezone(zone))]
    assert sum(7 <= hour <= 18 for hour in hours) > 0.9 * len(hours)


def test_turns_run_forward_within_the_call(calls):
    for call in calls:
        starts = [turn.start for turn in call.turns]
        assert starts == sorted(starts)
        assert all(turn.start < turn.end <= call.duration_seconds for turn in call.turns)


def test_false_bookings_begin_in_the_first_version_and_end_with_the_second(calls):
    false = [call for call in calls if call.extracted.get("booked") is False and " booked" in agent_speech(call)]
    assert len(false) > 35 and {call.agent_version for call in false} == {"1"}
    assert false[0].started_at - calls[0].started_at > timedelta(days=5)
    assert len({call.instructions for call in calls}) == 2


def test_the_month_holds_the_failures_a_reviewer_looks_for(calls):
    endings = Counter(call.disconnection_kind for call in calls)
    assert all(endings[kind] for kind in (EndKind.VOICEMAIL, EndKind.TRANSFER, EndKind.TRANSFER_FAILED))
    assert any(not call.has_speech for call in calls)
    assert any(call.has_speech and call.duration_seconds < 15 for call in calls)
    assert any(call.extracted.get("booked") is False and "is booked" in agent_speech(call) for call in calls)
    assert any(agent_speech(call).count("didn't catch that") >= 3 for call in calls)
    assert any(turn.reference_text not in (None, turn.text) for call in calls for turn in call.turns)


def test_the_cohorts_use_known_rules_and_metrics():
    for cohort in COHORTS:
        assert [CriterionSpec(**criterion) for criterion in cohort["criteria"]]
        assert {metric["name"] for metric in cohort.get("metrics", [])} <= METRICS.keys()
