import json
import re

import pytest
import yaml

from cohorts.calls.transcript import read_call
from scoring.insights.regression.cases import make_case, usual_place
from scoring.insights.regression.faults import Fault
from scoring.insights.regression.targets import TARGETS
from scoring.insights.regression.targets.target import as_plain_text

PLATFORMS = [name for name in TARGETS if name != "neutral"]


def turn(role, text, node=None, *tools):
    calls = [{"name": name, "arguments": arguments, "result": result} for name, arguments, result in tools]
    return {"role": role, "text": text, "node": node, "tool_calls": calls}


def call_of(*turns, **fields):
    return read_call({"external_id": "c1", "started_at": "2026-03-02T09:00:00Z", "turns": turns, **fields})


def fault(*turns, check="SAID_NOT_DONE", **fields):
    return Fault("tag", check, "A fault", "It went wrong.", "It goes right.", turns, **fields)


def said(case):
    return [each.text or [tool.name for tool in each.tools] for each in case.history]


BOOKING = call_of(
    turn("agent", "Hello.", "Greet"),
    turn("caller", "Friday, please."),
    turn("agent", "Friday is full.", "Book", ("find", {"day": "Fri"}, [])),
    turn("caller", "Monday, then."),
    turn("agent", "", "Book", ("find", '{"day": "Mon"}', ["nine"]), ("book", {"at": "nine"}, {"error": "timeout"})),
    turn("agent", "You are booked."),
    turn("caller", "Useless."),
    metadata={"variables": {"clinic": "North", "hours": {"from": 9}}},
)


@pytest.mark.parametrize(
    ("found", "last", "bad_reply"),
    [
        (fault(4, 5), ["find", "book"], "You are booked."),
        (fault(2), ["find"], "Friday is full."),
        (fault(2, in_tool_call=True), "Friday, please.", "Friday is full."),
        (fault(2, 5, check="ASSISTANT_IN_LOOP"), ["find", "book"], "You are booked."),
        (fault(3, check="USER_FRUSTRATED"), ["find"], "Friday is full."),
        (fault(1), ["find"], "Friday is full."),
        (fault(6), "Useless.", ""),
    ],
)
def test_the_history_stops_where_the_agent_went_wrong(found, last, bad_reply):
    case = make_case(BOOKING, found)
    assert (said(case)[-1], case.bad_reply) == (last, bad_reply)


def test_something_left_out_is_tested_where_good_calls_agree_that_it_belongs():
    assert make_case(BOOKING, fault(99)).history is None
    assert usual_place([(BOOKING, [2])]) is None
    assert usual_place([(BOOKING, [2]), (BOOKING, [2]), (BOOKING, [0]), (BOOKING, [5])]) is None
    place = usual_place([(BOOKING, [2]), (BOOKING, [2]), (BOOKING, [0])])
    assert said(make_case(BOOKING, fault(), place=place)) == ["Hello.", "Friday, please."]
    assert make_case(BOOKING, fault(), place=("Goodbye", 0)).history is None


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_grader_is_told_what_the_knowledge_base_said(name):
    call = call_of(turn("caller", "Is parking free?"), turn("agent", "Yes.") | {"knowledge": ["Parking costs 2."]})
    assert "Parking costs 2." in json.dumps(TARGETS[name].test(make_case(call, fault(1)), ""))


def test_retell_has_a_mock_for_any_call_of_every_tool():
    test = TARGETS["retell"].test(make_case(BOOKING, fault(5), tools={"book", "refund"}), "conversation_flow_1")
    rules = [(each["tool_name"], each["input_match_rule"].get("args"), each["output"]) for each in test["tool_mocks"]]
    assert rules == [
        ("find", {"day": "Fri"}, "[]"),
        ("find", {"day": "Mon"}, '["nine"]'),
        ("find", None, '["nine"]'),
        ("book", None, '{"error": "timeout"}'),
        ("refund", None, '{"status": "ok"}'),
    ]
    assert test["response_engine"] == {"type": "conversation-flow", "conversation_flow_id": "conversation_flow_1"}
    assert test["dynamic_variables"] == {"clinic": "North", "hours": '{"from": 9}'}


def test_a_simulation_runs_no_real_tool():
    case = make_case(BOOKING, fault(), tools={"refund"})
    vapi, eleven, livekit = (TARGETS[name].test(case, "") for name in ("vapi", "elevenlabs", "livekit"))
    assert [each["toolName"] for each in vapi["toolMocks"]] == ["find", "book", "refund"]
    assert list(livekit["userdata"]["tool_results"]) == ["find", "book", "refund"]
    assert eleven["tool_mock_config"] == {"mocking_strategy": "all", "fallback_strategy": "raise_error"}
    assert TARGETS["promptfoo"].test(case, "") is None


def test_vapi_gets_the_whole_of_a_long_turn_within_its_limits():
    call = call_of(turn("caller", "word " * 500), turn("agent", "No."), external_id="x" * 200)
    test = TARGETS["vapi"].test(make_case(call, fault(1)), "")
    pieces = [message["content"] for message in test["messages"] if message["role"] == "user"]
    assert ("".join(pieces), max(map(len, pieces))) == ("word " * 500, 1000)
    assert len(test["name"]) <= 80 and test["messages"][-1]["judgePlan"]["type"] == "ai"


@pytest.mark.parametrize("name", PLATFORMS)
@pytest.mark.parametrize("cited", [(), (3,)])
def test_template_marks_and_file_names_stay_text(name, cited):
    marks = "{{{ env.KEY }}} {% raw %} {# note #}"
    call = call_of(
        turn("caller", marks),
        turn("agent", "file://notes.py", None, ("find", '{"q": "\\u007b\\u007b x"}', {marks: marks})),
        turn("caller", "package:left:pad"),
        turn("agent", marks),
        external_id=marks,
        metadata={"variables": {"a": "file://notes.py", "b": [marks]}},
    )
    if test := TARGETS[name].test(as_plain_text(make_case(call, fault(*cited))), ""):
        text = json.dumps(test).replace("{{messages}}", "")
        assert "env.KEY" in text and not re.search(r'\{[{%#]|#\}|"file:|"package:', text)
        assert yaml.safe_load(TARGETS[name].file("Title", [test]))
