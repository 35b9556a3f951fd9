import contextlib
import copy
import json

import pytest

from cohorts.calls.platforms.sources import detect_source, end_kind, read_payload
from cohorts.calls.transcript import InvalidCall
from tests.cohorts.platforms import payloads
from tests.cohorts.platforms.other_payloads import OTHER_CALLS
from tests.cohorts.platforms.payloads import CALLS, GREETING, PROMPT, REPLY, REQUEST, START

every_source = pytest.mark.parametrize("source", CALLS)


def read(source, **changes):
    return read_payload(CALLS[source](**changes), source)


@every_source
def test_speech_and_tools_are_the_same_on_every_platform(source):
    call = read(source)
    assert [(turn.role, turn.text) for turn in call.turns] == [
        ("agent", GREETING),
        ("caller", REQUEST),
        ("agent", REPLY),
    ]
    [tool] = call.turns[2].tool_calls
    assert (tool.name, tool.arguments, tool.result) == ("find_repair", {"tag": 7}, {"ready": True})
    assert not tool.error
    assert "secret.example" not in call.model_dump_json()
    assert detect_source(CALLS[source]()) == source


@pytest.mark.parametrize("source", sorted(CALLS.keys() - {"messages"}))
def test_times_are_in_seconds_and_the_end_has_one_kind(source):
    call = read(source)
    assert (call.started_at, call.duration_seconds, call.disconnection_kind) == (START, 30, "caller_hangup")
    assert (call.turns[1].start, call.turns[1].end) == (3, None if source == "elevenlabs" else 4.5)
    assert [turn.latency_seconds for turn in call.turns] == [None, None, 1.5]
    assert source == "livekit" or call.extracted["repair_ready"] is True


@pytest.mark.parametrize("source", ["vapi", "livekit", "messages"])
def test_a_system_prompt_becomes_the_instructions(source):
    assert read(source).instructions == PROMPT


@pytest.mark.parametrize(
    ("source", "nodes"),
    [("retell", ["Greet", "Greet", "Look up"]), ("dograh", ["Greet", "Greet", "Look up"]), ("livekit", [None] * 3)],
)
def test_turns_know_their_node(source, nodes):
    assert [turn.node for turn in read(source).turns] == nodes


@pytest.mark.parametrize(
    ("source", "event"),
    [
        ("retell", {"event": "call_started", "call": payloads.retell_call()}),
        ("retell", {"event": "chat_ended", "chat": {}}),
        ("retell", payloads.retell_call(call_status="ongoing")),
        ("vapi", {"message": {"type": "status-update", "call": {"id": "call_1"}}}),
        ("vapi", payloads.vapi_call(status="ringing")),
        ("elevenlabs", {"type": "post_call_audio", "data": {"conversation_id": "call_1"}}),
        ("elevenlabs", payloads.elevenlabs_call(status="processing")),
        ("dograh", payloads.dograh_call(is_completed=False)),
    ],
)
def test_an_event_that_is_no_finished_call_is_ignored(source, event):
    assert read_payload(event, source) is None


@pytest.mark.parametrize(
    ("source", "webhook"),
    [
        ("retell", {"event": "call_analyzed", "call": payloads.retell_call()}),
        ("vapi", payloads.vapi_report()),
        ("elevenlabs", {"type": "post_call_transcription", "data": payloads.elevenlabs_call()}),
    ],
)
def test_a_webhook_and_the_api_give_the_same_call(source, webhook):
    assert read_payload(webhook, source) == read(source)
    assert detect_source(webhook) == source


@pytest.mark.parametrize(
    ("payload", "source", "cause"),
    [
        ([{"role": "user", "content": "hi"}], "messages", "Wrap a bare history"),
        ({"items": []}, "livekit", "no id"),
        (payloads.vapi_call(), "retell", "shape of `vapi`"),
        (payloads.retell_call(transcript_with_tool_calls="hello"), "retell", "transcript_with_tool_calls"),
        ({"workflow_run_id": "3"}, "dograh", "no Dograh run"),
        ({}, "skype", "Unknown source"),
    ],
)
def test_an_unreadable_payload_names_the_cause(payload, source, cause):
    with pytest.raises(InvalidCall, match=cause):
        read_payload(payload, source)


def places(value):
    keys = value.keys() if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("source", CALLS | OTHER_CALLS)
