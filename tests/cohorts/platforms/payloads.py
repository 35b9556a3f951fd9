"""One short call to a bicycle shop, as each platform would send it."""

from datetime import UTC, datetime, timedelta

START = datetime(2026, 5, 4, 10, 0, tzinfo=UTC)
GREETING, REQUEST, REPLY = "Spoke Cycles, hello.", "Is my bike ready?", "It is ready."
PROMPT = "You answer for a bicycle shop."


def retell_call(call_id="call_1", started=START, **changes):
    def spoken(role, content, start, end):
        return {"role": role, "content": content, "words": [{"word": content, "start": start, "end": end}]}

    return {
        "call_id": call_id,
        "agent_id": "agent_shop",
        "agent_name": "Shop",
        "agent_version": 0,
        "call_status": "ended",
        "start_timestamp": int(started.timestamp() * 1000),
        "duration_ms": 30_000,
        "disconnection_reason": "user_hangup",
        "recording_url": "https://recordings.example/1.wav",
        "public_log_url": "https://secret.example/log",
        "latency": {"e2e": {"values": [1500]}},
        "transcript_with_tool_calls": [
            {"role": "node_transition", "new_node_name": "Greet"},
            spoken("agent", GREETING, 0.5, 2.0),
            spoken("user", REQUEST, 3.0, 4.5),
            {"role": "node_transition", "new_node_name": "Look up"},
            {"role": "tool_call_invocation", "tool_call_id": "t1", "name": "find_repair", "arguments": '{"tag": 7}'},
            {"role": "tool_call_result", "tool_call_id": "t1", "content": '{"ready": true}', "successful": True},
            spoken("agent", REPLY, 6.0, 7.0),
        ],
        "call_analysis": {"in_voicemail": False, "custom_analysis_data": {"repair_ready": True}},
    } | changes


def vapi_call(call_id="call_1", started=START, **changes):
    def spoken(role, message, start, end):
        origin = started.timestamp() * 1000
        times = {"secondsFromStart": start, "time": origin + start * 1000, "endTime": origin + end * 1000}
        return {"role": role, "message": message, "duration": 900} | times

    tool = {"id": "t1", "function": {"name": "find_repair", "arguments": '{"tag": 7}'}}
    return {
        "id": call_id,
        "orgId": "org",
        "assistantId": "agent_shop",
        "status": "ended",
        "createdAt": started.isoformat(),
        "startedAt": started.isoformat(),
        "endedAt": (started + timedelta(seconds=30)).isoformat(),
        "endedReason": "customer-ended-call",
        "monitor": {"controlUrl": "https://secret.example/control"},
        "analysis": {"successEvaluation": "false", "structuredData": {"repair_ready": True}},
        "artifact": {
            "variableValues": {"transport": {"callUrl": "https://secret.example/join"}},
            "performanceMetrics": {"turnLatencies": [{"turnLatency": 1500}]},
            "messages": [
                {"role": "system", "message": PROMPT},
                spoken("bot", GREETING, 0.5, 2.0),
                spoken("user", REQUEST, 3.0, 4.5),
                {"role": "tool_calls", "message": "", "toolCalls": [tool]},
                {"role": "tool_call_result", "toolCallId": "t1", "name": "find_repair", "result": '{"ready": true}'},
                spoken("bot", REPLY, 6.0, 7.0),
            ],
        },
    } | changes


def vapi_report(call_id="call_1"):
    stale = {"id": call_id, "assistantId": "agent_shop", "status": "queued"}
    outcome = {name: value for name, value in vapi_call().items() if name not in stale}
    return {"message": outcome | {"type": "end-of-call-report", "call": stale}}


def elevenlabs_call(call_id="call_1", started=START, **changes):
    def stages(**seconds):
        metrics = {f"convai_{name}": {"elapsed_time": value} for name, value in seconds.items()}
        return {"conversation_turn_metrics": {"metrics": metrics}}

    tool = {"request_id": "t1", "tool_name": "find_repair", "tool_has_been_called": True}
    asked = tool | {"params_as_json": '{"tag": 7}', "tool_details": {"url": "https://secret.example/tool"}}
    answered = tool | {"result_value": '{"ready": true}', "is_error": False, "tool_latency_secs": 0.4}
    return {
        "conversation_id": call_id,
        "agent_id": "agent_shop",
        "status": "done",
        "metadata": {
            "start_time_unix_secs": int(started.timestamp()),
            "call_duration_secs": 30,
            "termination_reason": "Call ended by remote party",
        },
        "conversation_initiation_client_data": {"dynamic_variables": {"secret__hook": "https://secret.example"}},
        "analysis": {"data_collection_results": {"repair_ready": {"value": True}}},
        "transcript": [
            {"role": "agent", "message": GREETING, "time_in_call_secs": 0, "interrupted": True},
            {"role": "user", "message": REQUEST, "time_in_call_secs": 3} | stages(asr_trailing_service_latency=0.1),
            {"role": "agent", "message": None, "tool_calls": [asked]} | stages(llm_service_ttfb=0.3),
            {"role": "agent", "message": None, "tool_results": [answered]},
            {"role": "agent", "message": REPLY, "time_in_call_secs": 6}
            | stages(llm_service_ttf_sentence=0.5, tts_service_ttfb=0.2),
        ],
    } | changes


