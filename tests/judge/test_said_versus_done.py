import pytest

from scoring.judge.verdicts import Measurement, Opinion, StepReview
from tests.judge.calls import agent, assess, call, caller, review, rubric, tool

ASKS = caller("I'd like to book a visit on Friday.")


@pytest.mark.parametrize(
    "result",
    [
        {"ok": False},
        {"success": "false"},
        {"status": "error", "message": "calendar offline"},
        {"statusCode": 500},
        {"booked": False},
        {"data": {"errors": ["taken"]}},
        '{"error": "timeout"}',
        "Error: slot unavailable",
        "That slot is already taken",
        [{"type": "text", "text": "Booking failed"}],
        False,
    ],
)
def test_a_failure_inside_an_ordinary_result_disproves_the_claim(result):
    judgement = review(ASKS, agent("You're booked for Friday.", tool("book_visit", result)))
    assert "SAID_NOT_DONE" in judgement.tags
    assert judgement.resolved is False


@pytest.mark.parametrize(
    "result",
    [None, "ok", {"ok": True, "error": None}, {"errors": []}, {"status": "confirmed", "sms": {"ok": False}}],
)
def test_a_result_that_reports_no_failure_backs_the_claim(result):
    assert review(ASKS, agent("You're booked for Friday.", tool("book_visit", result))).tags == []


@pytest.mark.parametrize(
    "claim",
    [
        "You're booked for Friday.",
        "okay youre all set for friday",
        "I've gone ahead and cancelled your plan.",
        "Your refund has been processed.",
        "Your appointment is confirmed.",
    ],
)
def test_a_claim_with_no_tool_call_is_flagged_only_where_tools_are_recorded(claim):
    (tag,) = review(ASKS, agent(claim), tools_recorded=True).steps[0].tags
    assert (tag.tag, tag.turns, tag.critical) == ("SAID_NOT_DONE", (1,), True)
    assert review(ASKS, agent(claim)).tags == review(ASKS, agent(claim), tools_recorded=False).tags == []


@pytest.mark.parametrize(
    "words",
    [
        "Once you're booked, I'll text you.",
        "Shall I get you booked for Friday?",
        "Sorry, you're not booked yet.",
        "Friday is fully booked.",
        "I'll have it cancelled by tonight.",
        "I've made a note of that.",
    ],
)
def test_a_promise_a_question_or_an_admission_is_no_claim(words):
    assert review(ASKS, agent(words, tool("book_visit", {"ok": False}))).tags == []


def test_a_retry_that_worked_backs_the_claim():
    tries = tool("book_visit", {"ok": False}), tool("book_visit", {"ok": True})
    assert review(ASKS, agent("You're booked.", *tries)).tags == []


def test_looking_up_openings_or_sending_a_text_books_nothing():
    others = tool("check_availability", ["Fri 10"]), tool("send_sms", "ok")
    assert review(ASKS, agent("I've booked you for Friday.", *others)).tags == ["SAID_NOT_DONE"]


def test_reading_out_an_existing_record_is_no_claim():
    found = tool("get_appointment", {"day": "Friday"})
    assert review(caller("When is my visit?"), agent("You're booked for Friday.", found)).tags == []


def test_the_claim_is_flagged_even_when_an_llm_overlooks_it():
    names = ["hallucination", "tool_call_accuracy"]
    step = StepReview(
        node_name="whole_call", first_turn=0, last_turn=1, score=10, overall_sentiment="neutral", summary=""
    )
    content = Opinion(
        resolved=True, summary="", steps=(step,), metrics=dict.fromkeys(names, Measurement(score=100, reason="Fine."))
    )
    transcript = call(ASKS, agent("You're booked.", tool("book_visit", {"ok": False})))
    judgement = assess(transcript, rubric(metrics=names), opinion=content)
    assert (judgement.tags, judgement.steps[0].score) == (["SAID_NOT_DONE"], 4)
    for metric in judgement.metrics:
        assert (metric.score, metric.passed, metric.turns) == (40, False, (1,))
        assert "book_visit failed" in metric.reason
        assert "Fine" not in metric.reason


@pytest.mark.parametrize(
    "known",
    [
        {"instructions": "Tell them that the visit is on Friday at 4."},
        {"instructions": "Their visit is at {{when}}.", "metadata": {"variables": {"when": "2026-03-06T16:00"}}},
    ],
)
def test_what_the_agent_was_told_is_no_false_claim(known):
    assert review(ASKS, agent("Your visit is confirmed for Friday at 4."), tools_recorded=True, **known).tags == []
    assert review(ASKS, agent("Your visit is confirmed for Monday at 9."), tools_recorded=True, **known).tags


def test_a_claim_in_other_words_is_found_after_its_tool_failed():
    assert review(ASKS, agent("It's on the calendar for Friday.", tool("book_visit", error=True))).critical_failure


def test_only_a_recorded_failure_overrules_an_llm():
    asked = rubric(metrics=["hallucination"], step_review=False)
    flawless = Opinion(resolved=True, summary="", metrics={"hallucination": Measurement(score=100, reason="Fine.")})
    unbacked = assess(call(ASKS, agent("I've booked it."), tools_recorded=True), asked, opinion=flawless)
    assert (unbacked.tags, unbacked.weighted_score, unbacked.critical_failure) == ([], 100, False)
    failed = call(ASKS, agent("I've booked it.", tool("book_visit", error=True)))
    assert assess(failed, asked, opinion=flawless).critical_failure
    assert not assess(failed, asked.model_copy(update={"critical_tags": ()}), opinion=flawless).critical_failure
