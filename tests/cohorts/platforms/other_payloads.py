"""The bicycle shop's call from the platforms that have no connection."""

from datetime import timedelta

from tests.cohorts.platforms.payloads import GREETING, PROMPT, REPLY, REQUEST, START

VARIABLES = {"name": "Ines"}


def bland_call(**changes):
    rows = [("assistant", GREETING), ("user", REQUEST), ("agent-action", "Looked it up"), ("assistant", REPLY)]
    return {
        "call_id": "call_1",
        "completed": True,
        "status": "completed",
        "created_at": (START - timedelta(seconds=9)).isoformat(),
        "started_at": START.isoformat(),
        "call_length": 0.5,
        "call_ended_by": "USER",
        "variables": VARIABLES,
        "concatenated_transcript": " \n ".join(f"{user}: {words}" for user, words in rows),
        "transcripts": [{"user": user, "text": words} for user, words in rows],
    } | changes


def synthflow_call(**changes):
    return {
        "status": "completed",
        "lead": {"name": "Ines", "phone_number": "+12025550100"},
        "call": {
            "call_id": "call_1",
            "model_id": "shop",
            "status": "completed",
            "end_call_reason": "human_goodbye",
            "start_time": "2026-05-04T12:00:00+02:00",
            "duration": 30,
            "transcript": f"\nbot: {GREETING}\nhuman: {REQUEST}\nbot: {REPLY}",
        },
        "executed_actions": {
            "ready": {"action_type": "extract_info_action_type", "return_value": {"repair_ready": True}}
        },
    } | changes


def ultravox_call(**changes):
    def message(role, words, **more):
        return {"role": f"MESSAGE_ROLE_{role}", "text": words, "medium": "MESSAGE_MEDIUM_VOICE", **more}

    tool = {"invocationId": "t1", "toolName": "find_repair"}
    return {
        "callId": "call_1",
        "joined": START.isoformat(),
        "ended": (START + timedelta(seconds=30)).isoformat(),
        "endReason": "hangup",
        "joinUrl": "wss://secret.example/join",
        "agent": {"agentId": "shop", "name": "Shop"},
        "systemPrompt": PROMPT,
        "templateContext": VARIABLES,
        "messages": [
            message("AGENT", GREETING),
            message("USER", REQUEST, timespan={"start": "3s", "end": "4.500s"}),
            message("TOOL_CALL", '{"tag": 7}', **tool),
            message("TOOL_RESULT", "Try later.", errorDetails="HTTP 500", **tool),
            message("AGENT", REPLY),
        ],
    } | changes


def bolna_call(**changes):
    return {
        "id": "call_1",
        "agent_id": "shop",
        "status": "completed",
        "created_at": START.isoformat(),
        "conversation_time": 30,
        "transcript": f"assistant: {GREETING}\nuser: {REQUEST}\nassistant: {REPLY}\n",
        "telephony_data": {"duration": "33", "call_type": "outbound", "hangup_by": "Callee"},
        "context_details": {"recipient_data": VARIABLES},
    } | changes


def amazon_connect_call(**changes):
    rows = [("a", GREETING, 500, 2000), ("c", REQUEST, 3000, 4500), ("a", REPLY, 6000, 7000)]
    return {
        "JobStatus": "COMPLETED",
        "Participants": [
            {"ParticipantId": "a", "ParticipantRole": "AGENT"},
            {"ParticipantId": "c", "ParticipantRole": "CUSTOMER"},
        ],
        "ConversationCharacteristics": {"TotalConversationDurationMillis": 30_000},
        "CustomerMetadata": {"ContactId": "call_1", "InputS3Uri": "s3://secret.example/call_1_20260504T10:00_UTC.wav"},
        "Transcript": [
            {"ParticipantId": who, "Content": words, "BeginOffsetMillis": start, "EndOffsetMillis": end}
            for who, words, start, end in rows
        ],
    } | changes


OTHER_CALLS = {
    "bland": bland_call,
    "synthflow": synthflow_call,
    "ultravox": ultravox_call,
    "bolna": bolna_call,
    "amazon_connect": amazon_connect_call,
}
