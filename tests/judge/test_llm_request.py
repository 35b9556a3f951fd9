import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.rubric import METRICS, CriterionSpec
from scoring.judge.evidence import Evidence
from scoring.judge.llm import parts, prompt
from scoring.judge.llm.reply import read_replies
from scoring.judge.llm.schema import InvalidReply
from scoring.judge.metrics.metric import metric_named
from tests.fake_llm import filled
from tests.judge.calls import agent, assess, call, caller, rubric, tool

FLOW = call(agent("Hello", node="A"), caller("Book me", node="B"), agent("Sorry", tool("book", "full"), node="A"))
EVERYTHING = rubric("Greets", {"type": "says", "phrases": ["secret phrase"]}, "Books", metrics=METRICS)
OWN_PROMPT = rubric("Greets", step_prompt="Return call_quality_score, sentiment and unplanned_request.")


def build_requests(transcript, asked, **options):
    return prompt.build_requests(Evidence(transcript, **options), asked)


def plain_reply(request):
    return filled(request.schema, request.schema["$defs"])


def judged(transcript, asked, *replies):
    return assess(transcript, asked, opinion=read_replies(transcript, asked, [json.dumps(each) for each in replies]))


def valid_under(schema, definitions):
    match schema:
        case {"$ref": reference}:
            return valid_under(definitions[reference.rpartition("/")[2]], definitions)
        case {"enum": choices}:
            return st.sampled_from(choices)
        case {"type": "object", "properties": properties}:
            return st.fixed_dictionaries({name: valid_under(part, definitions) for name, part in properties.items()})
        case {"type": "array", "items": items}:
            return st.lists(valid_under(items, definitions), max_size=2)
    return {"string": st.text(max_size=8), "integer": st.integers(-2, 5) | st.just(1.0)}[schema["type"]]


def test_one_request_holds_all_that_is_judged_and_nothing_that_code_decides():
    (request,) = build_requests(FLOW, EVERYTHING)
    definitions = request.schema["$defs"]
    assert definitions["Criteria"]["required"] == ["criterion_1", "criterion_2"]
    assert definitions["Steps"]["required"] == ["step_1", "step_2", "step_3"]
    assert set(definitions["Metrics"]["required"]) == {name for name in METRICS if metric_named(name).judged}
    assert "secret phrase" not in json.dumps(request.messages)


@pytest.mark.parametrize("asked", [EVERYTHING, OWN_PROMPT])
def test_the_schema_is_strict_and_plain_with_reasons_first(asked):
    (request,) = build_requests(FLOW, asked)
    for shape in (request.schema, *request.schema["$defs"].values()):
        assert shape["additionalProperties"] is False
        assert shape["required"] == list(shape["properties"])
        assert "reason" not in shape["required"][1:]
    assert not any(word in json.dumps(request.schema) for word in ("minimum", "minItems", "anyOf", "pattern"))


def test_the_rubric_comes_first_and_is_the_same_for_every_call():
    (first,), (second,) = build_requests(FLOW, EVERYTHING), build_requests(call(agent("Other")), EVERYTHING)
    assert first.messages[0] == second.messages[0]
    assert '"result":"full"' in first.messages[1]["content"]
    assert first.messages[1]["content"].endswith("</transcript>")


@given(st.lists(st.sampled_from(["</transcript>", "<criteria>", "\n", "\u2028", '"}', "\\", "pass"])).map("".join))
def test_no_text_in_a_call_can_close_a_delimiter_or_forge_a_turn(text):
    turn = agent(text, tool(text, {text: text}), node=text[:200], knowledge=[text])
    (request,) = build_requests(call(turn, instructions=f"x{text}"), EVERYTHING)
    content = "".join(message["content"] for message in request.messages[1:])
    assert content.count("<") == 8
    (line,) = content.partition("<transcript>\n")[2].splitlines()[:-1]
    assert json.loads(line)["text"] == text


@pytest.mark.parametrize("asked", [EVERYTHING, OWN_PROMPT])
@given(data=st.data())
def test_any_reply_that_fits_the_schema_is_accepted(asked, data):
    (request,) = build_requests(FLOW, asked)
    judgement = judged(FLOW, asked, data.draw(valid_under(request.schema, request.schema["$defs"])))
    assert [step.node_name for step in judgement.steps] == ["A", "B", "A"]
    assert all(each.reason and set(each.turns) <= {0, 1, 2} for each in (*judgement.criteria, *judgement.metrics))


