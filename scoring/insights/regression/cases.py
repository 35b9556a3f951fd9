"""A failed call as a test that belongs to no platform."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from cohorts.calls.transcript import Transcript, Turn
from scoring.insights.regression.faults import Fault
from scoring.judge.steps import split_steps
from scoring.judge.tools import ToolUse

# The step, and how many turns into it.
Place = tuple[str, int]
# These tags cite the first time as well as the turn that goes too far.
CITES_THE_LEAD_UP = {"ASSISTANT_IN_LOOP", "UNCLEAR_CONVERSATION"}
# These cite the caller's reaction, which comes after the reply that caused it.
CITES_THE_REACTION = {"USER_FRUSTRATED", "USER_NOT_UNDERSTANDING", "UNCLEAR_CONVERSATION"}


class RecordedTool(BaseModel):
    name: str
    arguments: Any
    result: Any
    failed: bool
    hands_over: bool = Field(description="It transfers the call.")


class CaseTurn(BaseModel):
    role: Literal["agent", "caller"]
    text: str
    seconds: float | None
    tools: list[RecordedTool] = Field(description="Called before the text was said.")


class Case(BaseModel):
    name: str
    external_id: str
    date: datetime.date | None
    failure: str = Field(description="What went wrong in the call.")
    expected: str = Field(description="What should have happened.")
    history: list[CaseTurn] | None = Field(description="What came before the fault. Null if it has no one place.")
    bad_reply: str = Field(description="What the agent said next.")
    knowledge: list[str] = Field(description="The passages that had been retrieved for that reply.")
    caller_lines: list[str] = Field(description="All that the caller said, for a simulated caller to follow.")
    variables: dict[str, Any]
    tools: list[RecordedTool] = Field(description="Every tool call of the whole call, in order.")
    other_tools: list[str] = Field(description="The agent's tools that this call did not use.")

    @property
    def to_pass(self) -> str:
        """For a grader, which cannot tell an invented answer from a true one without the passages."""
        return "\n".join([self.expected, *(f"The knowledge base says: {passage}" for passage in self.knowledge)])


def make_case(
    call: Transcript,
    fault: Fault,
    *,
    tools: Collection[str] = (),
    place: Place | None = None,
    zone: datetime.tzinfo = datetime.UTC,
) -> Case:
    """`place` is where good calls do what this one left out, for a fault that cites no turn."""
    cited = [number for number in fault.turns if 0 <= number < len(call.turns)]
    cut = _turn_at_fault(call.turns, cited, fault.check) if cited else _turn_at(call, place)
    turns = [_case_turn(number, turn) for number, turn in enumerate(call.turns)]
    history, bad_reply = None, ""
    knowledge: list[str] = []
    if cut is not None:
        history = turns[:cut]
        if cut < len(turns) and turns[cut].role == "agent":
            bad_reply, knowledge = turns[cut].text, list(call.turns[cut].knowledge)
            if cited and not fault.in_tool_call:
                history.append(turns[cut].model_copy(update={"text": ""}))
    recorded = [tool for turn in turns for tool in turn.tools]
    variables = call.metadata.get("variables")
    return Case(
        name=f"{fault.name} ({call.external_id})",
        external_id=call.external_id,
        date=call.started_at.astimezone(zone).date() if call.started_at else None,
        failure=fault.reason,
        expected=fault.expected,
        history=None if history is None else [turn for turn in history if turn.text or turn.tools],
        bad_reply=bad_reply,
        knowledge=knowledge,
        caller_lines=[turn.text for turn in call.turns if turn.role == "caller" and turn.text],
        variables=variables if isinstance(variables, dict) else {},
        tools=recorded,
        other_tools=sorted(set(tools) - {tool.name for tool in recorded}),
    )


def usual_place(good_calls: Iterable[tuple[Transcript, Sequence[int]]]) -> Place | None:
    """Where calls that meet a criterion do so, given the turns cited for each. They have to agree."""
    places = Counter(_place(call, turns[0]) for call, turns in good_calls if turns)
    for place, count in places.most_common(1):
        if count >= max(2, 0.6 * places.total()):
            return place
    return None


def _place(call: Transcript, number: int) -> Place | None:
    return next(
        ((step.node_name, number - step.first_turn) for step in split_steps(call) if number in step.turns), None
    )


def _turn_at(call: Transcript, place: Place | None) -> int | None:
    for step in split_steps(call):
        if place and step.node_name == place[0] and (number := step.first_turn + place[1]) in step.turns:
            return number if number == 0 or call.turns[number].role == "agent" else None
    return None


def _turn_at_fault(turns: Sequence[Turn], cited: list[int], check: str) -> int:
    agents = [number for number, turn in enumerate(turns) if turn.role == "agent"]
    if own := [number for number in cited if turns[number].role == "agent"]:
        if check in CITES_THE_LEAD_UP:
            return max(own)
        # A claim is cited together with the turn of the tool that failed, which may say nothing.
        return min((number for number in own if turns[number].text), default=min(own))
    if check in CITES_THE_REACTION and (before := [number for number in agents if number < min(cited)]):
        return before[-1]
    return next((number for number in agents if number > min(cited)), len(turns))


def _case_turn(number: int, turn: Turn) -> CaseTurn:
    uses = [ToolUse(number, tool) for tool in turn.tool_calls if tool.executed]
    return CaseTurn(
        role="agent" if turn.role == "agent" else "caller",
        text=f"(Someone else on the line:) {turn.text}" if turn.role == "other" and turn.text else turn.text,
        seconds=turn.start,
        tools=[
            RecordedTool(
                name=use.call.name,
                arguments=use.call.arguments,
                result={"error": use.failure} if use.failure and use.call.result is None else use.call.result,
                failed=bool(use.failure),
                hands_over=use.hands_over,
            )
            for use in uses
        ],
    )
