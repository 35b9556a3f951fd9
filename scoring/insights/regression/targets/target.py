"""What a target is, and the wording that several of them share."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scoring.insights.regression.cases import Case, CaseTurn, RecordedTool
from scoring.judge.text import shortened

Json = dict[str, Any]
JUDGE_MODEL = "gpt-4.1"
UNUSED_TOOL = {"status": "ok"}
TEMPLATE_MARK = re.compile(r"\{(?=[{%#])|#(?=\})")
# promptfoo reads a file, or runs code, for a value that starts like this.
LOADER = re.compile(r"^(file|package):")


def as_json(_title: str, tests: list[Json]) -> str:
    return json.dumps(tests, ensure_ascii=False, indent=2) + "\n"


@dataclass(frozen=True, kw_only=True)
class Target:
    label: str
    # Given the case and the id of the agent's engine, if known. None means that the platform cannot run this case.
    test: Callable[[Case, str], Json | None]
    how_to_run: str
    file_name: str
    file: Callable[[str, list[Json]], str] = as_json
    renders_templates: bool = True
    left_out: str = ""
    # Whether the platform would run a tool for real that the test of this case has no mock for.
    runs_unmocked: Callable[[Case], bool] = lambda _case: False


def as_plain_text(case: Case) -> Case:
    """Platforms render a test as a template, so a caller who says `{{` must not start one. A space breaks the mark."""
    return Case.model_validate(defused(case.model_dump()))


def defused(value: Any) -> Any:
    if isinstance(value, str):
        return LOADER.sub(r"\1 :", TEMPLATE_MARK.sub(r"\g<0> ", value))
    if isinstance(value, dict):
        return {defused(name): defused(part) for name, part in value.items()}
    return [defused(part) for part in value] if isinstance(value, list) else value


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def text_variables(case: Case) -> dict[str, str]:
    return {name: text_of(value) for name, value in case.variables.items() if value is not None}


def arguments_of(tool: RecordedTool) -> Json:
    """Some sources keep the arguments as JSON text."""
    arguments = tool.arguments
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = defused(json.loads(arguments))
    return arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}


def result_of(tool: RecordedTool) -> str:
    return text_of(UNUSED_TOOL if tool.result is None else tool.result)


def one_result_each(case: Case) -> dict[str, str]:
    """For platforms that take one answer a tool. A failure goes before a success, as it is what the test is about."""
    results = {tool.name: result_of(tool) for tool in sorted(case.tools, key=lambda tool: tool.failed)}
    return results | dict.fromkeys(case.other_tools, text_of(UNUSED_TOOL))


def fitted(text: str, length: int) -> str:
    return text if len(text) <= length else shortened(text, length - 1)


def circumstances(case: Case) -> str:
    facts = [f"Today is {case.date:%A, %B} {case.date.day}, {case.date.year}."] if case.date else []
    return "\n".join(facts + [f"{name}: {value}" for name, value in text_variables(case).items()])


def caller_brief(case: Case) -> str:
    day = f" The call took place on {case.date}." if case.date else ""
    lines = "\n".join(f"- {line}" for line in case.caller_lines) or "- (The caller said nothing.)"
    return (
        f"You are a caller repeating a phone call.{day} Want what that caller wanted, give the same details when "
        "asked, and keep to their words where they fit. Say a placeholder in square brackets as it stands. "
        f"Hang up once you have your answer. The caller said, in this order:\n{lines}"
    )


def script(turns: Iterable[CaseTurn]) -> str:
    lines = []
    for turn in turns:
        lines += [f"Tool {tool.name}({text_of(arguments_of(tool))}) gave: {result_of(tool)}" for tool in turn.tools]
        lines += [f"{turn.role.capitalize()}: {turn.text}"] if turn.text else []
    return "\n".join(lines)