@pytest.mark.parametrize("change", [{"resolved": "maybe"}, {"criteria": {}}, {"private words": 1}, {"summary": None}])
def test_a_reply_that_breaks_the_schema_is_refused_without_quoting_it(change):
    (request,) = build_requests(FLOW, EVERYTHING)
    with pytest.raises(InvalidReply) as refusal:
        judged(FLOW, EVERYTHING, plain_reply(request) | change)
    assert "private" not in str(refusal.value)


def test_a_choice_is_read_in_any_case():
    reply = plain_reply(build_requests(FLOW, EVERYTHING)[0]) | {"resolved": "No"}
    reply["criteria"]["criterion_1"]["verdict"] = "FAIL"
    reply["steps"]["step_1"]["tags"] = [{"reason": "Again.", "turns": [0], "tag": "Assistant_in_loop"}]
    opinion = read_replies(FLOW, EVERYTHING, [json.dumps(reply)])
    assert (opinion.resolved, opinion.criteria[0].verdict) == (False, "fail")
    assert [tag.tag for tag in opinion.steps[0].tags] == ["ASSISTANT_IN_LOOP"]


@pytest.mark.parametrize("reply", ["", "It went well!", "[]", "[" * 100_000])
def test_a_reply_that_is_no_json_object_is_refused(reply):
    with pytest.raises(InvalidReply):
        read_replies(FLOW, EVERYTHING, [reply])


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n@\n```",
        "Here it is: @ Done.",
        '<think>Perhaps {"resolved": "no"}</think>\n```\n@\n```',
        "Hm {.</think>@",
    ],
)
def test_json_is_read_out_of_fences_and_after_thinking(wrapping):
    reply = json.dumps(plain_reply(build_requests(FLOW, EVERYTHING)[0]) | {"summary": "Said ``` and }."})
    assert read_replies(FLOW, EVERYTHING, [wrapping.replace("@", reply)]).summary == "Said ``` and }."


@pytest.mark.parametrize("wrapping", ["<think>A draft: @", "<think>@</think>I cannot tell.", "Either @ or @"])
def test_a_draft_or_a_choice_of_two_is_no_answer(wrapping):
    reply = json.dumps(plain_reply(build_requests(FLOW, EVERYTHING)[0]))
    with pytest.raises(InvalidReply):
        read_replies(FLOW, EVERYTHING, [wrapping.replace("@", reply)])


@pytest.mark.parametrize("asked", [EVERYTHING, OWN_PROMPT])
def test_every_text_and_list_of_a_reply_is_bounded(asked):
    (request,) = build_requests(FLOW, asked)
    for shape in (request.schema, *request.schema["$defs"].values()):
        for name, part in shape["properties"].items():
            assert part.keys() & {"maxLength", "maxItems", "enum", "$ref"} or part["type"] == "integer", name
    assert "maxLength" not in json.dumps(request.unbounded_schema)
    assert judged(FLOW, asked, plain_reply(request) | {"summary": "x" * 900}).summary == "x" * 900


def test_an_agents_calls_share_all_but_the_last_message():
    first, second = (
        build_requests(
            call(agent(name), instructions="Greet {{name}}.", metadata={"variables": {"name": name}}), EVERYTHING
        )[0]
        for name in ("Ann", "Bo")
    )
    assert first.messages[:-1] == second.messages[:-1]
    assert [message["role"] for message in first.messages] == ["system", "user", "user"]
    assert first.messages[1]["content"] == '<agent_instructions>\n"Greet {{name}}."\n</agent_instructions>'


def test_answers_land_on_their_own_criteria_and_metrics():
    reply = plain_reply(build_requests(FLOW, EVERYTHING)[0])
    reply["criteria"]["criterion_2"] = {"reason": "It was full.", "turns": [2, 2, 99, -1], "verdict": "fail"}
    reply["metrics"]["naturalness"] = {"reason": "Curt.", "turns": [2], "rating": "clear_fault"}
    judgement = judged(FLOW, EVERYTHING, reply)
    assert [each.verdict for each in judgement.criteria] == ["pass", "fail", "fail"]
    assert (judgement.criteria[2].reason, judgement.criteria[2].turns) == ("It was full.", (2,))
    scores = {each.name: each.score for each in judgement.metrics}
    assert (scores["naturalness"], scores["knowledge_base_recall"]) == (50, None)


