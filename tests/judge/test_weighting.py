import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from scoring.judge.figures import numbers
from scoring.judge.verdicts import CriterionVerdict, Judgement, MetricResult
from scoring.judge.weighting import scored, share_passed, weighted_score
from tests.judge.calls import agent, assess, call, caller, rubric


def criterion(verdict, weight=1):
    return CriterionVerdict(name="C", verdict=verdict, reason="", weight=weight)


def metric(score, weight=1):
    return MetricResult(name="M", score=score, passed=None, value=None, reason="", weight=weight, threshold=70)


weights = st.floats(0.01, 1000)
criteria = st.lists(st.builds(criterion, st.sampled_from(["pass", "fail"]), weights), min_size=1, max_size=6)
metrics = st.lists(st.builds(metric, st.integers(0, 100), weights), max_size=4)


def test_the_score_counts_criteria_and_the_weighted_score_adds_metrics():
    verdicts = [criterion("pass", 3), criterion("fail"), criterion("not_applicable", 9)]
    assert share_passed(verdicts) == 50
    assert weighted_score(verdicts, [metric(50, 4), metric(None)]) == 62.5


def test_with_nothing_applicable_or_weighted_there_is_no_score():
    assert share_passed([criterion("not_applicable")]) is None
    assert weighted_score([criterion("pass", 0)], [metric(None)]) is None


@given(criteria, metrics, weights)
def test_what_does_not_apply_changes_nothing(verdicts, measured, weight):
    padded = weighted_score([*verdicts, criterion("not_applicable", weight)], [*measured, metric(None, weight)])
    assert padded == weighted_score(verdicts, measured)


@given(criteria, metrics)
def test_passing_a_criterion_never_lowers_the_score(verdicts, measured):
    better = [criterion("pass", verdicts[0].weight), *verdicts[1:]]
    assert 0 <= weighted_score(verdicts, measured) <= weighted_score(better, measured) <= 100


@given(criteria, st.floats(0.1, 100))
def test_only_the_ratio_of_weights_matters(verdicts, factor):
    scaled = [criterion(each.verdict, each.weight * factor) for each in verdicts]
    assert weighted_score(scaled, []) == pytest.approx(weighted_score(verdicts, []), abs=0.11)


@pytest.mark.parametrize(("wording", "failed"), [('"bye"', True), ('"hello"', False), ('If "x", says "y"', False)])
def test_only_a_failed_critical_criterion_is_a_critical_failure(wording, failed):
    critical = Rubric(criteria=(CriterionSpec(name="C", description=wording, critical=True),))
    assert assess(call(agent("Hello")), critical).critical_failure is failed


@given(st.integers(0, 10**9))
def test_a_number_reads_the_same_with_or_without_separators(number):
    assert numbers(f"it is {number:,} now") == numbers(f"${number}") == {number}


@pytest.mark.parametrize(
    ("words", "value"), [("forty-two", 42), ("two thousand and five", 2005), ("three fifteen", 315)]
)
def test_spelled_numbers_are_read(words, value):
    assert numbers(words) == {value}


data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["error", "{", '{"ok": false}', "AB123"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["ok", "status", "data"]), inner),
    max_leaves=4,
)
times = st.none() | st.floats(0, 100)
turns = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["agent", "caller", "other"]),
        "text": st.text(max_size=20) | st.sampled_from(["You're booked.", "It is $5 within 2 days?", "useless"]),
        "start": times,
        "end": times,
        "node": st.sampled_from([None, "A", "B"]),
        "knowledge": st.lists(st.text(max_size=10), max_size=1),
        "tool_calls": st.lists(
            st.fixed_dictionaries({"name": st.sampled_from(["", "book", "get"]), "arguments": data, "result": data}),
            max_size=2,
        ),
    }
)


@given(st.lists(turns, max_size=5))
def test_any_call_gets_scores_in_range_and_real_turns(given_turns):
    judgement = assess(call(*given_turns), rubric("Books a visit", "Gives the price", metrics=METRICS))
    assert all(each.score is None or 0 <= each.score <= 100 for each in judgement.metrics)
    cited = {turn for each in (*judgement.metrics, *judgement.criteria) for turn in each.turns}
    assert cited <= set(range(len(given_turns)))


@pytest.mark.parametrize(("weight", "critical", "score"), [(1, False, 100), (1.5, False, None), (0.1, True, None)])
def test_too_much_that_is_unsure_leaves_no_verdict(weight, critical, score):
    known = CriterionVerdict(name="a", verdict="pass", reason="")
    unsure = CriterionVerdict(name="b", verdict="unsure", reason="", weight=weight, critical=critical)
    assert scored(Judgement(resolved=None, summary="", criteria=(known, unsure))).weighted_score == score


def test_a_critical_metric_fails_the_call():
    asked = Rubric(metrics=(MetricSpec(name="latency", threshold=70, critical=True),))
    assert assess(call(caller("Hi"), agent("Hello", latency_seconds=4)), asked).critical_failure
    assert not assess(call(caller("Hi"), agent("Hello")), asked).critical_failure


def test_a_correction_shows_its_error_rate_and_lifts_no_score():
    asked = rubric({"type": "says", "phrases": ["recorded"]}, metrics=["word_error_rate"])
    heard = call(agent("Hello"), caller("I would like to come on the first of May"))
    corrected = assess(heard, asked, corrections={1: "I would like to come on the third of May"})
    assert corrected.weighted_score == assess(heard, asked).weighted_score == 0
    assert corrected.metrics[0].reason.startswith("10.0% of words were misheard")
