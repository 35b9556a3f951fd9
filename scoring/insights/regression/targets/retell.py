"""Retell's test case definitions. They take no history, so a simulated caller plays the call from its start."""

from collections import Counter
from collections.abc import Iterator

from scoring.insights.regression.cases import Case, RecordedTool
from scoring.insights.regression.targets.target import (
    UNUSED_TOOL,
    Json,
    Target,
    arguments_of,
    caller_brief,
    result_of,
    text_of,
    text_variables,
)

NO_ENGINE = "YOUR_LLM_ID"


def test(case: Case, engine: str) -> Json:
    return {
        "name": case.name,
        "user_prompt": caller_brief(case),
        "metrics": [case.to_pass],
        "response_engine": (
            {"type": "conversation-flow", "conversation_flow_id": engine}
            if engine.startswith("conversation_flow")
            else {"type": "retell-llm", "llm_id": engine or NO_ENGINE}
        ),
        "dynamic_variables": text_variables(case),
        "tool_mocks": list(_mocks(case)),
    }


def _mocks(case: Case) -> Iterator[Json]:
    """A call that matches no mock runs the real tool, so every tool ends with one that matches anything."""
    uses, failures_last = Counter(tool.name for tool in case.tools), sorted(case.tools, key=lambda tool: tool.failed)
    for tool in {(tool.name, text_of(tool.arguments)): tool for tool in failures_last}.values():
        if uses[tool.name] > 1 and (arguments := arguments_of(tool)):
            yield _mock(tool, {"type": "partial_match", "args": arguments})
    for tool in {tool.name: tool for tool in failures_last}.values():
        yield _mock(tool, {"type": "any"})
    for name in case.other_tools:
        yield {"tool_name": name, "input_match_rule": {"type": "any"}, "output": text_of(UNUSED_TOOL)}


def _mock(tool: RecordedTool, rule: Json) -> Json:
    connected = {"result": not tool.failed} if tool.hands_over else {}
    return {"tool_name": tool.name, "input_match_rule": rule, "output": result_of(tool), **connected}


TARGET = Target(
    label="Retell",
    test=test,
    how_to_run=(
        "Send each test to POST /create-test-case-definition, then run them with POST /create-batch-test. "
        "Retell runs a tool for real if it has no mock."
    ),
    file_name="retell-tests.json",
    runs_unmocked=lambda _case: True,
)