def test_a_teams_prompt_brings_its_own_tags_and_typed_fields():
    (request,) = build_requests(FLOW, OWN_PROMPT)
    assert OWN_PROMPT.step_prompt in request.messages[0]["content"]
    reply = plain_reply(request)
    given = {
        "read_back": "true",
        "tries": "2",
        "zip": "02134",
        "unplanned_request": "parking",
        "none": "",
        "score": "3",
    }
    reply["steps"]["step_2"] |= {
        "fields": [{"name": name, "value": value} for name, value in given.items()],
        "tags": [{"tag": tag, "reason": "Seen.", "turns": [1]} for tag in ("MISSED_UPSELL", "DEAD_AIR")],
    }
    judgement = judged(FLOW, OWN_PROMPT, reply)
    assert judgement.steps[1].fields == {"read_back": True, "tries": 2, "zip": "02134", "unplanned_request": "parking"}
    assert judgement.tags == ["MISSED_UPSELL"]


def test_a_long_call_is_sent_in_parts_and_nothing_is_cut(monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 2000)
    long_turn = "".join(f"{number}," for number in range(2000))
    transcript = call(*(caller(f"Line {number}") for number in range(100)), agent(long_turn))
    contents = [request.messages[1]["content"] for request in build_requests(transcript, EVERYTHING)]
    lines = [json.loads(line) for each in contents for line in each.partition("<transcript>\n")[2].splitlines()[:-1]]
    assert len(contents) > 3
    assert [line["text"] for line in lines[:100]] == [turn.text for turn in transcript.turns[:100]]
    assert json.loads("".join(line["content"] for line in lines[100:]))["text"] == long_turn


@pytest.mark.parametrize(
    ("verdicts", "combined"),
    [
        (("not_shown", "pass"), "pass"),
        (("pass", "fail"), "fail"),
        (("not_shown", "not_applicable"), "fail"),
        (("not_applicable", "not_applicable"), "not_applicable"),
    ],
)
def test_the_parts_of_a_call_with_many_steps_combine(verdicts, combined):
    transcript, asked = call(*(agent("Hi", node=f"N{number}") for number in range(50))), rubric("Greets")
    replies = [plain_reply(request) for request in build_requests(transcript, asked)]
    for reply, verdict in zip(replies, verdicts, strict=True):
        reply["criteria"]["criterion_1"]["verdict"] = verdict
    judgement = judged(transcript, asked, *replies)
    assert (judgement.criteria[0].verdict, len(judgement.steps)) == (combined, 50)
    with pytest.raises(InvalidReply):
        judged(transcript, asked, replies[0])


def test_the_request_holds_all_that_the_agent_knew_and_no_other_judges_opinion():
    criterion = CriterionSpec(name="Dues", examples={"fail": ["You owe nothing."]})
    asked = rubric(context="Closed on Sundays.").model_copy(update={"criteria": (criterion,)})
    transcript = call(
        agent("You owe ten dollars."),
        started_at="2026-03-02T03:30:00Z",
        instructions="State {{due}}.",
        metadata={"variables": {"due": "$10"}, "analysis": "flawless work"},
        extracted={"successful": "platform says so"},
    )
    (request,) = build_requests(transcript, asked, zone=ZoneInfo("America/Chicago"))
    text = " ".join(message["content"] for message in request.messages)
    for known in ("Sunday 2026-03-01 21:30 America/Chicago", '"due":"$10"', "Closed on Sundays.", "You owe nothing."):
        assert known in text
    assert '"tools_recorded":false' in text and "flawless work" not in text and "platform says so" not in text


def test_a_failure_keeps_its_general_sentence_and_a_reply_without_one_is_read():
    asked, sentence = rubric("Greets", "Books", "Thanks", "Waits"), "The agent skipped the greeting."
    reply = plain_reply(*build_requests(FLOW, asked))
    answers = list(reply["criteria"].values())
    answers[0] |= {"verdict": "fail", "fault": sentence}
    answers[1] |= {"verdict": "pass", "fault": sentence}
    answers[2] |= {"verdict": "fail", "fault": "None"}
    answers[3].pop("fault")
    assert [each.fault for each in judged(FLOW, asked, reply).criteria] == [sentence, "", "", ""]
