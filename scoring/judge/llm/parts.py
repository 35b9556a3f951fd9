"""A call as lines of JSON for an LLM, split into as few parts as fit a request each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cohorts.calls.transcript import ToolCall, Transcript, Turn
from scoring.judge.steps import Step, split_steps

PART_CHARACTERS = 200_000
INSTRUCTION_CHARACTERS = 100_000
# Bounds the schema, and the reply, which takes about a hundred tokens a step.
STEPS_PER_PART = 40
COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


@dataclass
class Part:
    lines: list[str] = field(default_factory=list)
    steps: dict[int, Step] = field(default_factory=dict)
    characters: int = 0


def as_data(value: Any) -> str:
    """One line of JSON with no `<`, so that no text can close or open a delimiter."""
    line = COMPACT.encode(value)
    for character in "<\x85\u2028\u2029":
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line


def split_call(call: Transcript, *, with_steps: bool) -> list[Part]:
    parts = [Part()]

    def room_for(line: str, *, new_step: bool = False) -> Part:
        last = parts[-1]
        too_long = last.characters + len(line) > PART_CHARACTERS
        if last.lines and (too_long or (new_step and len(last.steps) == STEPS_PER_PART)):
            parts.append(Part())
        parts[-1].lines.append(line)
        parts[-1].characters += len(line)
        return parts[-1]

    for line in _pieces({"instructions": "continued"}, call.instructions[INSTRUCTION_CHARACTERS:]):
        room_for(line)
    for index, step in enumerate(split_steps(call)):
        for number in step.turns:
            for line in _turn_lines(number, call.turns[number]):
                part = room_for(line, new_step=with_steps and index not in parts[-1].steps)
                if with_steps:
                    part.steps[index] = step
    for transfer in call.transfers:
        room_for(as_data({"transfer": transfer.model_dump(exclude_none=True)}))
    if ending := call.disconnection_reason or call.disconnection_kind:
        room_for(as_data({"call_ended": ending}))
    return parts


def _turn_lines(number: int, turn: Turn) -> Iterator[str]:
    heading = {"turn": number, "role": turn.role}
    details = {
        "second": turn.start and round(turn.start),
        "node": turn.node,
        "knowledge": turn.knowledge,
        "tool_calls": [_tool_call(tool) for tool in turn.tool_calls],
        "interrupted": turn.interrupted,
    }
    content = {name: value for name, value in details.items() if value} | {"text": turn.text}
    line = as_data(heading | content)
    if len(line) <= PART_CHARACTERS:
        yield line
    else:
        yield from _pieces(heading, json.dumps(content, ensure_ascii=False))


def _pieces(heading: dict[str, Any], text: str) -> Iterator[str]:
    size = PART_CHARACTERS // 8  # Escaping can make a character six times as long.
    starts = range(0, len(text), size)
    for count, start in enumerate(starts, 1):
        yield as_data(heading | {"piece": f"{count} of {len(starts)}", "content": text[start : start + size]})


def _tool_call(tool: ToolCall) -> dict[str, Any]:
    shown = {"name": tool.name, "arguments": in_key_order(tool.arguments), "result": in_key_order(tool.result)}
    return shown | ({"error": True} if tool.error else {}) | ({} if tool.executed else {"executed": False})


def in_key_order(value: Any) -> Any:
    """PostgreSQL reorders keys, and a call must give the same request before and after it is stored."""
    return json.loads(json.dumps(value, sort_keys=True)) if isinstance(value, dict | list) else value