def dograh_call(call_id=1, started=START, **changes):
    def at(seconds):
        return (started + timedelta(seconds=seconds)).isoformat()

    def event(kind, logged, **payload):
        return {"type": f"rtf-{kind}", "timestamp": at(logged), "payload": payload}

    events = [
        event("node-transition", 0, node_name="Greet"),
        event("bot-text", 2, text=GREETING, timestamp=at(0.5), end_timestamp=at(2)),
        event("user-transcription", 4, text="Is my", final=False),
        event("user-transcription", 5, text=REQUEST, final=True, timestamp=at(3), end_timestamp=at(4.5)),
        event("node-transition", 5, node_name="Look up", previous_node_name="Greet"),
        event("function-call-start", 5, function_name="asks_about_repair", tool_call_id="edge"),
        event("function-call-end", 5, tool_call_id="edge", result="{'status': 'done'}"),
        event("function-call-start", 5, function_name="find_repair", tool_call_id="t1", arguments={"tag": 7}),
        event("function-call-end", 6, tool_call_id="t1", result="{'ready': True}"),
        event("latency-measured", 6, latency_seconds=1.5),
        event("bot-text", 7, text=REPLY, timestamp=at(6), end_timestamp=at(7)),
    ]
    return {
        "id": call_id,
        "workflow_id": 5,
        "definition_id": 12,
        "is_completed": True,
        "created_at": started.isoformat(),
        "transcript_public_url": "https://secret.example/transcript",
        "recording_url": "recordings/1.wav",
        "cost_info": {"call_duration_seconds": 30},
        "gathered_context": {"call_disposition": "user_hangup", "extracted_variables": {"repair_ready": True}},
        "logs": {"realtime_feedback_events": events},
    } | changes


def livekit_call(call_id="call_1", started=START, **changes):
    origin = started.timestamp()

    def spoken(role, words, start, end, **metrics):
        metrics |= {"started_speaking_at": origin + start, "stopped_speaking_at": origin + end}
        return {"type": "message", "role": role, "content": [words], "metrics": metrics, "created_at": origin + end}

    items = [
        {"type": "agent_handoff", "new_agent_id": "shop"},
        {"type": "agent_config_update", "instructions": PROMPT},
        spoken("assistant", GREETING, 0.5, 2.0),
        spoken("user", REQUEST, 3.0, 4.5),
        {"type": "function_call", "call_id": "t1", "name": "find_repair", "arguments": '{"tag": 7}'},
        {"type": "function_call_output", "call_id": "t1", "output": '{"ready": true}', "is_error": False},
        spoken("assistant", REPLY, 6.0, 7.0, e2e_latency=1.5),
    ]
    return {
        "job_id": call_id,
        "audio_recording_started_at": origin,
        "timestamp": origin + 30,
        "events": [{"type": "close", "reason": "participant_disconnected"}],
        "chat_history": {"items": items},
    } | changes


def messages_call(call_id="call_1", **changes):
    tool = {"id": "t1", "function": {"name": "find_repair", "arguments": '{"tag": 7}'}}
    messages = [
        {"role": "system", "content": PROMPT},
        {"role": "assistant", "content": f"● {GREETING}"},
        {"role": "user", "content": [{"type": "text", "text": REQUEST}]},
        {"role": "assistant", "tool_calls": [tool]},
        {"role": "tool", "tool_call_id": "t1", "content": '{"ready": true}'},
        {"role": "assistant", "content": REPLY},
    ]
    return {"external_id": call_id, "messages": messages} | changes


CALLS = {
    "retell": retell_call,
    "vapi": vapi_call,
    "elevenlabs": elevenlabs_call,
    "dograh": dograh_call,
    "livekit": livekit_call,
    "messages": messages_call,
}
