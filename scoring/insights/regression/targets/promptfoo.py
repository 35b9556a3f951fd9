"""promptfoo's tests of the next reply. Its simulated caller runs on promptfoo's servers, so no test uses that."""

from collections.abc import Iterator, Sequence

import yaml

from scoring.insights.regression.cases import Case, CaseTurn
from scoring.insights.regression.targets.target import (
    JUDGE_MODEL,
    Json,
    Target,
    arguments_of,
    result_of,
    script,
    text_of,
    text_variables,
)

TURNS_FOR_THE_GRADER = 8
PROMPT = (
    '[{"role": "system", "content": {{ agent_prompt | dump }} }'
    "{% for message in history.messages %}, {{ message | dump }}{% endfor %}]"
)


def test(case: Case, _engine: str) -> Json | None:
    if case.history is None:
        return None
    before = script(case.history[-TURNS_FOR_THE_GRADER:]) or "(Nothing has been said yet.)"
    rubric = f"The output is a voice agent's next reply. It must meet this: {case.to_pass}\nIt follows:\n{before}"
    retrieved = [{"role": "system", "content": f"From the knowledge base: {passage}"} for passage in case.knowledge]
    variables = {name: value for name, value in text_variables(case).items() if name != "agent_prompt"}
    return {
        "description": case.name,
        # A bare list would be taken for several values to try in turn.
        "vars": variables | {"history": {"messages": [*retrieved, *_messages(case.history)]}},
        "assert": [{"type": "llm-rubric", "value": rubric}],
    }


def _messages(turns: Sequence[CaseTurn]) -> Iterator[Json]:
    for number, turn in enumerate(turns):
        for place, tool in enumerate(turn.tools):
            call_id, function = f"call_{number}_{place}", {"name": tool.name, "arguments": text_of(arguments_of(tool))}
            yield {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
            yield {"role": "tool", "tool_call_id": call_id, "content": result_of(tool)}
        if turn.text:
            yield {"role": "assistant" if turn.role == "agent" else "user", "content": turn.text}


def config_file(title: str, tests: list[Json]) -> str:
    config = {
        "description": title,
        "prompts": [PROMPT],
        "providers": [f"openai:chat:{JUDGE_MODEL}"],
        "defaultTest": {"vars": {"agent_prompt": "file://prompt.txt"}},
        "tests": tests,
    }
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


TARGET = Target(
    label="promptfoo",
    test=test,
    how_to_run=(
        "Save your agent's prompt as prompt.txt beside the file, name its model and tools under providers, "
        "and run promptfoo eval."
    ),
    file_name="promptfooconfig.yaml",
    file=config_file,
    left_out="Its fault has no one place in the call, and promptfoo's simulated caller would send it to their servers.",
)
