"""Tool calls that a file lists beside a transcript, or writes as lines of it."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from cohorts.calls.files.columns import words_of
from cohorts.calls.files.labels import TOOL_ANSWER, label_key
from cohorts.calls.files.rows import BadValue
from cohorts.calls.files.speakers import Utterance
from cohorts.calls.platforms.payload import Json, at, decoded, number, text

TITLE_WORDS = {"tool", "tools", "function", "functions", "action", "actions", "toolcalls", "functioncalls"}
KEYS = {
    "name": "name toolname functionname tool function actionname action",
    "arguments": "arguments args params parameters input inputs payload request",
    "result": "result output response returnvalue returned",
    "turn": "turn turnindex turnnumber turnid afterturn atturn messageindex",
    "time": "timestamp ts time at t start starttime offset calledat createdat secondsfromstart",
}
FAILED_STATUSES = ("error", "failed", "failure")
TOOL_NAME = re.compile(r"`?([\w.-]{1,100})`?")
ARROW = re.compile(r" (?:->|=>|→) ")
ANSWER_LABEL = re.compile(rf"\w+ {TOOL_ANSWER}")


def is_tool_list(title: str, value: object) -> bool:
    """A list of the tools that an agent has, each with its description, is not one of calls."""
    if TITLE_WORDS.isdisjoint(words_of(title)) or not isinstance(value, list):
        return False
    return all(_name(each) and not (at(each, "description") or at(each, "function", "description")) for each in value)


def tool_calls(listed: object) -> list[Json]:
    """A turn's or a call's tools in our own form, whatever their keys were called."""
    tools = [listed] if isinstance(listed, dict) else listed
    if not isinstance(tools, list) or not all(map(_name, tools)):
        raise BadValue('Tool calls must be a list of objects, each with a "name".')
    return [_tool_call(each) for each in tools]


def place_tools(listed: Sequence[Json], turns: list[Json], seconds: Callable[[str], float | None]) -> None:
    """Gives each tool call to the agent's turn that it names, or else to the agent's first words after its time.

    A call with neither goes to the agent's first turn, where it backs any later claim and fails no agent unfairly.
    """
    agents = [index for index, turn in enumerate(turns) if turn["role"] == "agent"]
    if listed and not agents:
        raise BadValue("The call lists tool calls, but the agent never speaks.")
    numbers = [number(_part(each, "turn")) for each in listed]
    places = _places([int(each) for each in numbers if each is not None], turns)
    for given, tool, turn_number in zip(listed, tool_calls(list(listed)), numbers, strict=True):
        if turn_number is not None:
            place = places[int(turn_number)]
        elif (moment := seconds(text(_part(given, "time")))) is not None:
            place = next((index for index, turn in enumerate(turns) if (turn["start"] or 0) >= moment), len(turns))
        else:
            place = 0
        turn = turns[next((index for index in agents if index >= place), agents[-1])]
        turn["tool_calls"] = [*(turn.get("tool_calls") or ()), tool]


def add_tool_line(line: Utterance, turns: list[Json], start: float | None) -> None:
    """Reads "Tool call: book(day='Friday')", and a "Tool result:" line that answers it."""
    recent = (tool for turn in reversed(turns[-20:]) for tool in turn.get("tool_calls") or ())
    waiting = next((tool for tool in recent if tool["result"] is None), None)
    label = label_key(line.label)
    # A bare "Tool:" answers the call before it, if that has no answer yet.
    is_answer = ANSWER_LABEL.fullmatch(label) or (waiting and " " not in label)
    if is_answer and waiting:
        together = [tool for turn in takewhile(_is_tool_line, reversed(turns[-20:])) for tool in turn["tool_calls"]]
        # Calls that are made together answer in order, so the results so far move up to make room for this one.
        place = next((place for place, tool in enumerate(together) if tool is waiting), 0)
        for tool in reversed(together[:place]):
            waiting["result"], waiting = tool["result"], tool
        waiting["result"] = decoded(line.text) or None
        return
    written, result = ("", line.text) if is_answer else (*ARROW.split(line.text, maxsplit=1), "")[:2]
    name = TOOL_NAME.match(written)
    rest = written[name.end() if name else 0 :].strip().removeprefix("(").removesuffix(")")
    arguments = decoded(rest[rest.find("{") :]) if rest.endswith("}") else rest
    tool = {"name": name[1] if name else "unknown", "arguments": arguments or None, "result": decoded(result) or None}
    turns.append({"role": "agent", "text": "", "start": start, "tool_calls": [tool]})


def _is_tool_line(turn: Json) -> bool:
    return not turn["text"] and bool(turn.get("tool_calls"))


def _part(tool: object, part: str) -> Any:
    if not isinstance(tool, dict):
        return None
    inner = tool["function"] if isinstance(tool.get("function"), dict) else {}
    by_name = {"".join(words_of(key)): value for key, value in (tool | inner).items() if value is not inner}
    return next((by_name[name] for name in KEYS[part].split() if by_name.get(name) is not None), None)


def _name(tool: object) -> str:
    return text(_part(tool, "name"))


def _tool_call(given: Json) -> Json:
    result, error = decoded(_part(given, "result")), given.get("error")
    if not isinstance(error, bool):
        has_failed = error or given.get("success") is False or text(given, "status").lower() in FAILED_STATUSES
        result, error = result or error, True if has_failed else None
    return {
        "name": _name(given),
        "arguments": decoded(_part(given, "arguments")),
        "result": result,
        "error": error,
        "executed": given.get("executed"),
    }


def _places(numbers: list[int], turns: Sequence[Json]) -> dict[int, int]:
    """The place of each numbered turn. Files count from 0 or from 1, and a tool is called in the agent's turn."""
    own = {int(turn["turn"]): index for index, turn in reversed(list(enumerate(turns))) if turn.get("turn") is not None}
    if own.keys() >= set(numbers):
        return own

    def hits(first: int) -> int:
        return sum(0 <= each - first < len(turns) and turns[each - first]["role"] == "agent" for each in numbers)

    first = 0 if 0 in numbers or hits(0) > hits(1) else 1
    return {each: each - first for each in numbers}
