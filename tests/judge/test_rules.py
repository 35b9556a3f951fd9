import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.calls.transcript import ToolCall
from scoring.judge.figures import UNITS
from scoring.judge.llm.schema import needs_llm
from scoring.judge.tools import ToolUse
from tests.judge.calls import agent, call, caller, decide, rubric, tool


def says(*phrases, kind="says"):
    return {"type": kind, "phrases": phrases}


@pytest.mark.parametrize(
    ("spoken", "verdict"),
    [("This CALL, is recorded.", "pass"), ("this call is recordedly fine", "fail"), ("Hello", "fail")],
)
def test_says_matches_whole_words_in_any_case_and_punctuation(spoken, verdict):
    assert decide(says("call is recorded"), call(agent(spoken))).verdict == verdict


def test_says_needs_every_phrase_and_only_the_agent_counts():
    decision = decide(says("hello", "refund"), call(agent("Hello"), caller("refund")))
    assert (decision.verdict, decision.reason) == ("fail", "The agent never said “refund”.")


def test_a_phrase_may_span_turns_unless_the_caller_speaks_between():
    first, second = agent("This call"), agent("is recorded")
    assert decide(says("call is recorded"), call(first, caller("mhm"), second)).verdict == "pass"
    assert decide(says("call is recorded"), call(first, caller("what about it"), second)).verdict == "fail"


def test_a_near_miss_fails_and_shows_what_was_heard():
    decision = decide(says("Maple Grove Dental"), call(caller("hi"), agent("welcome to maple grow dental")))
    assert (decision.verdict, decision.near_miss, decision.turns) == ("fail", True, (1,))
    assert "maple grow dental" in decision.reason


def test_never_says_fails_on_any_phrase_and_notes_a_near_miss():
    rule = says("guaranteed return", "no risk", kind="never_says")
    assert decide(rule, call(agent("There is no risk."))).verdict == "fail"
    near = decide(rule, call(agent("a guarantee return")))
    assert (near.verdict, near.near_miss) == ("pass", True)


@pytest.mark.parametrize(
    ("tools", "called", "succeeded"),
    [
        ([], "unsure", "unsure"),
        ([tool("book")], "pass", "unsure"),
        ([tool("Book", {"ok": True})], "pass", "pass"),
        ([tool("book", {"ok": False})], "pass", "fail"),
        ([tool("book", error=True), tool("book", "done")], "pass", "pass"),
        ([tool("book", "done"), tool("book", error=True)], "pass", "fail"),
        ([tool("book", executed=False)], "fail", "fail"),
        ([tool("book_later", "done")], "fail", "fail"),
    ],
)
def test_tool_rules_go_by_the_last_call_that_ran(tools, called, succeeded):
    transcript = call(agent("", *tools))
    assert decide({"type": "tool_called", "tool": "book"}, transcript).verdict == called
    assert decide({"type": "tool_succeeded", "tool": "book"}, transcript).verdict == succeeded


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [({"paid": 60}, "pass"), ({"paid": "20"}, "fail"), ({}, "not_applicable"), ({"paid": "soon"}, "not_applicable")],
)
def test_a_fact_that_is_missing_or_not_comparable_is_no_grade(facts, verdict):
    rule = {"type": "extracted", "field": "paid", "operator": "ge", "value": 50}
    assert decide(rule, call(agent("Hi"), extracted=facts)).verdict == verdict


def test_rules_and_computed_metrics_alone_need_no_llm():
    assert not needs_llm(rubric(says("hi"), metrics=["latency"], step_review=False))
    assert needs_llm(rubric(says("hi"), metrics=["naturalness"], step_review=False))


def test_a_tool_that_was_not_called_fails_where_tools_are_recorded():
    assert decide({"type": "tool_called", "tool": "book"}, call(agent("Hi"), tools_recorded=True)).verdict == "fail"


@pytest.mark.parametrize(
    ("name", "result", "outcome"),
    [
        ("book", {"id": 7}, "succeeded"),
        ("book", "Booked for Friday", "succeeded"),
        ("book", {"status": "confirmed", "message": "Request received and booked"}, "succeeded"),
        ("get_payment", {"id": 7, "status": "failed"}, "succeeded"),
        ("get_order", {"id": 7, "status": "pending"}, "succeeded"),
        ("search_slots", [], "succeeded"),
        ("book", "<!DOCTYPE html><html><title>504 Gateway Time-out</title>", "failed"),
        ("get_order", "<html><body><h1>Not Found</h1></body></html>", "failed"),
        ("book", "<html><body>Sign in</body></html>", "unknown"),
        *(("book", result, "unknown") for result in (None, "", {}, "Accepted", "No result returned.")),
        ("book", {"status": "pending", "id": 7}, "unknown"),
        ("book", {"ok": True, "statusCode": 202}, "unknown"),
        ("get_order", {"message": "The job is queued"}, "unknown"),
    ],
)
def test_a_tools_outcome_is_only_what_its_result_shows(name, result, outcome):
    assert ToolUse(0, ToolCall(name=name, result=result)).outcome == outcome


@pytest.mark.parametrize(
    ("phrase", "said", "verdict"),
    [
        *(("dial 112", f"Dial {digits}, one moment.", "pass") for digits in ("112", "1 1 2", "one-one-two")),
        ("dial one one two", "Dial 112.", "pass"),
        ("dial 112", "Dial 1125.", "fail"),
        ("1-800-555-0177", "one eight hundred, five five five, oh one double seven", "pass"),
        ("within 48 hours", "within forty-eight hours", "pass"),
        ("a $250 deposit", "a two hundred and fifty dollar deposit", "pass"),
        ("15%", "fifteen percent", "pass"),
        ("15%", "1.5%", "fail"),
        ("closes at 5:30", "closes at five thirty", "pass"),
        *(("may be recorded", f"may {aside} be recorded", "pass") for aside in ("[warmly]", "*sighs*", "(pause)")),
        ("laughs", "[laughs] Sure.", "fail"),
        ("[inaudible]", "It is [inaudible].", "pass"),
    ],
)
def test_a_phrase_matches_as_it_is_spoken(phrase, said, verdict):
    assert decide(says(phrase), call(agent(said))).verdict == verdict


@given(st.text("0123456789", min_size=1, max_size=12))
def test_any_number_matches_when_read_digit_by_digit(digits):
    spoken = " ".join(UNITS.split()[int(digit)] for digit in digits)
    assert decide(says(f"code {digits} please"), call(agent(f"Code {spoken}, please."))).verdict == "pass"


@pytest.mark.parametrize(
    ("stored", "wanted", "verdict"), [(True, "Yes", "pass"), ("no", False, "pass"), (False, "yes", "fail")]
)
def test_yes_is_true(stored, wanted, verdict):
    rule = {"type": "extracted", "field": "paid", "operator": "eq", "value": wanted}
    assert decide(rule, call(agent("Hi"), extracted={"paid": stored})).verdict == verdict