def test_a_wrong_type_anywhere_gives_a_call_or_a_named_error(source):
    payload = copy.deepcopy((CALLS | OTHER_CALLS)[source]())
    expected = read_payload(payload, source)
    for parent, key in list(places(payload)):
        original = parent[key]
        for odd in (
            None,
            True,
            -1,
            1e300,
            10**400,
            float("nan"),
            "",
            "\ud800{[",
            "0001-01-01",
            [],
            [[]],
            [{}],
            {"a": []},
        ):
            parent[key] = odd
            detect_source(payload)
            with contextlib.suppress(InvalidCall):
                read_payload(payload, source)
        parent[key] = original
    assert read_payload(payload, source) == expected


def test_wrapper_fields_override_what_was_derived():
    call = read("livekit", external_id="mine", agent="desk", duration_seconds=12, extracted={"vip": True})
    assert (call.external_id, call.agent, call.duration_seconds, call.extracted) == ("mine", "desk", 12, {"vip": True})
    assert read("messages", disconnection_reason="user_hangup").disconnection_kind == "caller_hangup"


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("customer-ended-call-during-transfer", "transfer_failed"),
        ("call.in-progress.error-transfer-failed", "transfer_failed"),
        ("assistant-forwarded-call", "transfer"),
        ("pipeline-error-openai-llm-failed", "error"),
        ("error_user_not_joined", "no_answer"),
        ("Max duration reached", "time_limit"),
        ("something new", None),
    ],
)
def test_end_reasons_have_kinds(reason, kind):
    assert end_kind(reason) == kind


@every_source
def test_a_result_is_passed_on_and_its_words_set_no_error(source):
    written = json.dumps(CALLS[source]()).replace('\\"ready\\": true', '\\"status\\": \\"failed\\"')
    call = read_payload(json.loads(written.replace("'ready': True", "'status': 'failed'")), source)
    [tool] = call.turns[2].tool_calls
    assert (tool.result, bool(tool.error)) == ({"status": "failed"}, False)
    assert call.tools_recorded is (None if source == "messages" else True)


@pytest.mark.parametrize(
    ("row", "result", "error"),
    [
        ({"result": "No result returned. If this is unexpected, see the docs."}, "No result returned", True),
        ({"result": "Tool Result Still Pending But Proceed Further If Possible."}, None, None),
        ({"result": None, "error": "Timed out"}, "Timed out", True),
        ({"result": 0}, 0, None),
    ],
)
def test_vapis_own_notices_are_a_failure_or_no_result(row, result, error):
    payload = payloads.vapi_call()
    payload["artifact"]["messages"][4] |= row
    [tool] = read_payload(payload, "vapi").turns[2].tool_calls
    assert (tool.result, tool.error) == (result, error)


@pytest.mark.parametrize("content", ["COMPLETED", "IN_PROGRESS", '{"type": "async_tool", "status": "running"}'])
def test_pipecats_placeholders_are_no_results(content):
    payload = payloads.messages_call()
    payload["messages"][4]["content"] = content
    [tool] = read_payload(payload, "messages").turns[2].tool_calls
    assert (tool.result, tool.error, tool.executed) == (None, None, True)


def test_retell_keeps_what_reached_the_agent_without_being_said():
    before = [
        {"role": "tool_call_invocation", "tool_call_id": "p", "name": "crm"},
        {"role": "tool_call_result", "tool_call_id": "p", "content": "VIP"},
    ]
    log = [
        {"role": "agent", "content": "Hi."},
        {"role": "sms", "content": "Tag 7"},
        {"role": "injected", "content": "Paid"},
    ]
    call = read("retell", transcript_with_tool_calls=log, pre_session_transcript_with_tool_calls=before)
    assert [turn.text for turn in call.turns] == ["Hi.", "[text message] Tag 7", "[context] Paid"]
    assert call.turns[0].tool_calls[0].result == "VIP"
    assert call.trace_url == "https://dashboard.retellai.com/call-history?history=call_1"
    assert read("retell", transcript_with_tool_calls=None, transcript="Agent: Hi.").tools_recorded is False


