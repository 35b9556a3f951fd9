"""Servers that take only part of OpenAI's protocol."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from billing.models import Purpose
from scoring.judge.evidence import Evidence
from scoring.judge.llm.prompt import build_requests
from scoring.pipeline.llm.failures import JudgeFailure
from scoring.pipeline.llm.records import llm_client
from scoring.pipeline.models import ServerTrait
from scoring.pipeline.servers import operator_server
from tests.fake_llm import Behaviour, texts_of
from tests.judge.calls import agent, call, rubric


def refusal(message="Bad request", status=400):
    return Behaviour(status=status, message=message)


def form_of(request):
    return request.get("response_format", {}).get("type")


def cap_of(request):
    return request.get("max_completion_tokens") or request.get("max_tokens")


@pytest.fixture
def ask(workspace, llm):
    """Asks as a new process would, and returns the bodies that were sent."""

    def ask(criteria=1, says="Hello", told="Be brief.", **changes):
        asked = rubric(*(f"Rule {number}" for number in range(criteria)))
        (request,) = build_requests(Evidence(call(agent(says), instructions=told)), asked)
        llm.requests.clear()
        with llm_client(replace(operator_server(), **changes), workspace=workspace, purpose=Purpose.TRIAL) as client:
            client.ask(request)
        return [each.body for each in llm.requests]

    return ask


IN_A_LIST = b'[{"error": {"code": 400, "message": "Invalid JSON payload received. Unknown name \\"store\\"."}}]'
BY_LOCATION = b'{"detail": [{"loc": ["body", "store"], "msg": "Extra inputs", "input": {"schema": 1}}]}'
QUIRKS = {
    "store, in a list": lambda body: "store" in body and Behaviour(status=400, body=IN_A_LIST),
    "store, by location": lambda body: "store" in body and Behaviour(status=422, body=BY_LOCATION),
    "store, unexplained": lambda body: "store" in body and refusal(),
    "schemas": lambda body: form_of(body) == "json_schema" and refusal("This response_format type is unavailable"),
    "schemas, unexplained": lambda body: form_of(body) == "json_schema" and refusal(),
    "any format": lambda body: form_of(body) and refusal("response_format is not supported"),
    "any format, unexplained": lambda body: form_of(body) and refusal(),
    "bounds": lambda body: "maxItems" in str(body["response_format"]) and refusal("'maxItems' is not permitted"),
    "cache marks": lambda body: "prompt_cache_options" in body and refusal("Unknown: prompt_cache_options"),
    "the cap's name": lambda body: "max_completion_tokens" in body and refusal("Unknown: max_completion_tokens"),
    "the cap": lambda body: cap_of(body) and refusal("This model's maximum context length is 4096 tokens."),
    "system messages": lambda body: body["messages"][0]["role"] == "system" and refusal("System role not supported"),
}


@pytest.mark.parametrize("refused", QUIRKS)
def test_what_a_server_refuses_is_left_out_and_remembered(ask, llm, refused):
    llm.quirk = QUIRKS[refused]
    assert len(ask()) > 1
    ask()
    (taken,) = ask()
    assert ("store" in taken) == (not refused.startswith("store"))
    assert (form_of(taken) == "json_schema") == (not refused.startswith(("schemas", "any format")))
    assert bool(cap_of(taken)) == (refused != "the cap")


def test_two_named_refusals_are_both_learnt_from_one_call(ask, llm):
    llm.quirk = lambda body: QUIRKS["store, in a list"](body) or QUIRKS["cache marks"](body)
    assert (len(ask()), len(ask())) == (3, 1)


def test_a_refusal_is_forgotten_after_a_week(ask, llm):
    llm.script.append(refusal("Unknown name: store"))
    ask()
    ServerTrait.objects.update(learnt_at=timezone.now() - timedelta(days=8))
    assert ask()[0]["store"] is False


def test_a_schema_refused_for_its_size_leaves_smaller_ones_enforced(ask, llm):
    ask()
    llm.quirk = lambda body: "criterion_90" in str(body["response_format"]) and refusal("Over 100 properties")
    taken = ask(criteria=100)[-1]
    assert form_of(taken) == "json_object" and "criterion_90" in texts_of(taken)[0].partition("JSON schema")[2]
    assert [form_of(body) for body in ask()] == ["json_schema"]


def test_a_call_that_is_refused_teaches_nothing_about_the_server(ask, llm):
    (usual,) = ask()
    llm.quirk = lambda body: "odd" in texts_of(body)[-1] and refusal()
    with pytest.raises(JudgeFailure):
        ask(says="odd")
    assert len(llm.requests) == 1 and ask() == [usual]


def test_openai_gets_cache_marks_on_the_shared_messages_only(ask):
    (body,) = ask()
    marked = ["prompt_cache_breakpoint" in json.dumps(message) for message in body["messages"]]
    assert (marked, body["prompt_cache_options"]) == ([True, True, False], {"mode": "explicit"})


def test_another_server_gets_plain_messages_the_older_cap_and_the_shape(ask):
    (body,) = ask(model="llama")
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert body.keys() == {"model", "messages", "response_format", "max_tokens", "store"}
    assert '"criterion_1"' in body["messages"][0]["content"].partition("JSON schema")[2]


def test_a_server_that_ignores_the_schema_is_shown_the_shape_from_then_on(ask, llm):
    llm.quirk = lambda body: "JSON schema" not in texts_of(body)[0] and Behaviour(content="It went well.")
    assert (len(ask()), len(ask())) == (2, 1)


def test_the_cap_follows_the_rubric_and_the_effort(ask):
    small, large, no_thinking = (cap_of(ask(**how)[0]) for how in ({}, {"criteria": 100}, {"effort": "none"}))
    assert no_thinking < small < 8000 < large


def test_a_model_that_thinks_past_the_cap_gets_more_room_and_one_that_rambles_does_not(ask, llm):
    llm.script.append(Behaviour(content='{"summary": "And and and', finish_reason="length"))
    with pytest.raises(JudgeFailure, match="cut off"):
        ask()
    llm.script.append(Behaviour(content=" ", finish_reason="length", usage={"completion_tokens": 5000}))
    first, second = map(cap_of, ask())
    assert first < second and list(map(cap_of, ask())) == [second]


def test_text_that_packs_into_few_tokens_is_not_taken_for_a_cut_prompt(ask, llm):
    llm.usual = Behaviour(usage={"prompt_tokens": 2000})
    assert len(ask(says="-" * 40_000)) == 1
    with pytest.raises(JudgeFailure, match="read only 2,000"):
        ask(says="One more word. " * 1000)


def like_ollama(window, characters_per_token):
    """It drops whole messages after the system's until the rest fit, and then all but half of the window."""

    def answer(body):
        counts = [len(text) // characters_per_token for text in texts_of(body)]
        while sum(counts) > window and len(counts) > 2:
            del counts[1]
        return Behaviour(usage={"prompt_tokens": sum(counts) if sum(counts) <= window else window // 2 + 2})

    return answer


@pytest.mark.parametrize(("words", "characters_per_token"), [("One more word. ", 4), ("请改到星期五。", 1)])
def test_no_size_of_request_is_graded_by_a_server_that_cut_it(ask, llm, words, characters_per_token):
    llm.quirk, outcomes = like_ollama(16_384 // characters_per_token, characters_per_token), set()
    for size in range(6000, 20_000, 1500):
        try:
            ask(says="Hello", told=words * (size // len(words)), model="llama")
            graded = True
        except JudgeFailure as failure:
            graded = "read only" not in str(failure)
        outcomes.add((sum(map(len, llm.requests[0].texts)) <= 16_384, graded))
    assert outcomes == {(True, True), (False, False)}


def test_a_count_that_only_looks_like_a_window_costs_one_short_request(ask, llm):
    llm.script.extend(Behaviour(usage={"prompt_tokens": count}) for count in (4096, 4120))
    assert [cap_of(body) > 100 for body in ask(model="llama")] == [True, False]


def counting_nothing(cut):
    def answer(body):
        read = cut("".join(texts_of(body)))
        words = json.dumps(re.findall(r"Check word: (\S+)", read)) if "check words" in texts_of(body)[0] else None
        return Behaviour(content=words, usage={"prompt_tokens": None})

    return answer


@pytest.mark.parametrize("head", [0, 15_000, 30_000])
def test_a_server_that_counts_no_tokens_gives_no_grade_for_a_request_that_it_cut(ask, llm, head):
    llm.quirk = counting_nothing(lambda text: text[:head] + text[max(head, len(text) - 30_000 + head) :])
    assert [len(ask(says=says, model="llama")) for says in ("Hello there", "Hello")] == [2, 1]
    with pytest.raises(JudgeFailure, match="missed a part"):
        ask(says="One more word. " * 3000, model="llama")


def like_deepseek(body):
    if form_of(body) == "json_schema":
        return refusal("This response_format type is unavailable now")
    if form_of(body) and "json" not in "".join(texts_of(body)).lower():
        return refusal("Prompt must contain the word 'json' in some form to use 'response_format'")
    return (cap_of(body) or 0) > 8192 and refusal("Invalid max_tokens value, the valid range is [1, 8192]")


def test_a_server_with_several_limits_is_learnt_from_one_large_rubric(ask, llm):
    llm.quirk = like_deepseek
    ask(criteria=60, model="deepseek-chat")
    (taken,) = ask(criteria=60, model="deepseek-chat")
    assert (form_of(taken), taken["store"]) == ("json_object", False)
