"""LiveKit's simulation scenarios. The agent's own code reads `userdata`, and so has to mock its tools from it."""

import yaml

from scoring.insights.regression.cases import Case
from scoring.insights.regression.targets.target import Json, Target, caller_brief, one_result_each


def test(case: Case, _engine: str) -> Json:
    return {
        "label": case.name,
        "instructions": caller_brief(case),
        "agent_expectations": case.to_pass,
        "tags": {"source": "callqa", "call": case.external_id},
        "userdata": {"variables": case.variables, "tool_results": one_result_each(case)},
    }


def scenarios_file(title: str, tests: list[Json]) -> str:
    return yaml.safe_dump({"name": title, "scenarios": tests}, sort_keys=False, allow_unicode=True)


TARGET = Target(
    label="LiveKit",
    test=test,
    how_to_run=(
        "Run lk agent simulate agent.py --scenarios scenarios.yaml. LiveKit mocks nothing by itself: "
        "in a simulation, your agent must answer each tool from tool_results in the scenario's userdata."
    ),
    file_name="scenarios.yaml",
    file=scenarios_file,
)