def test_a_vapi_squads_members_are_its_steps():
    payload = payloads.vapi_call(assistantId=None, squadId="s1", squadVersion="v2")
    log = payload["artifact"]["messages"]
    log[1]["assistantName"], log[5]["assistantName"] = "Desk", "Desk"
    assert {turn.node for turn in read_payload(payload, "vapi").turns} == {None}
    log[5]["assistantName"] = "Workshop"
    payload["artifact"]["variableValues"]["fee"] = "$20"
    call = read_payload(payload, "vapi")
    assert [turn.node for turn in call.turns if turn.text] == ["Desk", "Desk", "Workshop"]
    assert (call.agent, call.agent_version, call.metadata["variables"]) == ("s1", "v2", {"fee": "$20"})


@pytest.mark.parametrize("is_lite", [False, True])
def test_elevenlabs_finds_the_tools_and_transfers_inside_a_workflows_result(is_lite):
    payload = payloads.elevenlabs_call()
    asked, answered = payload["transcript"][2]["tool_calls"][0], payload["transcript"][3]["tool_results"][0]
    transfer = {
        "request_id": "t2",
        "tool_name": "transfer",
        "result": {"result_type": "transfer_to_number_sip_success"},
    }
    steps = [
        {"type": "edge", "target_node_id": "look"},
        {"type": "nested_tools", "requests": [asked], "results": [answered, transfer]},
    ]
    outcome = {"result_value": json.dumps({"steps": steps})} if is_lite else {"result": {"steps": steps}}
    payload["transcript"][2]["tool_calls"] = [{"type": "workflow", "request_id": "w", "tool_name": "notify"}]
    payload["transcript"][3]["tool_results"] = [{"type": "workflow", "request_id": "w", **outcome}]
    call = read_payload(payload, "elevenlabs")
    assert [tool.name for turn in call.turns for tool in turn.tool_calls] == ["find_repair", "transfer"]
    assert (call.turns[2].node, call.disconnection_kind, call.transfers[0].succeeded) == ("look", "transfer", True)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (21, 22, (21, 22, 4)),
        (21, 4.5, (21, None, None)),
        (3, 4.5, (None, None, None)),
        (4.51, 7, (None, 7, 4)),
        (5.5, 22, (None, 22, 4)),
        # The caller really did begin just before the agent.
        (5.5, 7, (5.5, 7, 4)),
    ],
)
def test_livekits_times_from_an_earlier_turn_are_unknown(start, end, expected):
    payload, origin = payloads.livekit_call(), START.timestamp()
    for role, first, last, more in (("user", start, end, {}), ("assistant", 26, 27, {"e2e_latency": 4})):
        metrics = {"started_speaking_at": origin + first, "stopped_speaking_at": origin + last, **more}
        payload["chat_history"]["items"].append({"role": role, "content": ["Thank you."], "metrics": metrics})
    *_, caller, agent = read_payload(payload, "livekit").turns
    assert (caller.start, caller.end, agent.latency_seconds) == expected


def test_retell_joins_a_sentence_that_overlap_split():
    rows = [("agent", "Your bike is", 1, 2), ("user", "Yes?", 1.8, 2.1), ("agent", "ready.", 2.1, 3)]
    log = [
        {"role": role, "content": words, "words": [{"start": start, "end": end}]} for role, words, start, end in rows
    ]
    call = read("retell", transcript_with_tool_calls=log)
    assert [(turn.text, turn.start, turn.end) for turn in call.turns] == [
        ("Your bike is ready.", 1, 3),
        ("Yes?", 1.8, 2.1),
    ]


def test_retell_times_a_transfer_and_keeps_keypad_input_apart_from_speech():
    log = [
        *({"role": "dtmf", "digit": digit} for digit in "42"),
        {"role": "tool_call_invocation", "tool_call_id": "t", "name": "desk", "type": "transfer_call", "time_sec": 9},
        {"role": "transfer_target", "content": "Workshop.", "words": [{"start": 20, "end": 21}]},
    ]
    call = read("retell", transcript_with_tool_calls=log, disconnection_reason="transfer_bridged")
    assert [(turn.role, turn.text) for turn in call.turns] == [
        ("other", "[keypad] 42"),
        ("agent", ""),
        ("other", "Workshop."),
    ]
    assert call.transfers[0].model_dump() == {"requested_at": 9, "connected_at": 20, "succeeded": True}


def test_latencies_that_cannot_be_matched_to_replies_stay_unknown():
    assert not any(turn.latency_seconds for turn in read("retell", latency={"e2e": {"values": [900, 800]}}).turns)


