"""ElevenLabs' agent tests: of the next reply, or a simulation where the fault has no one place."""

from collections.abc import Iterator, Sequence

from scoring.insights.regression.cases import Case, CaseTurn
from scoring.insights.regression.targets.target import (
    Json,
    Target,
    arguments_of,
    caller_brief,
    result_of,
    text_of,
    text_variables,
)

MAX_TURNS = 50


def test(case: Case, _engine: str) -> Json:
    # The platform sets its own variables, and takes none with their prefix.
    variables = {name: value for name, value in text_variables(case).items() if not name.startswith("system__")}
    shared = {"name": case.name, "dynamic_variables": variables}
    if case.history is None:
        return {
            "type": "simulation",
            **shared,
            "simulation_scenario": caller_brief(case),
            "success_conditions": [case.to_pass],
            "simulation_max_turns": min(MAX_TURNS, len(case.caller_lines) + 3),
            # Its mocks go by tool id, which a call does not hold. This way no tool runs for real.
            "tool_mock_config": {"mocking_strategy": "all", "fallback_strategy": "raise_error"},
        }
    bad = {"failure_examples": [{"type": "failure", "response": case.bad_reply}]} if case.bad_reply else {}
    return {
        "type": "llm",
        **shared,
        "chat_history": list(_history(case.history)),
        "success_condition": case.to_pass,
        **bad,
    }


def _history(turns: Sequence[CaseTurn]) -> Iterator[Json]:
    seconds = 0
    for number, turn in enumerate(turns):
        seconds = max(seconds, int(turn.seconds or 0))
        for place, tool in enumerate(turn.tools):
            which = {"request_id": f"call_{number}_{place}", "tool_name": tool.name, "tool_has_been_called": True}
            asked = which | {"params_as_json": text_of(arguments_of(tool))}
            answered = which | {"result_value": result_of(tool), "is_error": tool.failed}
            yield {"role": "agent", "time_in_call_secs": seconds, "tool_calls": [asked]}
            yield {"role": "agent", "time_in_call_secs": seconds, "tool_results": [answered]}
        if turn.text:
            role = "agent" if turn.role == "agent" else "user"
            yield {"role": role, "time_in_call_secs": seconds, "message": turn.text}


TARGET = Target(
    label="ElevenLabs",
    test=test,
    how_to_run=(
        "Send each test to POST /v1/convai/agent-testing/create. In a simulation every tool is mocked, "
        "and gives an error unless it has a mock of its own in ElevenLabs."
    ),
    file_name="elevenlabs-tests.json",
)
