import pytest

from scoring.judge.llm.schema import needs_llm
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
        ([], "fail", "fail"),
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