def test_vapi_reads_a_call_that_never_connected_and_a_greeting_that_nobody_answered():
    call = read("vapi", artifact=None, startedAt=None, endedAt=None, endedReason="call.start.error-get-transport")
    assert (call.turns, call.started_at, call.duration_seconds, call.disconnection_kind) == ((), START, None, "error")
    assert call.extracted["call_successful"] is False
    assert read("vapi", endedReason="customer-did-not-answer").voicemail is True


@pytest.mark.parametrize(("answer", "error"), [("Execution was abandoned", None), ("Tool not found", True)])
def test_elevenlabs_blames_a_missing_tool_but_not_one_that_the_caller_cut_off(answer, error):
    payload = payloads.elevenlabs_call()
    payload["transcript"][3]["tool_results"][0].update(result_value=answer, is_error=True, tool_has_been_called=False)
    [tool] = read_payload(payload, "elevenlabs").turns[2].tool_calls
    assert (tool.error, tool.executed) == (error, False)


def test_elevenlabs_keeps_an_unanswered_call():
    event = {"type": "call_initiation_failure", "data": {"conversation_id": "c", "failure_reason": "busy"}}
    assert read_payload(event, "elevenlabs").disconnection_kind == "no_answer"


def test_livekit_reads_the_node_spelling():
    items = [
        {"type": "function_call", "callId": "t", "name": "find", "args": "{}", "createdAt": START.timestamp() * 1000},
        {"type": "function_call_output", "callId": "t", "output": "no", "isError": True},
    ]
    call = read_payload({"external_id": "c", "items": items}, "livekit")
    assert (call.started_at, call.turns[0].tool_calls[0].error) == (START, True)


def test_a_late_tool_result_replaces_its_placeholder():
    payload = payloads.messages_call()
    payload["messages"][4]["content"] = "IN_PROGRESS"
    payload["messages"].append(
        {"role": "developer", "content": '{"type":"async_tool","tool_call_id":"t1","result":"ok"}'}
    )
    call = read_payload(payload, "messages")
    assert (call.turns[2].tool_calls[0].result, call.instructions) == ("ok", PROMPT)


def test_dograh_reads_passages_and_a_failed_transfer_from_tool_results():
    payload = payloads.dograh_call()
    answer = payload["logs"]["realtime_feedback_events"][8]["payload"]
    answer.update(function_name="retrieve_from_knowledge_base", result="{'chunks': [{'text': 'Open at nine.'}]}")
    assert read_payload(payload, "dograh").turns[2].knowledge == ("Open at nine.",)
    answer.update(function_name="to_workshop", result="{'status': 'transfer_failed'}")
    call = read_payload(payload, "dograh")
    assert (call.transfers[0].requested_at, call.transfers[0].succeeded) == (5, False)


def test_elevenlabs_finds_a_transfer_in_a_lite_payload():
    payload = payloads.elevenlabs_call()
    payload["transcript"][3]["tool_results"][0]["result_value"] = '{"result_type": "transfer_to_number_sip_success"}'
    call = read_payload(payload, "elevenlabs")
    assert (call.disconnection_kind, call.transfers[0].succeeded) == ("transfer", True)


def test_vapi_reads_workflow_nodes_and_transfers():
    payload = payloads.vapi_call(endedReason="assistant-forwarded-call")
    log = payload["artifact"]["messages"]
    payload["artifact"]["nodes"] = [
        {"nodeName": "Greet", "messages": log[:3]},
        {"nodeName": "Tell", "messages": log[5:]},
    ]
    payload["artifact"]["transfers"] = [{"status": "busy"}, {}]
    call = read_payload(payload, "vapi")
    assert [turn.node for turn in call.turns if turn.text] == ["Greet", "Greet", "Tell"]
    assert [transfer.succeeded for transfer in call.transfers] == [False, True]


@pytest.mark.parametrize(
    ("said", "kept"), [("Greet Ann at 9.", "Greet {{ customer.name }} at {{hour}}."), ("Greet Bo.", "Greet Bo.")]
)
def test_vapis_prompt_stays_unfilled_where_the_variables_explain_it(said, kept):
    unfilled = [{"role": "system", "content": "Greet {{ customer.name }} at {{hour}}."}]
    log = [{"role": "system", "message": said}, {"role": "bot", "message": "Hello."}]
    artifact = {"messages": log, "variableValues": {"customer": {"name": "Ann"}, "hour": 9}}
    assert read("vapi", assistant={"model": {"messages": unfilled}}, artifact=artifact).instructions == kept
