import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.judge.corrections import word_diff
from tests.judge.calls import agent, call, caller, measure

words = st.lists(st.sampled_from(["one", "two", "ten", "um"]), min_size=1, max_size=8).map(" ".join)


@pytest.mark.parametrize(
    "name", ["word_error_rate", "overlapping_speech", "sentiment", "transfer_success", "transfer_wait_time", "latency"]
)
def test_a_metric_does_not_apply_where_the_call_lacks_its_data(name):
    metric = measure(name, call(agent("Hello?")))
    assert (metric.score, metric.passed, metric.value) == (None, None, None)


@given(words, words)
def test_word_error_rate_is_jiwers(said, heard):
    metric = measure("word_error_rate", call(caller(heard, reference_text=said)))
    assert metric.value == pytest.approx(jiwer.wer(said, heard), abs=1e-4)
    assert 0 <= metric.score <= 100


def test_word_error_rate_counts_fillers_and_empty_references_but_no_markers_or_punctuation():
    turns = agent("[noise] Check-in, at TEN!", reference_text="check in at ten"), caller("um", reference_text="")
    metric = measure("word_error_rate", call(*turns, caller("not compared")))
    assert (metric.value, metric.score, metric.turns) == (0.25, 75, (1,))


def test_once_corrected_the_other_caller_turns_count_as_right():
    transcript = call(agent("When?"), caller("friday at ten"), caller("thanks a lot"))
    assert measure("word_error_rate", transcript, corrections={1: "friday at two"}).value == round(1 / 6, 4)


@given(words, words)
def test_a_diff_spells_out_both_texts(before, after):
    runs = word_diff(before, after)
    assert " ".join(run.text for run in runs if run.kind != "added") == before
    assert " ".join(run.text for run in runs if run.kind != "removed") == after


@pytest.mark.parametrize(("words", "count"), [("mhm", 0), ("[cough]", 0), ("okay sure", 0), ("wait, not Monday", 1)])
def test_backchannels_and_noise_are_no_overlap(words, count):
    transcript = call(
        agent("We have Monday at nine.", start=0, end=4),
        caller(words, start=1, end=2),
        caller("Tuesday", start=5, end=6),
    )
    assert measure("overlapping_speech", transcript).value == count


def test_an_agent_that_cuts_in_loses_twice_what_a_caller_costs_it():
    def score(first, second):
        return measure(
            "overlapping_speech", call(first("Some words", start=0, end=3), second("More words", start=2, end=4))
        ).score

    assert (score(caller, agent), score(agent, caller)) == (0, 50)


def test_sentiment_reads_the_callers_tone_and_not_their_errand():
    def sentiment(words):
        return measure("sentiment", call(agent("This is terrible, awful news."), caller(words)))

    assert sentiment("I lost my card and need to cancel it").score == 50
    assert sentiment("I would like to book a flu shot").score == 50
    assert sentiment("Wonderful, thank you!").score > 70
    assert sentiment("I already told you that").passed is False


def test_transfer_success_is_the_share_that_connected():
    transfers = [{"succeeded": False}, {"connected_at": 9}, {"requested_at": 3}]
    assert measure("transfer_success", call(agent("Hold on"), transfers=transfers)).score == 50
    assert measure("transfer_success", call(agent("Hold on"), disconnection_kind="transfer_failed")).score == 0


@pytest.mark.parametrize(
    ("wait", "score", "passed"), [(10, 100, True), (30, 70, True), (31, 68, False), (90, 0, False)]
)
def test_a_transfer_may_take_thirty_seconds(wait, score, passed):
    transfers = [{"requested_at": 5, "connected_at": 5 + wait}]
    metric = measure("transfer_wait_time", call(agent("Hold on"), transfers=transfers))
    assert (metric.value, metric.score, metric.passed) == (wait, score, passed)


def test_latency_prefers_the_platforms_figure_to_the_gap():
    asks = caller("Hi there", start=0, end=1)
    assert measure("latency", call(asks, agent("Hello", start=3, end=4))).value == 2
    assert measure("latency", call(asks, agent("Hello", start=3, end=4, latency_seconds=0.5))).value == 0.5


def test_a_slow_tail_fails_latency_though_the_median_is_quick():
    metric = measure("latency", call(*(agent("Yes", latency_seconds=seconds) for seconds in (0.5, 0.5, 0.5, 6))))
    assert (metric.value, metric.passed, metric.turns) == (0.5, False, (3,))
    assert "p95 5.17 s" in metric.reason
