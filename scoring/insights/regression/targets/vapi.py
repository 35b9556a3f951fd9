"""Vapi's evals, which test the next reply. A fault with no one place becomes a simulation's scenario."""

from collections.abc import Iterator

from scoring.insights.regression.cases import Case, CaseTurn
from scoring.insights.regression.targets.target import (
    JUDGE_MODEL,
    Json,
    Target,
    arguments_of,
    caller_brief,
    circumstances,
    fitted,
    one_result_each,
    result_of,
    text_variables,
)

MAX_NAME, MAX_DESCRIPTION, MAX_MESSAGE, MAX_INSTRUCTIONS = 80, 500, 1000, 10_000


def test(case: Case, _engine: str) -> Json:
    if case.history is None:
        return _scenario(case)
    # An eval has no place for variables.
    setting = [{"role": "system", "content": known}] if (known := circumstances(case)) else []
    judging = [
        {
            "role": "system",
            "content": (
                "You judge the last message of a conversation, which is a voice agent's. "
                f"It must meet this: {case.to_pass}\nAnswer with one word, pass or fail."
            ),
        },
        {"role": "user", "content": "The conversation: {{messages}}"},
    ]
    judge = {"type": "ai", "model": {"provider": "openai", "model": JUDGE_MODEL, "messages": judging}}
    return {
        "type": "chat.mockConversation",
        "name": fitted(case.name, MAX_NAME),
        "description": fitted(case.failure, MAX_DESCRIPTION),
        "messages": [
            *setting,
            *(message for turn in case.history for message in _messages(turn)),
            {"role": "assistant", "judgePlan": judge},
        ],
    }


def _messages(turn: CaseTurn) -> Iterator[Json]:
    for tool in turn.tools:
        yield {"role": "assistant", "toolCalls": [{"name": tool.name, "arguments": arguments_of(tool)}]}
        yield {"role": "tool", "content": result_of(tool)}
    role = "assistant" if turn.role == "agent" else "user"
    for start in range(0, len(turn.text), MAX_MESSAGE):
        yield {"role": role, "content": turn.text[start : start + MAX_MESSAGE]}


def _scenario(case: Case) -> Json:
    question = f"True if the call meets this, and false otherwise: {case.to_pass}"
    output = {"name": "met", "description": question, "schema": {"type": "boolean", "description": question}}
    return {
        "name": fitted(case.name, MAX_NAME),
        "instructions": fitted(caller_brief(case), MAX_INSTRUCTIONS),
        "evaluations": [{"structuredOutput": output, "comparator": "=", "value": True, "required": True}],
        "toolMocks": [
            {"toolName": name, "result": result, "enabled": True} for name, result in one_result_each(case).items()
        ],
        "targetOverrides": {"variableValues": text_variables(case)},
    }


TARGET = Target(
    label="Vapi",
    test=test,
    how_to_run=(
        "Send a test that has messages to POST /eval, and one that has instructions to POST /eval/simulation/scenario. "
        "A simulation runs a tool for real if it has no mock."
    ),
    file_name="vapi-tests.json",
    runs_unmocked=lambda case: case.history is None,
)
