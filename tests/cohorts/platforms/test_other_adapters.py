import pytest

from cohorts.calls.platforms.sources import detect_source, read_payload
from cohorts.calls.transcript import InvalidCall
from tests.cohorts.platforms.other_payloads import OTHER_CALLS, VARIABLES
from tests.cohorts.platforms.payloads import GREETING, PROMPT, REPLY, REQUEST, START


def read(source, **changes):
    return read_payload(OTHER_CALLS[source](**changes), source)


@pytest.mark.parametrize("source", OTHER_CALLS)
def test_each_gives_the_same_call(source):
    call = read(source)
    assert detect_source(OTHER_CALLS[source]()) == source
    assert (call.external_id, call.started_at, call.duration_seconds) == ("call_1", START, 30)
    spoken = [(turn.role, turn.text) for turn in call.turns]
    assert spoken == [("agent", GREETING), ("caller", REQUEST), ("agent", REPLY)]
    assert call.tools_recorded is (source in ("synthflow", "ultravox"))
    assert "secret.example" not in call.model_dump_json()
    if source != "amazon_connect":
        assert (call.disconnection_kind, call.metadata["variables"]) == ("caller_hangup", VARIABLES)


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        ("bland", {"completed": False, "status": None}),
        ("synthflow", {"call": {"call_id": "call_1", "status": "in-progress"}}),
        ("ultravox", {"ended": None}),
        ("ultravox", {"event": "call.joined"}),
        ("bolna", {"status": "call-disconnected"}),
        ("amazon_connect", {"JobStatus": "IN_PROGRESS"}),
    ],
)
def test_an_unfinished_call_is_ignored(source, changes):
    assert read(source, **changes) is None


@pytest.mark.parametrize(
    ("source", "changes", "cause"),
    [
        ("bolna", {"transcript": "Hello there."}, "No line starts with a speaker"),
        ("ultravox", {"next": "https://api.example/more"}, "one page"),
        ("amazon_connect", {"JobStatus": "FAILED"}, "could not analyse"),
    ],
)
def test_a_call_that_would_lose_speech_is_refused(source, changes, cause):
    with pytest.raises(InvalidCall, match=cause):
        read(source, **changes)


def test_bland_falls_back_on_its_flat_transcript_and_prefers_the_corrected_length():
    call = read("bland", transcripts=None, corrected_duration="41", answered_by="voicemail")
    assert (call.turns, call.duration_seconds, call.voicemail) == (read("bland").turns, 41, True)


def test_a_synthflow_action_goes_to_the_first_reply_after_its_arguments_were_said():
    payload = OTHER_CALLS["synthflow"]()
    payload["call"]["transcript"] += "\nhuman: I will come on Friday.\nbot: Noted.\nhuman: Bye."
    payload["executed_actions"]["book"] = {"parameters_from_llm": {"day": "friday"}, "error_message": "Timed out"}
    call = read_payload(payload, "synthflow")
    assert [(turn.text, tool.name, tool.error) for turn in call.turns for tool in turn.tool_calls] == [
        ("Noted.", "book", True)
    ]
    assert call.extracted == {"repair_ready": True}


def test_ultravox_reads_times_failed_tools_and_a_bare_list():
    call = read("ultravox")
    assert (call.agent, call.instructions, call.turns[1].start, call.turns[1].end) == ("shop", PROMPT, 3, 4.5)
    assert (call.turns[2].tool_calls[0].result, call.turns[2].tool_calls[0].error) == ("Try later.", True)
    cue = {"role": "MESSAGE_ROLE_USER", "text": "(New Call)", "medium": "MESSAGE_MEDIUM_TEXT"}
    bare = read_payload({"external_id": "mine", "results": [cue, *OTHER_CALLS["ultravox"]()["messages"]]}, "ultravox")
    assert (bare.external_id, bare.turns[0].role, bare.turns[1:]) == ("mine", "other", call.turns)


def test_in_amazon_connect_a_bot_is_the_agent_unless_an_agent_speaks():
    def roles(*names):
        log = [{"ParticipantRole": name, "Content": "Hello."} for name in names]
        return [turn.role for turn in read("amazon_connect", Transcript=log).turns]

    assert roles("SYSTEM", "CUSTOMER") == ["agent", "caller"]
    assert roles("SYSTEM", "CUSTOMER", "AGENT") == ["other", "caller", "agent"]


@pytest.mark.parametrize("named", [{}, {"name": "book"}])
@pytest.mark.parametrize("ids", [("", ""), ("t1", "t2")])
def test_results_that_have_no_id_go_to_their_calls_in_order(named, ids):
    tools = [{"id": key, "function": {"name": "book", "arguments": {"seat": seat}}} for seat, key in enumerate(ids)]
    messages = [
        {"role": "assistant", "tool_calls": tools},
        *({"role": "tool", "content": content, **named} for content in ("booked", "sold out")),
        {"role": "assistant", "content": "One seat is booked."},
    ]
    [turn] = read_payload({"external_id": "c1", "messages": messages}, "messages").turns
    assert [(tool.arguments["seat"], tool.result) for tool in turn.tool_calls] == [(0, "booked"), (1, "sold out")]
